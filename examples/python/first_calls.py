"""The first calls from redis-py. Usage: first_calls.py URL [--cluster]"""

import itertools
import sys
import time
import zlib
from collections.abc import Callable
from typing import Any

from redis import Redis, RedisCluster
from redis.exceptions import ClusterError, ResponseError, TryAgainError

TRIES = 100

connect = RedisCluster.from_url if "--cluster" in sys.argv else Redis.from_url
client = connect(sys.argv[1], decode_responses=True, socket_timeout=30)
send: Callable[..., Any] = client.execute_command
buckets = 4


def call(*command: str | int) -> Any:
    """Sends a command, and repeats it after TRYAGAIN with a longer wait each time."""
    for attempt in itertools.count(1):
        try:
            return send(*command)
        # The cluster client turns a lasting TRYAGAIN into a ClusterError.
        except TryAgainError, ClusterError:
            if attempt == TRIES:
                raise
            time.sleep(0.01 * attempt)


def bucket_of(member: str) -> str:
    return f"game:{zlib.crc32(member.encode()) % buckets}"


def add(member: str, points: int, match: str) -> str:
    """Returns the new score. With an ID, an increment counts once however often it is sent."""
    global buckets
    while True:
        try:
            _rank, score = call("LB.INCRBY", bucket_of(member), points, member, "ID", match)
            return str(score)
        except ResponseError as error:
            if not str(error).startswith("WRONGBUCKET"):
                raise
            # The set has grown, and the error ends with its new count.
            buckets = int(str(error).split()[-1])


call("LB.CREATE", "game:0", "BUCKETS", buckets, "DAILY", 7)
for member, points in [("zoë", 50), ("bob", 50), ("ann", 70)]:
    print(member, "has", add(member, points, "match-1"))
for rank, member, score in call("LB.TOP", "game:0", 10, "PERIOD", "daily"):
    print(f"today {rank}. {member} {score}")
print("bob is number", call("LB.RANK", bucket_of("bob"), "bob"))
