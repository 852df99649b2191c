"""Copies a board's sealed periods to MySQL. Usage: archive.py BOARD [PERIOD...]

It takes every sealed period that MySQL lacks. Name periods by label to archive just those, again
if need be, as after a correction.
"""

import sys
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from tqdm import tqdm

import connect

PAGE = 5000


def pages(board: str, period: str, count: int) -> Iterator[list[Any]]:
    """Rows of [rank, member, score, time]. A ban or a correction can shift them even now."""
    redis, cursor, seen = connect.redis(), b"0", 0
    while True:
        cursor, rows = redis.execute_command(
            "LB.PAGE", board, cursor, PAGE, "PERIOD", period, "WITHTIME"
        )
        is_last = cursor == b"0"
        if (rows and rows[0][0] != seen + 1) or (is_last and seen + len(rows) != count):
            sys.exit(f"{period} changed while it was read; run this again")
        seen += len(rows)
        yield rows
        if is_last:
            return


def exact(score: bytes) -> Decimal:
    """Even in strict mode, MySQL would round a third decimal away, and so make new ties."""
    if b"#" in score or len(score.partition(b".")[2]) > 2:
        sys.exit(f"the score {score.decode()} does not fit DECIMAL(18,2); change the table")
    return Decimal(score.decode())


def archive(board: str, period: str, count: int) -> None:
    """One transaction, so that MySQL has the whole period or none of it."""
    with connect.mysql() as db, db.cursor() as sql, tqdm(desc=period, total=count) as progress:
        db.begin()
        sql.execute("DELETE FROM final_scores WHERE board = %s AND period = %s", (board, period))
        for rows in pages(board, period, count):
            sql.executemany(
                "INSERT INTO final_scores (board, period, place, member, score, reached_ms)"
                " VALUES (%s, %s, %s, %s, %s, %s)",
                [
                    (board, period, rank, member, exact(score), Decimal(time.decode()))
                    for rank, member, score, time in rows
                ],
            )
            progress.update(len(rows))
        db.commit()


def main(board: str, *named: str) -> None:
    periods = connect.redis().execute_command("LB.PERIODS", board)
    sealed = {label.decode(): count for label, _, _, count, state in periods if state == b"sealed"}
    if unfit := [period for period in named if period not in sealed]:
        sys.exit(f"{unfit[0]} is not a sealed period with entries; see LB.PERIODS, and GRACE")
    with connect.mysql() as db, db.cursor() as sql:
        sql.execute("SELECT DISTINCT period FROM final_scores WHERE board = %s", (board,))
        archived = {period.decode() for (period,) in sql.fetchall()}
    wanted = named or [period for period in sealed if period not in archived]
    for period in wanted:
        archive(board, period, sealed[period])
    print(f"archived {len(wanted)} of {len(sealed)} sealed periods")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
