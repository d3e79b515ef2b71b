"""What teams, sets and strokes are called in reports and in the names of statistics."""

from collections.abc import Sequence

from rallysdk.sports import Sport
from rallysdk.sports.scoring import TEAMS
from rallysdk.timeline.timeline import Player


def team_names(players: Sequence[Player]) -> dict[str, str]:
    """By the end where they start: a player, or a pair as `Ann / Cy`."""
    return {team: " / ".join(p.name for p in players if p.starts == team) or f"{team.title()} player" for team in TEAMS}


def set_name(sport: Sport) -> str:
    """Where no games are served out, the largest part of a match is itself called a game."""
    return "set" if sport.scoring.formats[0].has_games else "game"


def stroke_name(stroke: str) -> str:
    return "net shot" if stroke == "net" else stroke


def stroke_key(stroke: str) -> str:
    """In the name of a statistic, where `errors_net` is taken by the errors into the net."""
    return stroke_name(stroke).replace(" ", "_")


def strokes_name(stroke: str) -> str:
    return stroke_name(stroke) + ("es" if stroke.endswith("sh") else "s")
