"""A match's figures, as pure functions on its tables. What was not measured is null or has no row, never 0."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

OUTCOMES = ("in", "out", "net", "played", "unknown")
"""How a shot ended: its call, `played` before it landed, or `unknown`."""
RALLY_LENGTHS = ((1, 4), (5, 8), (9, None))
"""The fewest and the most shots of a short, a medium and a long rally."""

_RALLIES_AT_ONCE = 40
_IS_SERVE = pl.col("stroke").eq_missing("serve")


@dataclass(frozen=True)
class Overview:
    rallies: int
    shots: int
    close_calls: int
    rally_time_s: float | None
    mean_rally_shots: float | None
    longest_rally: int | None
    """The number of the first rally with the most shots."""
    longest_rally_shots: int | None


@dataclass(frozen=True)
class Tracking:
    """Counts of the frames inside rallies."""

    frames: int
    measured: int
    inferred: int

    @property
    def share(self) -> float | None:
        return (self.measured + self.inferred) / self.frames if self.frames else None


def overview(shots: pl.LazyFrame, rallies: pl.LazyFrame) -> Overview:
    of_shots = shots.select(shots=pl.len(), close_calls=pl.col("close").sum())
    duration_s = pl.col("end_s") - pl.col("start_s")
    of_rallies = rallies.select(
        rallies=pl.len(),
        rally_time_s=pl.when(duration_s.count() > 0).then(duration_s.sum()),
        mean_rally_shots=pl.col("shots").mean(),
        longest_rally=pl.col("rally").filter(pl.col("shots") == pl.col("shots").max()).min(),
        longest_rally_shots=pl.col("shots").max(),
    )
    return Overview(**of_shots.collect().row(0, named=True), **of_rallies.collect().row(0, named=True))


def tracking(frames: pl.LazyFrame, rallies: pl.LazyFrame) -> Tracking:
    """In how many of the rallies' frames the ball has a position."""
    source = pl.col("ball_source")
    counts = _during(rallies, frames.select("frame", "ball_source")).select(
        frames=pl.len(), measured=(source == "measured").sum(), inferred=(source == "inferred").sum()
    )
    return Tracking(**counts.collect(engine="streaming").row(0, named=True))


def placements(shots: pl.LazyFrame) -> pl.DataFrame:
    """The shots in order, with `serve`, `outcome`, and the end of the flight as the hitter sees it:
    `right_m` of the centre line and `ahead_m` of the net.
    """
    played = pl.when(pl.col("end_kind") == "next_hit").then(pl.lit("played"))
    return (
        shots.with_columns(
            _from_own_end("end_x_m").alias("right_m"),
            _from_own_end("end_y_m").alias("ahead_m"),
            serve=_IS_SERVE,
            outcome=pl.coalesce("call", played, pl.lit("unknown")),
        )
        .sort("hit_frame")
        .collect()
    )


def outcomes(placed: pl.DataFrame) -> pl.DataFrame:
    """A row for each player in `placements`: their `shots`, a count for each outcome, and their `close` calls."""
    counts = {outcome: (pl.col("outcome") == outcome).sum() for outcome in OUTCOMES}
    return placed.group_by("player").agg(shots=pl.len(), **counts, close=pl.col("close").sum()).sort("player")


def speeds(shots: pl.LazyFrame) -> pl.DataFrame:
    """Planar speed for each player's serves and other shots; `timed` of the `shots` have one, and `fitted` of them
    a launch speed. The fastest launch is the surest: the one whose interval starts highest.
    """
    speed, launch = pl.col("planar_speed_kmh"), pl.col("launch_speed_kmh")
    at_least = launch - pl.col("launch_speed_error_kmh").fill_null(0)
    return (
        shots.group_by("player", serve=_IS_SERVE)
        .agg(
            shots=pl.len(),
            timed=speed.count(),
            lower_quartile_kmh=speed.quantile(0.25, "linear"),
            median_kmh=speed.median(),
            upper_quartile_kmh=speed.quantile(0.75, "linear"),
            fastest_kmh=speed.max(),
            fitted=launch.count(),
            median_launch_kmh=launch.median(),
            fastest_launch_kmh=launch.filter(at_least == at_least.max()).max(),
        )
        .sort("player", "serve")
        .collect()
    )


def distances(
    players: pl.LazyFrame,
    frames: pl.LazyFrame,
    rallies: pl.LazyFrame,
    *,
    smoothing_s: float = 0.25,
    top_speed_m_s: float = 12.0,
) -> pl.DataFrame:
    """Each player's `distance_m` and `per_rally_m`, over the `followed_s` and the `rallies` in which they were seen.

    A path ends with the rally, at a frame without a position, and at a change of ends. Between its first and last
    point it is averaged over `smoothing_s`, since jitter would count as running. A step above `top_speed_m_s` is a
    tracking fault and is left out.
    """
    time = frames.select("frame", "time_s")
    steps = pl.concat(
        _steps(positions.join(time.filter(span), on="frame"), smoothing_s)
        .filter(pl.col("step_s") > 0, pl.col("step_m") <= top_speed_m_s * pl.col("step_s"))
        .group_by("player", "rally")
        .agg(pl.col("step_m", "step_s").sum())
        .collect()
        for positions, span in _positions(players, rallies)
    )
    metres = pl.col("step_m")
    return (
        steps.group_by("player")
        .agg(distance_m=metres.sum(), per_rally_m=metres.mean(), followed_s=pl.col("step_s").sum(), rallies=pl.len())
        .sort("player")
    )


def coverage(players: pl.LazyFrame, rallies: pl.LazyFrame, *, cell_m: float) -> pl.DataFrame:
    """The `share` of their rally `frames` that each player spent in each square cell.

    A cell's middle is `right_m` and `ahead_m`, as the player sees it, so `ahead_m` is negative in their own half.
    """
    right_m, ahead_m = (((_from_own_end(column) / cell_m).floor() + 0.5) * cell_m for column in ("x_m", "y_m"))
    counts = pl.concat(
        positions.group_by("player", right_m=right_m, ahead_m=ahead_m).agg(frames=pl.len()).collect()
        for positions, _ in _positions(players, rallies)
    )
    frames = pl.col("frames")
    return (
        counts.group_by("player", "right_m", "ahead_m")
        .agg(frames.sum())
        .with_columns(share=frames / frames.sum().over("player"))
        .sort("player", "right_m", "ahead_m")
    )


def rally_results(rallies: pl.LazyFrame, teams: Mapping[str, str]) -> pl.DataFrame:
    """The rallies in order, with `duration_s`, and each `winner` replaced by their team's name in `teams`."""
    return (
        rallies.with_columns(pl.col("winner").replace(teams), duration_s=pl.col("end_s") - pl.col("start_s"))
        .sort("rally")
        .collect()
    )


@dataclass(frozen=True)
class RallyLength:
    fewest_shots: int
    most_shots: int | None
    rallies: int
    won: dict[str, int]
    """By winner; one who won none is absent."""
    winner_unknown: int


def rally_lengths(results: pl.DataFrame) -> list[RallyLength]:
    """How many rallies were short, medium and long, and who won them."""
    lengths = []
    for fewest, most in RALLY_LENGTHS:
        winners = results.filter(pl.col("shots").is_between(fewest, most or float("inf")))["winner"]
        won = dict(winners.drop_nulls().value_counts().iter_rows())
        lengths.append(RallyLength(fewest, most, len(winners), won, winners.null_count()))
    return lengths


def _from_own_end(column: str) -> pl.Expr:
    """A coordinate with the court turned half round for whoever is at the far end."""
    return pl.when(side="near").then(pl.col(column)).when(side="far").then(-pl.col(column))


def _during(rallies: pl.LazyFrame, rows: pl.LazyFrame) -> pl.LazyFrame:
    """The rows whose frame is inside a rally, with its number."""
    frames = pl.int_ranges("start_frame", pl.col("end_frame") + 1, dtype=pl.Int32)
    return rows.join(rallies.select("rally", frame=frames).explode("frame"), on="frame")


def _positions(players: pl.LazyFrame, rallies: pl.LazyFrame) -> Iterator[tuple[pl.LazyFrame, pl.Expr]]:
    """Known positions during a few rallies at a time, to keep memory flat, each with the filter for its frames."""
    known = players.select("frame", "player", "side", "x_m", "y_m").drop_nulls()
    spans = rallies.select("rally", "start_frame", "end_frame").sort("start_frame").collect()
    for first in range(0, max(len(spans), 1), _RALLIES_AT_ONCE):  # once even without rallies, for the schema
        batch = spans.slice(first, _RALLIES_AT_ONCE)
        span = pl.col("frame").is_between(batch["start_frame"].min() or 0, batch["end_frame"].max() or 0)
        yield _during(batch.lazy(), known.filter(span)), span


def _steps(positions: pl.LazyFrame, smoothing_s: float) -> pl.LazyFrame:
    """`step_m` and `step_s` along each unbroken path; null at its start."""
    path, time = pl.col("path"), pl.col("time_s")
    # Frame minus row number is constant for as long as no frame is missing.
    unbroken = pl.struct("player", "rally", "side", pl.col("frame") - pl.int_range(pl.len()))
    same_path = path == path.shift()
    is_inner = same_path & (path == path.shift(-1))
    window = pl.struct(path, (time / smoothing_s).floor(), is_inner.alias("inner"), same_path.alias("continues"))
    return (
        positions.sort("player", "frame")
        .with_columns(path=unbroken.rle_id())
        .group_by(point=window.rle_id())
        .agg(pl.col("player", "rally", "path").first(), pl.col("time_s", "x_m", "y_m").cast(pl.Float64).mean())
        .sort("point")
        .select(
            "player",
            "rally",
            step_m=pl.when(same_path).then((pl.col("x_m").diff() ** 2 + pl.col("y_m").diff() ** 2).sqrt()),
            step_s=pl.when(same_path).then(time.diff()),
        )
    )
