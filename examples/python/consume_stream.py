"""Counts each event of a Redis Stream exactly once. Usage: consume_stream.py STREAM BOARD

Producers run `XADD stream * member ann delta 5`. The board stores the offset together with the
scores, so there is nothing to acknowledge: after any failure, start this program again.
QUEUE_URL names the stream's server, if that is not the board's.
"""

import os
import sys

import connect

BATCH = 1000


def time_of(entry_id: bytes) -> str:
    """When the entry was added, with its sequence number as microseconds to keep ties in order."""
    millis, sequence = map(int, entry_id.split(b"-"))
    return f"{millis}.{min(sequence, 999):03}"


def consume(stream: str, board: str) -> None:
    # The connection must not reconnect by itself. A failover can lose the last batches, and only
    # asking for the offset again brings them back.
    boards, queue = connect.redis(), connect.redis(os.environ.get("QUEUE_URL"))
    offset = boards.execute_command("LB.OFFSET", board, stream) or "0-0"
    while True:
        read = queue.execute_command(
            "XREAD", "COUNT", BATCH, "BLOCK", 1000, "STREAMS", stream, offset
        )
        if not read:
            continue
        [[entries]] = read.values()
        events = []
        for offset, fields in entries:
            # The board rejects an empty delta, and moves past the event.
            delta = fields.get(b"delta", b"") if b"member" in fields else b""
            events += [offset, time_of(offset), delta, fields.get(b"member", b"")]
        _applied, _repeats, rejected = boards.execute_command("LB.FEED", board, stream, *events)
        for entry_id, reason in rejected:
            print(f"rejected {entry_id.decode()}: {reason.decode()}", file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    consume(*sys.argv[1:])
