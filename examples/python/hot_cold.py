"""Every total in MySQL, and the best 10,000 on a capped board.

hot_cold.py warm BOARD                  fills the board; safe at any time, also under writes
hot_cold.py reload BOARD                empties and fills it, after a score was lowered in MySQL
hot_cold.py add BOARD MEMBER POINTS
hot_cold.py rank BOARD MEMBER...
"""

import sys
from decimal import Decimal

from redis import ResponseError

import connect

CAP = 10_000


class Leaderboard:
    def __init__(self, board: str) -> None:
        self.board, self.redis, self.db = board, connect.redis(), connect.mysql()
        self.sql = self.db.cursor()

    def warm(self, *, clear: bool = False) -> None:
        # The one row beyond the cap is dropped, and becomes the board's floor.
        self.sql.execute(
            "SELECT score, member, reached_ms FROM totals WHERE board = %s"
            " ORDER BY score DESC, reached_ms, member LIMIT %s",
            (self.board, CAP + 1),
        )
        rows = self.sql.fetchall()
        # One transaction, so that a capped board is always a complete one.
        with self.redis.pipeline(transaction=True) as multi:
            multi.execute_command("LB.CREATE", self.board, "CAP", CAP)
            if clear:
                multi.execute_command("LB.CLEAR", self.board, "all")
            for score, member, time in rows:
                multi.execute_command(
                    "LB.SET", self.board, str(score), member, "BEST", "AT", str(time)
                )
            multi.execute()

    def add(self, member: str, points: Decimal) -> None:
        if points < Decimal("0.01"):
            raise ValueError("a score must rise, since the board keeps each member's best")
        self.db.begin()
        self.sql.execute(
            "INSERT INTO totals (board, member, score, reached_ms)"
            " VALUES (%s, %s, %s, UNIX_TIMESTAMP(NOW(6)) * 1000)"
            " ON DUPLICATE KEY UPDATE"
            " score = score + VALUES(score), reached_ms = VALUES(reached_ms)",
            (self.board, member, points),
        )
        self.sql.execute(
            "SELECT score, reached_ms FROM totals WHERE board = %s AND member = %s",
            (self.board, member),
        )
        [(score, time)] = self.sql.fetchall()
        self.db.commit()
        # With BEST, concurrent writers may reach the board in any order.
        try:
            self.redis.execute_command(
                "LB.SET", self.board, str(score), member, "BEST", "AT", str(time)
            )
        except ResponseError as error:
            # The board is gone. MySQL has the total, and the next warm() brings it back.
            if "LB.CREATE" not in str(error):
                raise

    def hot_rank(self, member: str) -> int | None:
        standing = self.redis.execute_command("LB.GET", self.board, member)
        # Only a capped board lacks percentiles. Any other was made by a write before warm() ran.
        return standing[b"rank"] if standing and standing[b"percentile"] is None else None

    def cold_rank(self, member: str) -> int | None:
        """Counts the member and those ahead of it, in the board's order: score, time, bytes."""
        self.sql.execute(
            "SELECT COUNT(*) FROM totals me JOIN totals other FORCE INDEX (by_rank) USING (board)"
            " WHERE board = %s AND me.member = %s AND other.score >= me.score"
            " AND (other.score > me.score"
            "      OR (other.reached_ms, other.member) <= (me.reached_ms, me.member))",
            (self.board, member),
        )
        [(count,)] = self.sql.fetchall()
        return count or None


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["warm", board]:
            Leaderboard(board).warm()
        case ["reload", board]:
            Leaderboard(board).warm(clear=True)
        case ["add", board, member, points]:
            Leaderboard(board).add(member, Decimal(points))
        case ["rank", board, *members]:
            leaderboard = Leaderboard(board)
            for member in members:
                if rank := leaderboard.hot_rank(member):
                    print(member, rank, "hot")
                else:
                    print(member, leaderboard.cold_rank(member), "cold")
        case _:
            sys.exit(__doc__)
