"""A top 100 that is cached in the application. Usage: cached_top.py BOARD PERIOD

It prints the rows whenever they change, by a write or because a period or a window has moved on.
REDIS_URL may name a replica.
"""

import sys
import time
from typing import Any

from redis import ConnectionError, RedisError

import connect

# Any write invalidates the whole board, so a busy one is read at most this often, in seconds.
MIN_AGE = 0.1
# A connection that died in silence sends no invalidation.
MAX_AGE = 30.0


class CachedTop:
    """Not for sharing between threads."""

    def __init__(self, board: str, period: str) -> None:
        self.board, self.period = board, period
        self.connection = connect.redis().connection_pool.make_connection()
        self.cached: list[Any] = []
        self.read_at = self.expires_at = float("-inf")

    def rows(self) -> list[Any]:
        now = time.monotonic()
        # This connection tracks one key, so whatever arrives on it unasked is an invalidation.
        try:
            if now >= self.expires_at or (
                now >= self.read_at + MIN_AGE and self.connection.can_read()
            ):
                self.refresh()
        except RedisError:
            # Invalidations may have been missed, so the next call starts afresh.
            self.connection.disconnect()
            self.expires_at = now
            raise
        return self.cached

    def refresh(self) -> None:
        self.read_at = time.monotonic()
        # Tracking ends with its connection, so ask for it each time.
        self.call("CLIENT", "TRACKING", "ON")
        self.cached = self.call("LB.TOP", self.board, 100, "PERIOD", self.period)
        self.expires_at = self.read_at + MAX_AGE

    def call(self, *command: str | int) -> Any:
        """Reading the reply also consumes the invalidations that came before it."""
        self.connection.send_command(*command)
        return self.connection.read_response()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    top, shown = CachedTop(*sys.argv[1:]), None
    while True:
        try:
            text = str([(rank, name.decode(), score.decode()) for rank, name, score in top.rows()])
        except ConnectionError:
            text = "no connection"
        if text != shown:
            print(shown := text, flush=True)
        time.sleep(0.01)
