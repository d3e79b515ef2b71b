"""What a report says, gathered once and free of any format."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from rallysdk.analysis import statistics
from rallysdk.sports import SPORTS, Sport
from rallysdk.timeline.timeline import About, Player, Timeline

Row = dict[str, Any]

_CELLS_IN_HALF_COURT = 14


@dataclass(frozen=True)
class PlayerContent:
    """One player's rows of each result in `statistics`. None or empty where nothing was measured."""

    player: Player
    outcomes: Row | None
    placements: list[Row]
    """The shots whose end has a position."""
    speeds: list[Row]
    distance: Row | None
    coverage: list[Row]


@dataclass(frozen=True)
class Content:
    about: About
    sport: Sport | None
    overview: statistics.Overview
    tracking: statistics.Tracking
    players: list[PlayerContent]
    teams: dict[str, list[Player]]
    """By name: a player's in singles, a pair's in doubles. Those who start at the near end come first."""
    cell_m: float
    """The side of a coverage cell."""
    rally_lengths: list[statistics.RallyLength]
    rallies: list[Row]
    shots: list[Row]
    score: str | None
    """After the last point, as far as it is known."""
    doubtful_points: int


def gather(timeline: Timeline) -> Content:
    about = timeline.about
    sport = SPORTS.get(about.sport or "")
    cell_m = sport.court.half_length_m / _CELLS_IN_HALF_COURT if sport else 1.0
    ends = ([player for player in about.players if player.starts == end] for end in ("near", "far"))
    teams = {" & ".join(player.name for player in team): team for team in ends if team}
    team_of = {player.name: name for name, team in teams.items() for player in team}

    shots = statistics.placements(timeline.shots)
    placed = shots.drop_nulls(["right_m", "ahead_m"])
    outcomes = statistics.outcomes(shots)
    speeds = statistics.speeds(timeline.shots)
    distances = statistics.distances(timeline.players, timeline.frames, timeline.rallies)
    coverage = statistics.coverage(timeline.players, timeline.rallies, cell_m=cell_m)
    rallies = statistics.rally_results(timeline.rallies, team_of)
    points = timeline.points.select("score", "doubtful").collect()
    return Content(
        about=about,
        sport=sport,
        overview=statistics.overview(timeline.shots, timeline.rallies),
        tracking=statistics.tracking(timeline.frames, timeline.rallies),
        players=[
            PlayerContent(
                player=player,
                outcomes=next(iter(_rows(outcomes, player)), None),
                placements=_rows(placed, player),
                speeds=_rows(speeds, player),
                distance=next(iter(_rows(distances, player)), None),
                coverage=_rows(coverage, player),
            )
            for team in teams.values()
            for player in team
        ],
        teams=teams,
        cell_m=cell_m,
        rally_lengths=statistics.rally_lengths(rallies),
        rallies=rallies.to_dicts(),
        shots=shots.to_dicts(),
        score=points["score"][-1] if len(points) else None,
        doubtful_points=int(points["doubtful"].sum()),
    )


def _rows(table: pl.DataFrame, player: Player) -> list[Row]:
    return table.filter(pl.col("player") == player.name).to_dicts()
