"""The ball's place in each frame: the best path, with short gaps filled along the flight."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from rallysdk.analysis.tracking.ball_path import STEP_S, Candidates, best_runs
from rallysdk.analysis.tracking.curves import bridge
from rallysdk.analysis.tracking.strays import find_strays
from rallysdk.analysis.tracking.views import Views
from rallysdk.arrays import Bools, Floats, Ints
from rallysdk.geometry.camera import scale_to_720p
from rallysdk.geometry.view import CourtView
from rallysdk.timeline.schemas import BOX, FRAMES
from rallysdk.timeline.spans import Span, within

MAX_FILLED_S = 0.21
MIN_TRAVEL_PX = 25.0
"""At 720p. A run that stays within this is something that only sways, and no ball."""
RESTING_PX = 1.0
"""The ball rests while it stays this near for a tenth of a second either way."""
RETRACTED_COST = 0.3
OFF_COURT_COST = (1.0, 4.0), (0.0, 1.5)
"""It rises over these metres beside the court, where the next court's ball flies."""


@dataclass(frozen=True)
class Sightings:
    """Where the ball in play was detected, in order of time."""

    frames: Ints = field(default_factory=lambda: np.empty(0, int))
    times_s: Floats = field(default_factory=lambda: np.empty(0))
    pixels: Floats = field(default_factory=lambda: np.empty((0, 2)))

    def between(self, first_s: float, last_s: float) -> "Sightings":
        rows = slice(self.times_s.searchsorted(first_s), self.times_s.searchsorted(last_s, "right"))
        return Sightings(self.frames[rows], self.times_s[rows], self.pixels[rows])

    def without(self, spans: list[Span]) -> "Sightings":
        rows = ~within(spans, self.times_s)
        return Sightings(self.frames[rows], self.times_s[rows], self.pixels[rows])


def track_ball(
    frames: pl.DataFrame, balls: pl.DataFrame, views: Views, size: tuple[int, int], players: pl.DataFrame
) -> tuple[pl.DataFrame, Sightings]:
    """`FRAMES` and the chosen detections, from consecutive observed frames, their candidates and `PLAYERS`."""
    to_720p = scale_to_720p(size)
    times_s, ball_frames = frames["time_s"].to_numpy(), balls["frame"].to_numpy()
    rows = ball_frames - frames["frame"][0]
    pixels, scores = balls["x", "y"].to_numpy().astype(float), balls["score"].to_numpy()
    beside_m = np.nan_to_num(views.map(ball_frames, pixels, 1, _beside_court_m)[:, 0])
    costs = RETRACTED_COST * balls["retracted"].to_numpy() + np.interp(beside_m, *OFF_COURT_COST)
    candidates = Candidates(times_s[rows], pixels * to_720p, scores, costs, frames["cut"].cum_sum().to_numpy()[rows])
    strays = find_strays(candidates, _distances_heights(balls, players))
    candidates = replace(candidates, costs=np.where(strays, np.inf, costs))
    directions = views.map(ball_frames, pixels, 2, _direction_rad)
    focals_px = views.map(ball_frames, pixels, 1, lambda view, _: np.array(view.camera.focal_px))

    def travel_px(run: Ints) -> float:
        """How far a run ranges in the picture, apart from the camera's own turning where that is known."""
        known = np.isfinite(directions[run]).all()
        return float(np.ptp(directions[run] * focals_px[run[0]] if known else pixels[run], axis=0).max())

    runs = [run for run in best_runs(candidates) if travel_px(run) * to_720p > MIN_TRAVEL_PX]

    track, confidence = np.full((len(frames), 2), np.nan), np.full(len(frames), np.nan)
    for run in runs:
        track[rows[run]], confidence[rows[run]] = pixels[run], scores[run]
        for last in np.flatnonzero(np.diff(rows[run]) > 1):
            _fill(track, times_s, rows[run], int(last), to_720p)
    for row in np.flatnonzero(frames["repeat"].to_numpy()[1:]) + 1:
        track[row] = track[row - 1]
    inside = ((track >= -0.5) & (track <= np.array(size) - 0.5)).all(1)
    track[~inside | _resting(times_s, track * to_720p)] = np.nan

    table = frames.select(
        "frame", "time_s", "recovery", ball_x=track[:, 0], ball_y=track[:, 1], ball_confidence=confidence
    )
    seen, measured = pl.col("ball_x").is_not_nan(), pl.col("ball_confidence").is_not_nan()
    table = table.with_columns(
        ball_source=pl.when(seen).then(pl.when(measured).then(pl.lit("measured")).otherwise(pl.lit("inferred"))),
        ball_confidence=pl.when(seen).then("ball_confidence"),
    )
    chosen = np.concatenate([np.empty(0, int), *runs])
    return FRAMES.conform(table), Sightings(ball_frames[chosen], candidates.times_s[chosen], pixels[chosen])


def _distances_heights(balls: pl.DataFrame, players: pl.DataFrame) -> Floats:
    """(balls, 2): how far the middle of the nearest player at each end is, in their height; infinite if nobody is."""
    pairs = balls.with_row_index().join(players.select("frame", "side", *BOX), on="frame")
    left, top, right, bottom = pairs[list(BOX)].to_numpy().T
    apart_px = np.hypot(pairs["x"].to_numpy() - (left + right) / 2, pairs["y"].to_numpy() - (top + bottom) / 2)
    distances, ends = np.full((len(balls), 2), np.inf), (pairs["side"] == "near").to_numpy().astype(int)
    np.minimum.at(distances, (pairs["index"].to_numpy(), ends), apart_px / (bottom - top))
    return distances


def _fill(track: Floats, times_s: Floats, rows: Ints, last: int, to_720p: float) -> None:
    """Fill the gap after `rows[last]`, if the flights on either side of it agree."""
    gap, elapsed_s = slice(rows[last] + 1, rows[last + 1]), times_s[rows[last + 1]] - times_s[rows[last]]
    if elapsed_s < MAX_FILLED_S:
        near = rows[max(0, last - 4) : last + 6]
        path, miss_px = bridge(times_s[near], track[near], min(last, 4), times_s[gap])
        if elapsed_s < 2.5 * STEP_S or miss_px * to_720p < 25:
            track[gap] = path


def _resting(times_s: Floats, track: Floats) -> Bools:
    around = [
        np.searchsorted(times_s, times_s + shift_s).clip(max=len(times_s) - 1) for shift_s in (-0.11, -0.04, 0.03, 0.09)
    ]
    moves = np.linalg.norm(track[around] - track, axis=-1)
    return np.asarray(~(moves > RESTING_PX).any(0))


def _direction_rad(view: CourtView, pixels: Floats) -> Floats:
    """Each pixel's azimuth and elevation, which a pan does not change."""
    x, y, z = view.camera.rays(pixels).T
    return np.column_stack([np.arctan2(x, y), np.arctan2(z, np.hypot(x, y))])


def _beside_court_m(view: CourtView, pixels: Floats) -> Floats:
    """(n, 1): how far beside this court something seen at each pixel must be, wherever along it that is."""
    camera, court = view.camera, view.sport.court
    rays, reach_y = camera.rays(pixels), court.half_length_m + court.run_off_m[1] / 4
    depths = (np.linspace(-reach_y, reach_y, 24) - camera.y_m) / rays[:, 1:2]
    x, z = camera.x_m + depths * rays[:, :1], camera.z_m + depths * rays[:, 2:]
    # Wide balls are low, and high ones are over the court.
    beside_m = (np.abs(x) - court.doubles_half_width_m) * (1 + np.maximum(z - 2, 0) / 4)
    beside_m[(depths < 0) | (z < -1)] = np.inf
    return np.asarray(beside_m.min(1, keepdims=True))
