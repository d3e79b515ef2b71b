"""Each player in each frame: boxes, feet and poses, from those measured on keyframes."""

import numpy as np
import polars as pl
from scipy.ndimage import gaussian_filter1d

from rallysdk.analysis.tracking.views import Views
from rallysdk.arrays import Floats
from rallysdk.sports.skeleton import BODY, JOINTS
from rallysdk.timeline.schemas import BOX, PLAYERS

HELD_S = 0.21
"""A keyframe stands for the frames this near it."""
MAX_BRIDGED_S = 1.1
MAX_POSE_GAP_S = 0.9
MAX_CARRIED_S = 0.4
JUMP_M = 0.12
"""Feet that seem this much higher than the smooth path are taken to be off the ground."""
BOX_NOISE = 0.02
"""How much a box's edge jitters, as a share of its height."""


def smooth_feet(players: pl.DataFrame, views: Views) -> pl.DataFrame:
    """Smooth each run's `x_m` and `y_m`, so that neither jitter nor a jump covers any ground. They become NaN
    where the feet are outside the picture.
    """
    boxes, frames = players[list(BOX)].to_numpy(), players["frame"].to_numpy()
    feet = players["x_m", "y_m"].to_numpy().copy()
    shift_per_m, noise_m, at_edge = np.zeros_like(feet), np.zeros_like(feet), np.zeros(len(feet), bool)
    for part, view in views.runs(frames):
        own, camera = boxes[part], view.camera
        seen_m, heights = view.feet_m(own), own[:, 3] - own[:, 1]
        shift_per_m[part] = (seen_m - camera.position_m[:2]) / camera.z_m  # for each metre that the feet rise
        noise_m[part] = np.abs(view.feet_m(own + BOX_NOISE * heights[:, None]) - seen_m) + 0.03
        below = own[:, 3] > camera.height_px - 0.03 * heights
        at_edge[part] = below | (own[:, 0] < 0) | (own[:, 2] > camera.width_px)
    for rows in players.with_row_index().group_by("run").agg("index")["index"]:
        run = rows.to_numpy()
        feet[run] = _without_jitter(_on_the_ground(feet[run], shift_per_m[run]), noise_m[run])
    feet[at_edge] = np.nan
    return players.with_columns(x_m=feet[:, 0], y_m=feet[:, 1], at_edge=at_edge)


def _on_the_ground(feet_m: Floats, shift_per_m: Floats) -> Floats:
    """A jump looks like a dash away from the camera and back, quicker than anyone can run it."""
    weights = np.ones((len(feet_m), 1))

    def smoothed(sigma: float) -> Floats:
        return np.asarray(gaussian_filter1d(feet_m * weights, sigma, 0) / gaussian_filter1d(weights, sigma, 0))

    for _ in range(3):
        rise_m = ((feet_m - smoothed(2.0)) * shift_per_m).sum(1) / np.square(shift_per_m).sum(1)
        weights = np.where(rise_m > JUMP_M, 1e-3, 1.0)[:, None]
    return smoothed(0.7)


def _without_jitter(feet_m: Floats, noise_m: Floats) -> Floats:
    """Move only when dragged beyond the noise. The mean of both directions in time has no lag."""

    def dragged(values: list[float], slack: list[float]) -> list[float]:
        held = values[0]
        return [held := min(max(held, value - room), value + room) for value, room in zip(values, slack, strict=True)]

    axes = [(feet_m[:, axis].tolist(), noise_m[:, axis].tolist()) for axis in (0, 1)]
    return np.array([np.add(dragged(v, n), dragged(v[::-1], n[::-1])[::-1]) / 2 for v, n in axes]).T


def players_in_frames(frames: pl.DataFrame, keyframes: pl.DataFrame, poses: pl.DataFrame) -> pl.DataFrame:
    """`PLAYERS` for `frames` (with `time_s` and `take`), from named players' keyframes and `OBSERVED_POSES`."""
    poses = poses.join(frames.select("frame", "time_s"), on="frame", maintain_order="left")
    tables, keyframes_s = [PLAYERS.from_rows()], np.unique(keyframes["time_s"].to_numpy())
    for (name, take, side), own in keyframes.group_by("player", "take", "side", maintain_order=True):
        in_take, key_s = frames.filter(take=take), own["time_s"].to_numpy()
        age_s, gap_s = _between(in_take["time_s"].to_numpy(), key_s)
        keyframe_age_s, _ = _between(in_take["time_s"].to_numpy(), keyframes_s)
        # Someone who is not found amid the picture is hidden; at its edge, they have left it.
        stayed = np.interp(in_take["time_s"], key_s, own["at_edge"]) == 0
        present = (stayed | (age_s == keyframe_age_s)) & ((age_s <= HELD_S) | (gap_s <= MAX_BRIDGED_S))
        times_s = in_take["time_s"].to_numpy()[present]
        if len(times_s):
            placed = in_take.filter(present).select(
                "frame",
                player=pl.lit(name),
                side=pl.lit(side),
                box_source=np.where(age_s[present] == 0, "measured", "interpolated"),
                **{column: np.interp(times_s, key_s, own[column]) for column in ("x_m", "y_m", *BOX)},
            )
            tables.append(PLAYERS.conform(_with_poses(placed, times_s, poses)))
    return pl.concat(tables).sort("frame", "player")


def _with_poses(placed: pl.DataFrame, times_s: Floats, poses: pl.DataFrame) -> pl.DataFrame:
    """Poses ride along in the player's box between the frames where they were measured."""
    boxes = placed[list(BOX)].to_numpy()
    middles, heights = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 3] - boxes[:, 1]
    poses = poses.join(placed.with_row_index().select("frame", "index"), on="frame", maintain_order="left")
    rows = poses["index"].to_numpy()
    apart = np.abs(poses[list(BOX)].to_numpy() - boxes[rows]).mean(1) / heights[rows]
    own = (
        poses.with_columns(apart=apart)
        .filter(pl.col("apart") < 0.25)
        .sort("frame", "apart")
        .unique("frame", keep="first", maintain_order=True)
    )
    if own.is_empty():
        return placed
    points, pose_s = own["pose"].to_numpy().copy(), own["time_s"].to_numpy()
    points[..., :2] -= middles[own["index"].to_numpy(), None]
    points = np.column_stack([np.interp(times_s, pose_s, values) for values in points.reshape(len(own), -1).T])
    points = points.reshape(-1, len(JOINTS), 3)
    age_s, gap_s = _between(times_s, pose_s)
    apart_s = pose_s - times_s[:, None]
    nearest = np.abs(apart_s).argmin(1)
    carried = (gap_s > MAX_POSE_GAP_S) & (age_s > 0)
    points[carried] = points[np.searchsorted(times_s, pose_s[nearest[carried]])]
    points[..., :2] += middles[:, None]
    precision = np.array([4, 4, 64])  # finer digits would be noise, and noise does not compress
    columns = {
        "pose": pl.Series((np.round(points * precision) / precision).astype(np.float32)),
        "pose_source": pl.Series(np.select([age_s == 0, carried], ["measured", "carried"], "interpolated")),
        "pose_confidence": pl.Series(points[:, BODY, 2].mean(1)),
        "pose_age_s": pl.Series(age_s),
    }
    known = pl.Series(~carried | (age_s <= MAX_CARRIED_S))
    return placed.with_columns(**{name: pl.when(known).then(values) for name, values in columns.items()})


def _between(times_s: Floats, known_s: Floats) -> tuple[Floats, Floats]:
    """For each time, how far the nearest known one is, and how long the gap between known ones that it lies in."""
    padded = np.concatenate([[-np.inf], known_s, [np.inf]])
    after = np.searchsorted(padded, times_s)
    return np.minimum(padded[after] - times_s, times_s - padded[after - 1]), padded[after] - padded[after - 1]
