"""A season's figures: how each match came out, and a player's figures from match to match."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import polars as pl

from rallysdk.sports import SPORTS
from rallysdk.sports.scoring import TEAMS, Score
from rallysdk.statistics.display_names import team_names
from rallysdk.statistics.match import STATISTICS, MatchStatistics, counts
from rallysdk.timeline.points import POINTS
from rallysdk.timeline.timeline import MatchMetadata, Player

COMMON_STROKE_SHARE = 0.05
_RESULTS = {"points": pl.Int32, "doubtful_points": pl.Int32, "score": pl.String, "winner_team": pl.String}


@dataclass(frozen=True, eq=False)
class SeasonMatch:
    """One match of a season, with its players under the season's spelling of their names."""

    label: str
    folder: Path
    date: datetime.date | None
    named: list[str]
    """The players who have more than a default name."""
    score: str | None
    winner_team: str | None
    stats: MatchStatistics

    @property
    def about(self) -> MatchMetadata:
        return self.stats.about

    @cached_property
    def counts(self) -> dict[tuple[str, str], tuple[int, int]]:
        return counts(self.stats.samples)


class WeightedValue(NamedTuple):
    value: float
    weight: int
    """How many points or shots it rests on."""


@dataclass(frozen=True)
class Appearance:
    """One player's part in a match."""

    match: SeasonMatch
    player: Player

    @property
    def won(self) -> bool | None:
        return None if self.match.winner_team is None else self.match.winner_team == self.player.starts

    @property
    def pair(self) -> str:
        """The name of their side, which in singles is their own."""
        return team_names(self.match.about.players)[self.player.starts]

    @property
    def opponent(self) -> str:
        return next(name for team, name in team_names(self.match.about.players).items() if team != self.player.starts)

    def share(self, statistic: str) -> WeightedValue:
        count, of = self._count(statistic)
        return WeightedValue(count / max(of, 1), of)

    def share_of_endings(self, statistic: str) -> WeightedValue:
        """A count, such as of winners, as a share of all the points whose ending was seen."""
        ended = self.match.stats.points["ending"].count()
        return WeightedValue(self._count(statistic)[0] / max(ended, 1), ended)

    def median_speed_kmh(self, stroke: str) -> WeightedValue:
        speed = pl.col("launch_speed_kmh").filter(player=self.player.name, stroke=stroke)
        return WeightedValue(*self.match.stats.shots.select(median=speed.median().fill_null(0), n=speed.count()).row(0))

    def _count(self, statistic: str) -> tuple[int, int]:
        known = self.match.counts
        return known.get((statistic, self.player.name)) or known.get((statistic, self.pair), (0, 0))


def pooled(values: Sequence[WeightedValue]) -> WeightedValue:
    """The weighted mean, in which a long match counts for more than a short one."""
    total = sum(weight for _, weight in values)
    return WeightedValue(sum(value * weight for value, weight in values) / max(total, 1), total)


def fastest_stroke(matches: Sequence[SeasonMatch]) -> str | None:
    """The stroke with the highest mean speed, among those that are played often."""
    timed = pl.concat(match.stats.shots["stroke", "launch_speed_kmh"] for match in matches).drop_nulls()
    strokes = timed.group_by("stroke").agg(pl.len(), pl.mean("launch_speed_kmh")).sort("launch_speed_kmh")
    common = strokes.filter(pl.col("len") >= COMMON_STROKE_SHARE * len(timed))["stroke"]
    return common[-1] if len(common) else None


def season_statistics(matches: Sequence[SeasonMatch]) -> pl.DataFrame:
    """`STATISTICS` of each whole match, with `match_id` in place of `set`."""
    parts = [STATISTICS.from_rows().with_columns(match_id=pl.lit(""))]
    parts += [match.stats.figures().with_columns(match_id=pl.lit(match.about.match_id)) for match in matches]
    return pl.concat(parts, rechunk=True).select("match_id", pl.exclude("match_id", "set"))


def match_results(points: pl.LazyFrame, matches: Sequence[MatchMetadata]) -> pl.DataFrame:
    """A row for each match. It has a score only if the whole of it is known, and a winner if it was played out."""
    by_match = points.collect().partition_by("match_id", as_dict=True)
    rows = []
    for about in matches:
        own = by_match.get((about.match_id,), POINTS.from_rows())
        last = own.drop_nulls("set").tail(1)
        rows.append((len(own), own["doubtful"].sum(), last["score"].first(), _winner(last, about)))
    return pl.DataFrame(rows, _RESULTS, orient="row")


def _winner(last_point: pl.DataFrame, about: MatchMetadata) -> str | None:
    """Whoever won the last point, if that ended the match."""
    if about.sport is None or not last_point["winner_team"].count():
        return None
    score, team = last_point["score", "winner_team"].row(0)
    sets, games, points = (
        last_point[f"near_{unit}", f"far_{unit}"].fill_null(0).row(0) for unit in ("sets", "games", "points")
    )
    before = Score(((1, 0),) * sets[0] + ((0, 1),) * sets[1], games, points)
    formats = SPORTS[about.sport].scoring.ended_by(score, about.format)
    return team if any(rules.is_over(rules.after(before, TEAMS.index(team))) for rules in formats) else None
