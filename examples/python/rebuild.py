"""Rebuilds a lost board from MySQL, with the same times and so the same order among ties.

    rebuild.py events BOARD              replays the event log into the periods that are not sealed
    rebuild.py scores BOARD PERIOD...    restores archived periods from their final scores

First create the board with the settings and seasons that it had. Both jobs can be interrupted and
run again.
"""

import sys
from collections.abc import Iterator

from tqdm import tqdm

import connect

BATCH = 5000


def batches(
    title: str, columns: str, rows: str, order: str, *values: object
) -> Iterator[list[bytes | str]]:
    """Streams a query as arguments for a command. Decimals travel as text, never as floats."""
    with connect.mysql() as db, db.cursor() as sql:
        sql.execute(f"SELECT COUNT(*) FROM {rows}", values)
        [(count,)] = sql.fetchall()
        sql.execute(f"SELECT {columns} FROM {rows} ORDER BY {order}", values)
        with tqdm(desc=title, total=count) as progress:
            while batch := sql.fetchmany(BATCH):
                yield [
                    cell if isinstance(cell, bytes) else str(cell) for row in batch for cell in row
                ]
                progress.update(len(batch))


def replay_events(board: str) -> None:
    """The ids serve as offsets, so the board knows which events it has counted."""
    redis = connect.redis()
    taken = redis.execute_command("LB.OFFSET", board, "mysql")
    rows = "events WHERE board = %s AND id > %s"
    columns = "id, at_ms, delta, member"
    for events in batches("events", columns, rows, "id", board, int(taken or 0)):
        _applied, _repeats, rejected = redis.execute_command(
            "LB.FEED", board, "mysql", "AFTER", taken or "-", *events
        )
        taken = events[-4]
        if rejected:
            event_id, reason = rejected[0]
            tqdm.write(f"{len(rejected)} rejected, such as {event_id.decode()}: {reason.decode()}")


def restore_scores(board: str, period: str) -> None:
    """FORCE writes to the period although it is sealed."""
    redis, is_archived = connect.redis(), False
    rows = "final_scores WHERE board = %s AND period = %s"
    for entries in batches(period, "score, member, reached_ms", rows, "place", board, period):
        redis.execute_command("LB.MSET", board, "FORCE", "PERIOD", period, "WITHTIME", *entries)
        is_archived = True
    if not is_archived:
        sys.exit(f"the archive has no period {period} of {board}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [_, board, *_] if not connect.redis().execute_command("EXISTS", board):
            # On a server that never held the board, a write would make one without periods.
            sys.exit(f"create {board} with LB.CREATE first")
        case ["events", board]:
            replay_events(board)
        case ["scores", board, *periods] if periods:
            for period in periods:
                restore_scores(board, period)
        case _:
            sys.exit(__doc__)
