"""Pays coins by tier, once for each sealed period of a board. Usage: rewards.py BOARD

Run it from cron. It may be killed at any moment, and several may run at once.
"""

import sys
from collections.abc import Iterator

import connect
from connect import call

PAGE = 1000


def tiers(players: int) -> list[tuple[int, int]]:
    """Each tier's last rank and coins: the winner, the top 10, the top 10% and the top half."""
    return [(1, 1000), (10, 250), (players // 10, 50), (players // 2, 10)]


def winners(board: str, period: str, players: int) -> Iterator[list[tuple[int, str, int]]]:
    """Pages of (place, player, coins). Ranks shift under a ban, so places are counted here."""
    cursor, paid = "0", 0
    last_place = max(last for last, _ in tiers(players))
    while paid < last_place:
        count = min(PAGE, last_place - paid)
        cursor, rows = call("LB.PAGE", board, cursor, count, "PERIOD", period)
        yield [
            (place, player, next(coins for last, coins in tiers(players) if place <= last))
            for place, (_rank, player, _score) in enumerate(rows, paid + 1)
        ]
        paid += len(rows)
        if cursor == "0":
            return


def pay(board: str, period: str, players: int) -> bool:
    """One transaction, so that a period is paid in full or not at all. False if it was paid."""
    with connect.mysql() as db, db.cursor() as sql:
        db.begin()
        # A second job waits here until the first has committed, and then inserts nothing.
        if not sql.execute("INSERT IGNORE INTO payouts VALUES (%s, %s)", (board, period)):
            return False
        for page in winners(board, period, players):
            sql.executemany(
                "INSERT INTO rewards VALUES (%s, %s, %s, %s, %s)",
                [(board, period, *winner) for winner in page],
            )
            sql.executemany(
                "INSERT INTO wallets VALUES (%s, %s)"
                " ON DUPLICATE KEY UPDATE coins = coins + VALUES(coins)",
                [(player, coins) for _place, player, coins in page],
            )
        db.commit()
        return True


def main(board: str) -> None:
    if call("LB.INFO", board)["grace"] is None:
        sys.exit(f"{board} is missing or has no GRACE, so none of its periods is ever sealed")
    for period, _start, _end, players, state in call("LB.PERIODS", board):
        if state == "sealed" and pay(board, period, players):
            print(f"paid {period}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
