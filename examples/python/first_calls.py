"""The first calls from redis-py. Usage: first_calls.py URL [--cluster]"""

import sys
from collections.abc import Callable
from typing import Any

from redis import Redis, RedisCluster

url = sys.argv[1]
client: Redis | RedisCluster
if "--cluster" in sys.argv:
    client = RedisCluster.from_url(url, decode_responses=True)
else:
    client = Redis.from_url(url, decode_responses=True)
call: Callable[..., Any] = client.execute_command

# With an ID, an increment counts once however often it is sent.
for board, member, points in [("game:0", "zoe", 50), ("game:0", "bob", 50), ("game:1", "ann", 70)]:
    call("LB.CREATE", board, "DAILY", 7)
    rank, score = call("LB.INCRBY", board, points, member, "ID", "match-1")
    print(f"{member} has {score} and is number {rank} on {board}")

for rank, member, score in call("LB.TOP", "game:0", 10, "PERIOD", "daily"):
    print(f"today {rank}. {member} {score}")

rank = call("LB.RANK", "game:0", "bob", "BUCKETS", 4)
print(f"bob is number {rank} of all")
