"""Weekly leagues of 30, with promotion and relegation. No job runs at the end of a week."""

from typing import NamedTuple

from connect import call

SIZE, PROMOTED, RELEGATED = 30, 7, 5
TOP_TIER = 4
# A player who stays away for longer starts again in tier 0.
WEEKS_AWAY = 8
# GRACE 0 makes a week's ranks final as it ends. The spare week covers a call that spans midnight.
SETTINGS = ("WEEKLY", WEEKS_AWAY + 2, "NOTOTAL", "GRACE", 0)


class League(NamedTuple):
    week: str
    tier: int
    board: str


def create() -> None:
    for board in ["league:tiers", *(f"league:seats:{tier}" for tier in range(TOP_TIER + 1))]:
        call("LB.CREATE", board, *SETTINGS)


def board_of(tier: int, seat: int) -> str:
    return f"league:{tier}:{(seat - 1) // SIZE}"


def tier_after(player: str, week: str, tier: int) -> int:
    """A player who scored nothing in that week, or who is hidden, stays in the tier."""
    seat = call("LB.RANK", f"league:seats:{tier}", player, "PERIOD", week)
    if not seat or not call("EXISTS", board_of(tier, seat)):
        return tier
    rank = call("LB.RANK", board_of(tier, seat), player, "PERIOD", week)
    if rank and rank <= PROMOTED:
        return min(tier + 1, TOP_TIER)
    if rank and rank > SIZE - RELEGATED:
        return max(tier - 1, 0)
    return tier


def join(player: str) -> League:
    """The player's league for this week. Call it when a match starts."""
    (week, _, tier), *earlier = call("LB.HISTORY", "league:tiers", player, "weekly", WEEKS_AWAY + 1)
    if tier is None:
        played = [(label, int(score)) for label, _, score in earlier if score is not None]
        earned = tier_after(player, *played[0]) if played else 0
        _, tier = call("LB.SET", "league:tiers", earned, player, "NX", "PERIOD", week)
    # Ties go to whoever came first, so among equal scores a rank is a seat number.
    seat, _ = call("LB.SET", f"league:seats:{tier}", 0, player, "NX", "PERIOD", week)
    league = League(week, int(tier), board_of(tier, seat))
    call("LB.CREATE", league.board, *SETTINGS)
    return league


def add_points(league: League, player: str, points: int, match: str) -> None:
    """Raises an error if the league's week has ended since the match started."""
    call("LB.INCRBY", league.board, points, player, "ID", match, "PERIOD", league.week)
