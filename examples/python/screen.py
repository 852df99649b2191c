"""All that a leaderboard screen shows, for one board or for a bucket set."""

from typing import Any

from connect import call

SETTINGS = ("WEEKLY", 4, "DAILY", 7, "ROLLING", "7d", "MOVEMENT", "daily")
# In the order of LB.STANDINGS. Only periods longer than MOVEMENT's day have arrows.
HAS_ARROWS = {"total": True, "weekly": True, "daily": False, "last:7d": False}
LEADERS = 10
NEIGHBOURS = 2


def screen(board: str, player: str, tab: str, friends: list[str]) -> dict[str, Any]:
    standings = dict(zip(HAS_ARROWS, call("LB.STANDINGS", board, player), strict=True))
    # Reading by label keeps the whole screen in one period, even at midnight.
    label, _rank, _score = standings[tab]
    options = ["PERIOD", label, "WITHDATA"]
    fields = ["rank", "player", "score", "name"]
    if HAS_ARROWS[tab]:
        options.append("WITHMOVE")
        fields.insert(3, "was")

    leaders = call("LB.TOP", board, LEADERS, *options)
    nearby = call("LB.AROUND", board, player, NEIGHBOURS, NEIGHBOURS, "FILL", *options)
    circle = call("LB.AMONG", board, *options, "MEMBERS", 1 + len(friends), player, *friends)
    me = call("LB.GET", board, player, "PERIOD", label)
    shown = {row[1] for row in leaders}
    return {
        "tabs": {name: rank for name, (_label, rank, _score) in standings.items()},
        "ends_ms": dict(call("LB.INFO", board)["current"]).get(label),
        "top_percent": me and me["percentile"],
        "leaders": [dict(zip(fields, row, strict=True)) for row in leaders],
        "nearby": [dict(zip(fields, row, strict=True)) for row in nearby if row[1] not in shown],
        "friends": [dict(zip([*fields, "place"], row, strict=True)) for row in circle],
    }
