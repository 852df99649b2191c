"""A ranking of guilds, and for each guild a ranking of what its players have contributed."""

from typing import Any

from connect import call

SETTINGS = ("WEEKLY", 4)


def create(guild: str) -> None:
    """Call it when a guild is founded."""
    call("LB.CREATE", "guilds", *SETTINGS)
    call("LB.CREATE", f"guild:{guild}", *SETTINGS)


def contribute(guild: str, player: str, points: int, match: str, ended_ms: int) -> None:
    """After a failure, call it again with the same arguments. Each write then counts once."""
    # The match's own time puts both writes in the same week, however late the second one comes.
    call("LB.INCRBY", f"guild:{guild}", points, player, "ID", match, "AT", ended_ms)
    # An id belongs to one member, here the guild, and several of its players may share a match.
    call("LB.INCRBY", "guilds", points, guild, "ID", f"{match}:{player}", "AT", ended_ms)


def page(guild: str, period: str) -> dict[str, Any]:
    return {
        "rivals": call("LB.AROUND", "guilds", guild, 1, 1, "FILL", "PERIOD", period),
        "players": call("LB.TOP", f"guild:{guild}", 50, "PERIOD", period),
    }
