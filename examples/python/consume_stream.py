"""Counts each event of a Redis Stream exactly once. Usage: consume_stream.py STREAM BOARD

Producers run `XADD stream * member ann delta 5`. The board stores the offset together with the
scores, so there is nothing to acknowledge: after any failure, start this program again.
QUEUE_URL names the stream's server, if that is not the board's.
"""

import os
import sys

from redis import ResponseError

import connect

BATCH = 1000
RETRIES = 60


def time_of(entry_id: bytes) -> str:
    """When the entry was added, with its sequence number as microseconds to keep ties in order."""
    millis, sequence = map(int, entry_id.split(b"-"))
    return f"{millis}.{min(sequence, 999):03}"


def consume(stream: str, board: str) -> None:
    # A batch that is sent twice counts once, so the client may reconnect and retry.
    boards = connect.redis(retries=RETRIES)
    queue = connect.redis(os.environ.get("QUEUE_URL"), retries=RETRIES)
    taken = boards.execute_command("LB.OFFSET", board, stream)
    while True:
        read = queue.execute_command(
            "XREAD", "COUNT", BATCH, "BLOCK", 1000, "STREAMS", stream, taken or "0-0"
        )
        if not read:
            continue
        [[entries]] = read.values()
        events = []
        for offset, fields in entries:
            # The board rejects an empty delta, and moves past the event.
            delta = fields.get(b"delta", b"") if b"member" in fields else b""
            events += [offset, time_of(offset), delta, fields.get(b"member", b"")]
        try:
            _applied, _repeats, rejected = boards.execute_command(
                "LB.FEED", board, stream, "AFTER", taken or "-", *events
            )
        except ResponseError as error:
            if "would skip" not in str(error):
                raise
            # A crash or a failover has lost the last batches, so read them again.
            taken = boards.execute_command("LB.OFFSET", board, stream)
            continue
        taken = entries[-1][0]
        for entry_id, reason in rejected:
            print(f"rejected {entry_id.decode()}: {reason.decode()}", file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    consume(*sys.argv[1:])
