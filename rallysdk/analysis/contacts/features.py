"""What the event model reads: the ball, the players and the view, 30 times a second whatever the video's rate."""

from dataclasses import dataclass

import numpy as np

from rallysdk.analysis.tracking.views import Views
from rallysdk.arrays import Floats, Ints
from rallysdk.geometry.view import CourtView
from rallysdk.sports.skeleton import BODY, JOINTS

RATE_HZ = 30
MAX_SIGHTING_GAP_S = 0.075
"""The ball counts as seen between sightings this close."""
ARMS = [JOINTS.index(f"{side}_{joint}") for joint in ("elbow", "wrist") for side in ("left", "right")]


@dataclass(frozen=True)
class Evidence:
    """A stretch of video. The players' arrays are (frames, 2 ends from the far one, 2 partners, ...), NaN if absent."""

    frames: Ints
    times_s: Floats
    tight: Floats
    """1 in frames where the ball was being followed, 0 where it had to be searched for."""
    ball_s: Floats
    """When the ball was measured."""
    ball_px: Floats
    boxes: Floats
    poses: Floats
    views: Views


def features(evidence: Evidence) -> tuple[Floats, Floats]:
    """Regular times, and the features (times, count) at each; zero stands for unknown."""
    times_s, rows = regular_steps(evidence)
    ball = ball_at(times_s, evidence.ball_s, evidence.ball_px)
    geometry = evidence.views.map(evidence.frames[rows], ball, 12, court_geometry)
    px_per_m = geometry[:, :1]
    step = np.diff(ball, axis=0, prepend=np.nan, append=np.nan)
    before, after = step[:-1] / px_per_m, step[1:] / px_per_m
    speeds = np.linalg.norm([before, after], axis=-1).T
    directions = [velocity / (speed[:, None] + 0.02) for velocity, speed in zip((before, after), speeds.T, strict=True)]
    columns = [
        np.isfinite(ball[:, :1]),
        evidence.tight[rows, None],
        geometry[:, 1:],
        np.arcsinh(np.hstack([before, after, speeds]) * 10) / 2,
        np.arcsinh((after - before) * 25) / 2,
        *directions,
        (directions[0] * directions[1]).sum(1, keepdims=True),
        *(_player(ball, evidence.boxes[rows, end], evidence.poses[rows, end], px_per_m) for end in (0, 1)),
    ]
    return times_s, np.nan_to_num(np.hstack(columns)).astype(np.float32)


def regular_steps(evidence: Evidence) -> tuple[Floats, Ints]:
    """Times at `RATE_HZ`, and the row of the frame nearest to each."""
    times_s = np.arange(evidence.times_s[0], evidence.times_s[-1] + 1e-4, 1 / RATE_HZ)
    return times_s, np.rint(np.interp(times_s, evidence.times_s, np.arange(len(evidence.times_s)))).astype(int)


def ball_at(times_s: Floats, ball_s: Floats, ball_px: Floats) -> Floats:
    if len(ball_s) < 2:
        return np.full((len(times_s), 2), np.nan)
    after = np.searchsorted(ball_s, times_s).clip(1, len(ball_s) - 1)
    since_s, until_s = times_s - ball_s[after - 1], ball_s[after] - times_s
    between = (since_s >= 0) & (until_s >= 0) & (since_s + until_s < MAX_SIGHTING_GAP_S)
    seen = between | (np.minimum(np.abs(since_s), np.abs(until_s)) < 0.004)
    return np.where(seen[:, None], np.column_stack([np.interp(times_s, ball_s, axis) for axis in ball_px.T]), np.nan)


def court_geometry(view: CourtView, ball_px: Floats) -> Floats:
    """The picture's scale; the sport and the camera's place; and where the ball is, against the court and the net."""
    camera, court = view.camera, view.sport.court
    half_court, rays = court.corners[1, :2], camera.rays(ball_px)
    away_m = np.linalg.norm(camera.position_m)
    fixed = [
        view.px_per_m,
        view.sport.ball.plays_on_after_bounce,
        3 * camera.z_m / away_m,
        2 * camera.x_m / away_m,
        2 * half_court[1] / away_m,
    ]
    on_net_plane = camera.position_m - rays * camera.y_m / np.maximum(rays[:, 1:2], 0.05)
    on_ground = camera.position_m + rays * camera.z_m / np.maximum(-rays[:, 2:], 0.005)
    to_edge = np.minimum(ball_px, (camera.width_px, camera.height_px) - ball_px) / view.px_per_m
    return np.column_stack(
        [
            np.tile(fixed, (len(ball_px), 1)),
            np.arcsinh(on_net_plane[:, 0] / half_court[0]),
            np.arcsinh(on_net_plane[:, 2] / 2),
            np.tanh(on_net_plane[:, 2] - court.net_centre_height_m),
            2 * np.tanh(on_ground[:, :2] / half_court / 2),
            np.exp(-np.maximum(to_edge, 0)),
        ]
    )


def nearer_partner(ball_px: Floats, boxes: Floats) -> tuple[Ints, Ints]:
    """Indexes, in an array of (times, 2 partners, ...), whoever is nearer the ball at each time."""
    middles = (boxes[..., :2] + boxes[..., 2:]) / 2
    gaps = np.nan_to_num(np.linalg.norm(middles - ball_px[:, None], axis=-1), nan=1e6) + 1e7 * np.isnan(middles[..., 0])
    return np.arange(len(boxes)), gaps.argmin(1)


def _player(ball_px: Floats, boxes: Floats, poses: Floats, px_per_m: Floats) -> Floats:
    """Of the partner nearer the ball: their box, their joints, and where the ball is from their box and arms."""
    nearer = nearer_partner(ball_px, boxes)
    box, pose = boxes[nearer], poses[nearer]
    middle = (box[:, :2] + box[:, 2:]) / 2
    height = box[:, 3:] - box[:, 1:2]
    offset = (ball_px - middle) / height
    to_arms = np.linalg.norm(pose[:, ARMS, :2] - ball_px[:, None], axis=-1) / height
    return np.hstack(
        [
            np.isfinite(height),
            np.log(height / px_per_m / 1.5),
            np.arcsinh(offset),
            np.exp(-np.linalg.norm(offset, axis=1, keepdims=True)),
            np.tanh((ball_px[:, 1:] - box[:, 3:]) / height * 2),
            np.isfinite(pose[:, 0, :1]),
            np.exp(-2 * to_arms),
            ((pose[:, BODY, :2] - middle[:, None]) / height[:, None]).reshape(len(box), -1),
        ]
    )
