"""The figures of a match for each player and set, with the samples behind them. What was not measured has no row."""

from typing import Self

import polars as pl

from rallysdk.sports import SPORTS, Sport
from rallysdk.statistics.definitions import LENGTHS, as_samples, list_samples, played_shots, rally_length
from rallysdk.statistics.per_frame import distances
from rallysdk.timeline.table import Column, Table
from rallysdk.timeline.timeline import MatchMetadata, Timeline

STATISTICS = Table(
    "statistics",
    "a figure",
    {
        "set": Column(pl.Int32, "The set (badminton: the game); null for the whole match"),
        "player": Column(pl.String, "A player, or a pair as `Ann / Cy`; null for everyone"),
        "statistic": Column(pl.String, "Its name"),
        "value": Column(pl.Float64, "In `unit`"),
        "unit": Column(pl.String, "`%` of `of`, `count`, or the unit of a measure"),
        "count": Column(pl.Int32, "How many times it happened; null for a measure"),
        "of": Column(pl.Int32, "How many points, shots or rallies it rests on"),
    },
)
MAX_REST_S = 60.0
"""A longer pause is a change of ends or an interruption."""
MIN_REST_S = 5.0
"""If the usual pause is shorter, the video has been edited."""


class MatchStatistics:
    """The tables that a match's figures are counted from, for its own report and for the season's."""

    def __init__(self, about: MatchMetadata, points: pl.DataFrame, shots: pl.DataFrame, rallies: pl.DataFrame) -> None:
        self.about, self.sport, self.points = about, SPORTS[about.sport or ""], points
        self.shots = played_shots(points, shots, rallies)
        self.samples = list_samples(points, self.shots, about.players, self.sport)
        in_match = rallies.filter(pl.col("role").ne_missing("other"))
        self.rallies = in_match.join(points["point", "set"], on="point", how="left")
        self.sets: list[int] = points["set"].drop_nulls().unique().sort().to_list()

    @classmethod
    def of(cls, timeline: Timeline) -> Self:
        return cls(timeline.about, *pl.collect_all([timeline.points, timeline.shots, timeline.rallies]))

    def table(self, timeline: Timeline) -> pl.DataFrame:
        """`STATISTICS`, for the match and then for each set that is known. The `timeline` gives the distances."""
        decisive = self.rallies.filter(~pl.col("role").is_in(["fault", "let"]).fill_null(False))
        moved = distances(timeline.players, timeline.frames, decisive.lazy())
        moved = moved.join(self.rallies["rally", "set"], on="rally", maintain_order="left")
        return pl.concat(
            pl.concat([self.figures(number), movement(in_set(moved, number))]).with_columns(
                set=pl.lit(number, pl.Int32)
            )
            for number in (None, *self.sets)
        )

    def figures(self, set_number: int | None = None) -> pl.DataFrame:
        """The `STATISTICS` that need no per-frame table."""
        samples, points = in_set(self.samples, set_number), in_set(self.points, set_number)
        return pl.concat([totals(samples), timing(points, self.sport)])


def match_statistics(timeline: Timeline) -> pl.DataFrame:
    return MatchStatistics.of(timeline).table(timeline) if timeline.about.sport in SPORTS else STATISTICS.from_rows()


def in_set(rows: pl.DataFrame, number: int | None) -> pl.DataFrame:
    """The rows of one set, or all of them if `number` is None."""
    return rows if number is None else rows.filter(set=number)


def counts(samples: pl.DataFrame) -> dict[tuple[str, str], tuple[int, int]]:
    """The `count` and `of` of the `totals`, by statistic and by player or pair."""
    rows = totals(samples)["statistic", "player", "count", "of"].rows()
    return {(statistic, player): (count, of) for statistic, player, count, of in rows}


def totals(samples: pl.DataFrame) -> pl.DataFrame:
    sums = samples.group_by("statistic", "player", "unit", maintain_order=True).agg(count=pl.sum("passed"), of=pl.len())
    count = pl.col("count")
    return STATISTICS.conform(
        sums.with_columns(value=pl.when(unit="%").then(100 * count / pl.col("of")).otherwise(count))
    )


def timing(points: pl.DataFrame, sport: Sport) -> pl.DataFrame:
    """The length and pace of the points. A point's time runs from its last serve. An edited video has no rest."""
    seen = points.sort("point").with_columns(
        length=rally_length(sport),
        rally_s=pl.col("end_s") - pl.col("serve_s"),
        pause_s=pl.col("start_s") - pl.col("end_s").shift(),
    )
    length, rally_s, pause_s = pl.col("length"), pl.col("rally_s"), pl.col("pause_s")
    rest_s, uncut = pause_s.filter(pause_s <= MAX_REST_S), pause_s.median() >= MIN_REST_S
    whole_s = pl.col("end_s").max() - pl.col("start_s").min()
    measures = {
        "rally_length": (length.mean(), "shots", length),
        "rally_time": (rally_s.mean(), "s", rally_s),
        "tempo": (pl.col("shots").sum() / rally_s.sum(), "shots/s", rally_s),
        "work_to_rest": (pl.when(uncut).then(rally_s.mean() / rest_s.mean()), "ratio", rest_s),
        "effective_time": (pl.when(uncut).then(100 * rally_s.sum() / whole_s), "%", rally_s),
    }
    rows = [
        _measure(seen.select(value=value, of=basis.count()), name, unit)
        for name, (value, unit, basis) in measures.items()
    ]
    lengths = as_samples(seen, "%", **{f"{name}_rallies": length.is_between(*span) for name, span in LENGTHS.items()})
    return pl.concat([*rows, totals(lengths)])


def movement(moved: pl.DataFrame) -> pl.DataFrame:
    measures = {"distance": pl.sum("distance_m"), "distance_per_rally": pl.mean("distance_m")}
    by_player = moved.group_by("player", maintain_order=True)
    return pl.concat(_measure(by_player.agg(value=value, of=pl.len()), name, "m") for name, value in measures.items())


def _measure(rows: pl.DataFrame, name: str, unit: str) -> pl.DataFrame:
    measured = STATISTICS.conform(rows.with_columns(statistic=pl.lit(name), unit=pl.lit(unit)))
    return measured.filter(pl.col("value").is_finite())
