"""A tournament with an entry list, in which each entrant's best of three attempts counts."""

from connect import call

PLACES = 100
ATTEMPTS = 3


class Refused(Exception):
    """The rules of the tournament do not allow this."""


def create(cup: str, start_ms: int, end_ms: int) -> None:
    """The board has one season and no total, so it refuses scores before and after it."""
    call("LB.CREATE", f"{cup}:entrants")
    call("LB.CREATE", cup, "SEASONS", 1, "NOTOTAL", "GRACE", 0)
    call("LB.SEASON", cup, "main", "AT", start_ms, "UNTIL", end_ms)


def enter(cup: str, player: str) -> int:
    """The player's number on the list, in order of arrival. Those beyond PLACES are reserves."""
    number, _ = call("LB.SET", f"{cup}:entrants", 0, player, "NX")
    return int(number)


def first_value(key: str, field: str, value: str | int) -> str:
    """Offers a value for a field of a hash, and returns the first one that was ever offered."""
    call("HSETNX", key, field, value)
    return str(call("HGET", key, field))


def start(cup: str, player: str, run: str) -> int:
    """Uses up an attempt, even if the run is never finished. `run` is a new id for each run."""
    number = call("LB.RANK", f"{cup}:entrants", player)
    if number is None or number > PLACES:
        raise Refused("no place on the entry list")
    # This fails unless the tournament is running, and so before an attempt is used up.
    call("LB.SET", cup, 0, player, "BEST")
    for attempt in range(1, ATTEMPTS + 1):
        if first_value(f"{cup}:runs", f"{attempt}:{player}", run) == run:
            return attempt
    raise Refused("no attempts left")


def finish(cup: str, player: str, run: str, score: int) -> int | None:
    """The player's rank. Only the first score that is reported for a run counts."""
    attempts = [f"{attempt}:{player}" for attempt in range(1, ATTEMPTS + 1)]
    runs = call("HMGET", f"{cup}:runs", *attempts)
    if run not in runs:
        raise Refused("this run was not started")
    first_score = first_value(f"{cup}:scores", attempts[runs.index(run)], score)
    rank: int | None = call("LB.SET", cup, first_score, player, "BEST", "DATA", run)[0]
    return rank
