"""Moves a sorted set to the board {ZSET}:board, while all writers use migrate_write.lua.

migrate.py copy ZSET      fills the board; afterwards readers can move to it
migrate.py switch ZSET    makes the board the only copy that is written
"""

import sys

from redis import Redis
from tqdm import tqdm

import connect

STEP = 2000
# Ranks shift under live writes. Steps overlap so that few members slip between two of them.
OVERLAP = 200


def is_complete(redis: Redis, zset: str, board: str) -> bool:
    """Each member of the board has its score from the sorted set, so only sizes can differ."""
    with redis.pipeline(transaction=True) as multi:
        multi.execute_command("ZCARD", zset)
        multi.execute_command("LB.CARD", board)
        members, copied = multi.execute()
    if copied > members:
        sys.exit(f"{board} has members that {zset} lacks; does every writer use the script?")
    return bool(copied == members)


def copy(redis: Redis, zset: str, board: str) -> None:
    """Copying a member again changes nothing, so a further pass only adds those that slipped."""
    while not is_complete(redis, zset, board):
        members = redis.execute_command("ZCARD", zset)
        with tqdm(desc=zset, total=members) as progress:
            for done in range(0, members, STEP):
                first, last = max(1, done - OVERLAP), done + STEP
                redis.execute_command("LB.FROMZSET", board, zset, first, last)
                progress.update(min(STEP, members - done))


def main(job: str, zset: str) -> None:
    # A hash tag puts these keys in the sorted set's cluster slot.
    tagged = zset if "{" in zset else "{" + zset + "}"
    redis, board, switched = connect.redis(), f"{tagged}:board", f"{tagged}:switched"
    if redis.execute_command("EXISTS", switched):
        sys.exit(f"{zset} has been switched, and is out of date")
    if job == "copy":
        copy(redis, zset, board)
    elif is_complete(redis, zset, board):
        redis.execute_command("SET", switched, 1)
    else:
        sys.exit(f"{board} is not complete; run copy first")


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("copy", "switch"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
