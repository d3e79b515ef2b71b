"""What the per-frame tables say about each rally. What was not measured is null or has no row, never 0."""

from collections.abc import Iterator

import polars as pl

SMOOTHING_S = 0.25
TOP_SPEED_M_S = 12.0
_RALLIES_AT_ONCE = 40


def tracked_share(frames: pl.LazyFrame, rallies: pl.LazyFrame) -> tuple[float | None, int]:
    """The share of the rallies' frames in which the ball has a position, and how many frames they have."""
    counts = _during(rallies, frames.select("frame", "ball_source")).select(pl.count("ball_source"), pl.len())
    tracked, count = counts.collect(engine="streaming").row(0)
    return tracked / count if count else None, count


def distances(players: pl.LazyFrame, frames: pl.LazyFrame, rallies: pl.LazyFrame) -> pl.DataFrame:
    """Each player's `distance_m` in each `rally` in which they were seen.

    A path ends with the rally, at a frame without a position, and at a change of ends. Between its first and last
    point it is averaged over `SMOOTHING_S`, since jitter would count as running. A step above `TOP_SPEED_M_S` is a
    tracking fault and is left out.
    """
    time = frames.select("frame", "time_s")
    steps = pl.concat(
        _steps(positions.join(time.filter(span), on="frame"))
        .filter(pl.col("step_s") > 0, pl.col("step_m") <= TOP_SPEED_M_S * pl.col("step_s"))
        .group_by("player", "rally")
        .agg(distance_m=pl.sum("step_m"))
        .collect()
        for positions, span in _positions(players, rallies)
    )
    return steps.sort("player", "rally")


def coverage(players: pl.LazyFrame, rallies: pl.LazyFrame, *, cell_m: float) -> pl.DataFrame:
    """How many `frames` of each `rally` each player spent in each square cell.

    A cell's middle is `right_m` and `ahead_m`, as the player sees it, so `ahead_m` is negative in their own half.
    """
    right_m, ahead_m = (((from_own_end(column) / cell_m).floor() + 0.5) * cell_m for column in ("x_m", "y_m"))
    counts = pl.concat(
        positions.group_by("player", "rally", right_m=right_m, ahead_m=ahead_m).agg(frames=pl.len()).collect()
        for positions, _ in _positions(players, rallies)
    )
    return counts.sort("player", "rally", "right_m", "ahead_m")


def from_own_end(column: str) -> pl.Expr:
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


def _steps(positions: pl.LazyFrame) -> pl.LazyFrame:
    """`step_m` and `step_s` along each unbroken path; null at its start."""
    path, time = pl.col("path"), pl.col("time_s")
    # Frame minus row number is constant for as long as no frame is missing.
    unbroken = pl.struct("player", "rally", "side", pl.col("frame") - pl.int_range(pl.len()))
    same_path = path == path.shift()
    is_inner = same_path & (path == path.shift(-1))
    window = pl.struct(path, (time / SMOOTHING_S).floor(), is_inner.alias("inner"), same_path.alias("continues"))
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
