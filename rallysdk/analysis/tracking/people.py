"""Tell the players from everyone else, by where they stand and how they move over several seconds."""

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment

from rallysdk.analysis.tracking.views import Views
from rallysdk.arrays import Floats, Ints
from rallysdk.geometry.view import CourtView
from rallysdk.sports import Court
from rallysdk.timeline.schemas import BOX

MAX_UNSEEN_S = 1.3
JUDGED_OVER_KEYFRAMES = 31
MIN_LIKENESS = 0.1
"""A person's likeness, from 0 to 1, says how much they stand and move like a player."""
PARTNER_LIKENESS = 0.3
"""It is doubles if, for much of the time, a second person at each end has this much likeness."""
PARTNER_BEHIND_M = 2.0
"""It may be doubles if only one end has one, who is no further behind the baseline. Ball kids stand further back."""


def choose_players(
    people: pl.DataFrame, views: Views, court: Court, *, doubles: bool | None = None
) -> tuple[pl.DataFrame, bool | None]:
    """The players among `OBSERVED_PEOPLE` (with `time_s` and `take`), and whether it looks like doubles,
    which decides how many there are unless `doubles` does. That is None if only one end has a pair.

    Adds `side`, the feet as `x_m` and `y_m`, and `run`: a number shared while one person is followed at one end.
    """
    boxes = people[list(BOX)].to_numpy()
    feet = views.map(people["frame"].to_numpy(), boxes, 2, CourtView.feet_m)
    people = people.with_columns(x_m=feet[:, 0], y_m=feet[:, 1]).filter(np.isfinite(feet[:, 0]))
    people = people.with_columns(track=_link(people))

    def rolling(value: pl.Expr, statistic: str, keyframes: int = JUDGED_OVER_KEYFRAMES) -> pl.Expr:
        rolled: pl.Expr = getattr(value, f"rolling_{statistic}")(keyframes, min_samples=1, center=True)
        return rolled.over("track")

    x, y = pl.col("x_m"), pl.col("y_m")
    beside, behind = (x.abs() - court.doubles_half_width_m).clip(0), (y.abs() - court.half_length_m).clip(0)
    # Umpires and ball kids stand beside the net, where players hardly ever leave the court.
    leeway_m = court.run_off_m[0] * (0.12 + 0.4 * (y.abs() / court.half_length_m).clip(0, 1))
    placed = (-((beside / leeway_m) ** 2) - (behind / (0.55 * court.run_off_m[1])) ** 2).exp()
    moving = (rolling(x, "std").fill_null(0) / 0.4).tanh()
    # Carts and bags pass for people with low scores.
    sure = (rolling(pl.col("score"), "sum") / 3).clip(0, 1) * (rolling(pl.col("score"), "mean") / 0.4 - 0.4).clip(0, 1)
    people = people.with_columns(
        likeness=rolling(placed, "mean") * (0.35 + 0.65 * moving) * sure,
        side=pl.when(rolling(y, "median", 11) > 0).then(pl.lit("far")).otherwise(pl.lit("near")),
    )
    # Someone who waits far back for a serve is about to play, or has just played.
    held = pl.max_horizontal("likeness", 0.6 * rolling(pl.col("likeness"), "max", 2 * JUDGED_OVER_KEYFRAMES - 1))
    people = people.with_columns(held=held)
    people = people.with_columns(rank=pl.col("held").rank("ordinal", descending=True).over("frame", "side"))

    def paired_ends(*where: pl.Expr) -> int:
        convincing = people.filter(pl.col("likeness") > PARTNER_LIKENESS)
        return sum(
            len(convincing.filter(*where, side=side, rank=2)) > 0.35 * len(convincing.filter(side=side, rank=1))
            for side in ("near", "far")
        )

    pairs = paired_ends() == 2
    looks_doubles = None if not pairs and paired_ends(behind < PARTNER_BEHIND_M) else pairs
    players = people.filter(
        pl.col("rank") <= 1 + (pairs if doubles is None else doubles), pl.col("held") > MIN_LIKENESS
    )
    broken = (pl.col("side") != pl.col("side").shift()) | (pl.col("time_s").diff() > MAX_UNSEEN_S)
    piece = broken.fill_null(False).cum_sum().over("track")
    return players.with_columns(run=pl.struct("track", piece.alias("piece")).rank("dense")), looks_doubles


def _link(people: pl.DataFrame) -> Ints:
    """A track number for each row, joining each keyframe's people to the likeliest of those seen just before."""
    boxes, kits = people[list(BOX)].to_numpy(), people["kit"].to_numpy().astype(float)
    times_s, takes = people["time_s"].to_numpy(), people["take"].to_numpy()
    middles, heights = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 3] - boxes[:, 1]
    tracks, velocities, latest = np.arange(len(people)), np.zeros_like(middles), np.empty(0, int)
    for rows in np.split(tracks.copy(), np.flatnonzero(np.diff(times_s)) + 1) if len(people) else ():
        recent = times_s[rows[0]] - times_s[latest] < MAX_UNSEEN_S
        same_take = takes[latest] == takes[rows[0]]
        latest = latest[recent & same_take]
        elapsed_s: Floats = times_s[rows[0]] - times_s[latest, None]
        expected = middles[latest] + 0.6 * velocities[latest] * np.minimum(elapsed_s, 0.4)
        taller: Floats = np.maximum(heights[latest, None], heights[rows])
        off_px, leeway = _distances(expected, middles[rows]), 0.7 + 1.5 * elapsed_s
        moved = off_px / taller / leeway
        growth = np.log(heights[latest, None] / heights[rows])
        unlike = np.minimum(_distances(kits[latest], kits[rows]) / 250, 0.5)
        cost = moved + np.abs(growth) * 0.6 + unlike + 0.2 * elapsed_s
        old, new = linear_sum_assignment(np.minimum(cost, 1.5))
        old, new = (indices[cost[old, new] < 1.5] for indices in (old, new))
        tracks[rows[new]] = tracks[latest[old]]
        velocities[rows[new]] = (middles[rows[new]] - middles[latest[old]]) / elapsed_s[old]
        latest = np.concatenate([np.delete(latest, old), rows])
    return tracks


def _distances(these: Floats, those: Floats) -> Floats:
    return np.asarray(np.linalg.norm(these[:, None] - those, axis=-1))
