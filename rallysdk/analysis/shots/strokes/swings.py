"""The ball and the body around each hit, in metres from the hitter, so that any camera gives much the same."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from rallysdk.analysis.tracking.views import Views
from rallysdk.arrays import Floats
from rallysdk.geometry.view import CourtView
from rallysdk.sports.skeleton import BODY, JOINTS
from rallysdk.timeline.schemas import BOX

POINTS = ("ball", "box_top", *JOINTS[BODY])
MIRRORED_POINTS = (0, 1, *(index ^ 1 for index in range(2, len(POINTS))))
"""For each point, its counterpart on the other side of the body."""
READ_POINTS = POINTS.index("left_knee")
"""The legs are left out, since a club player's footwork is not that of the professionals who were learnt from."""
SWING_S = 0.12
"""The body is also read this long before and after a hit, which makes up for one that is timed badly."""
IN_FRONT_M = 0.4
"""How far nearer the net than the feet a ball is usually struck."""
MAX_REACH_M = 2.5
"""A ball further to the side was not struck by this player."""
ANKLE_M = 0.08
MAX_LUNGE_M = 1.2


class Swings(NamedTuple):
    points: Floats
    """(shots, before and at and after the hit, `POINTS`, 3): metres from the middle of the hitter's box, to their right
    as they face the net and upwards, and the point's score. NaN if unseen. The ball is always where it was struck."""
    feet_m: Floats
    """(shots, 2): the place between the hitter's feet, roughly even if they are outside the picture."""


def swing_frames(frame: int, time_s: float) -> tuple[int, int, int]:
    """The frames whose rows of `PLAYERS` are read for a hit, by the mean frame rate until then."""
    step = round(SWING_S * (frame + 3) / (time_s + 0.1))  # as if after a tenth of a second at 30 frames a second
    return max(0, frame - step), frame, frame + step


def measure_swings(shots: pl.DataFrame, events: pl.DataFrame, players: pl.LazyFrame, views: Views) -> Swings:
    boxes, points = _in_pixels(shots, events, players)
    middles: Floats = boxes.reshape(-1, 3, 1, 2, 2).mean(3)
    forwards: Floats = np.where(shots["side"] == "near", 1.0, -1.0)
    ahead_m: Floats = np.outer(forwards, [IN_FRONT_M * (point == "ball") for point in POINTS])
    feet_m: Floats = shots["hit_x_m", "hit_y_m"].to_numpy().copy()
    for rows, view in views.runs(shots["hit_frame"].to_numpy()):
        np.copyto(feet_m[rows], view.feet_m(boxes[rows, 1]), where=np.isnan(feet_m[rows]))
        y_m = feet_m[rows, 1, None, None].copy()
        # A box ends at the foot nearest the camera, which a near player leaves behind in a lunge.
        ankles_m: Floats = view.camera.to_ground(points[rows, 1, -2:, :2], ANKLE_M).mean(1)
        lunge_m: Floats = np.nan_to_num(ankles_m[:, 1] - feet_m[rows, 1])
        feet_m[rows, 1] += np.where(forwards[rows] > 0, lunge_m.clip(0, MAX_LUNGE_M), 0)
        points[rows, ..., :2] = _upright(view, points[rows, ..., :2], y_m + ahead_m[rows, None])
        points[rows, ..., :2] -= _upright(view, middles[rows], y_m)
    points[..., 0] *= forwards[:, None, None]
    points[np.abs(points[:, 1, 0, 0]) > MAX_REACH_M] = np.nan
    return Swings(points, feet_m)


def mirrored(points: Floats) -> Floats:
    """The same swings with the other hand."""
    return np.asarray(points[..., MIRRORED_POINTS, :] * (-1, 1, 1))


def swing_features(points: Floats) -> Floats:
    """(shots, count). A doubtful point counts for less, and an unseen one for nothing."""
    points = points[:, :, :READ_POINTS]
    scores: Floats = np.where(np.isnan(points).any(-1), 0, points[..., 2])[..., None]
    places: Floats = np.nan_to_num(points[..., :2]).clip(-2.5, 2.5)
    places *= 3 * scores
    # These do not rest on which of a pair is called left, which the pose network confuses on a small figure.
    lefts, rights = places[:, :, 2::2], places[:, :, 3::2]
    parts = places, scores, np.minimum(lefts, rights), np.maximum(lefts, rights)
    return np.hstack([part.reshape(len(part), math.prod(part.shape[1:])) for part in parts], dtype=np.float32)


def _in_pixels(shots: pl.DataFrame, events: pl.DataFrame, players: pl.LazyFrame) -> tuple[Floats, Floats]:
    """The hitter's boxes (shots, 3, 4), and the points."""
    frames = [frame for hit in shots["hit_frame", "hit_time_s"].rows() for frame in swing_frames(*hit)]
    moments = shots["player", "hit_frame"][np.arange(len(frames)) // 3]
    moments = moments.with_columns(frame=pl.Series(frames, dtype=pl.Int32))
    balls = events.filter(kind="hit").select("ball_x", "ball_y", hit_frame="frame").unique("hit_frame", keep="first")
    bodies = players.filter(pl.col("frame").is_in(frames)).select("frame", "player", *BOX, "pose")
    moments = moments.join(balls, on="hit_frame", how="left", maintain_order="left").join(
        bodies.collect(engine="streaming"), on=["frame", "player"], how="left", maintain_order="left"
    )
    boxes, posed = moments[list(BOX)].to_numpy(), moments["pose"].is_not_null().to_numpy()
    points = np.full((len(moments), len(POINTS), 3), np.nan)
    points[:, 0] = np.c_[moments["ball_x", "ball_y"].to_numpy(), np.ones(len(boxes))]
    points[:, 1] = np.c_[boxes[:, ::2].mean(1), boxes[:, 1], np.ones(len(boxes))]
    points[posed, 2:] = moments["pose"].drop_nulls().to_numpy().reshape(-1, len(JOINTS), 3)[:, BODY]
    return boxes.reshape(-1, 3, 4), points.reshape(-1, 3, len(POINTS), 3)


def _upright(view: CourtView, pixels: Floats, y_m: Floats) -> Floats:
    """The x and z where pixels meet planes parallel to the net."""
    camera, rays = view.camera, view.camera.rays(pixels)
    return np.asarray(camera.position_m + rays * ((y_m - camera.y_m) / rays[..., 1])[..., None])[..., ::2]
