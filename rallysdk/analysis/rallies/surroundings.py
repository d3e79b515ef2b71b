"""Where the ball and the players are in the seconds around a contact: what shows whether play went on."""

import numpy as np

from rallysdk.analysis.contacts.features import (
    RATE_HZ,
    Evidence,
    ball_at,
    court_geometry,
    nearer_partner,
    regular_steps,
)
from rallysdk.arrays import Floats, Ints
from rallysdk.geometry.view import CourtView

OFFSETS_S = np.array([-0.7, -0.35, -0.12, 0, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 1.2, 1.5, 1.9, 2.4])
LOST_S = 0.3
"""The ball is lost where it goes unseen for this long."""
STEP_COUNT = 22
COUNT = (len(OFFSETS_S) + 1) * STEP_COUNT + 6


def surroundings(evidence: Evidence, takes: Ints, contacts_s: Floats) -> Floats:
    """(contacts, `COUNT`): the scene at each of `OFFSETS_S`, and where the ball is next lost. Zero stands for unknown.

    `takes` counts the cuts before each frame of the evidence.
    """
    times_s, rows = regular_steps(evidence)
    scenes = np.pad(_scenes(evidence, times_s, rows), ((0, 1), (0, 0)))
    own = np.rint((contacts_s - times_s[0]) * RATE_HZ).astype(int).clip(0, len(times_s) - 1)
    in_view = np.array([view is not None for view in evidence.views.views])
    in_view = in_view[evidence.views.first_frames.searchsorted(evidence.frames[rows], "right") - 1]
    stretches = np.cumsum(np.diff(2 * takes[rows] + in_view, prepend=0) != 0)
    first, last = stretches.searchsorted(stretches[own]), stretches.searchsorted(stretches[own], "right") - 1

    seen = np.flatnonzero(scenes[:, 1])
    lasts_seen = np.append(seen[np.diff(seen, append=np.inf) > LOST_S * RATE_HZ], len(times_s))
    lost = np.minimum(lasts_seen[lasts_seen.searchsorted(own - LOST_S * RATE_HZ / 2)], last)
    steps = np.column_stack([own[:, None] + np.rint(OFFSETS_S * RATE_HZ).astype(int), lost])
    known = (steps >= first[:, None]) & (steps <= np.minimum(last, own + OFFSETS_S[-1] * RATE_HZ)[:, None])
    spans = np.column_stack([own - first, last - own, lost - own]) / (OFFSETS_S[-1] * RATE_HZ)
    cameras = evidence.views.map(evidence.frames[rows[own]], np.zeros((len(own), 2)), 12, court_geometry)[:, 2:5]
    around = scenes[np.where(known, steps, -1)].reshape(len(own), steps.shape[1] * STEP_COUNT)
    return np.hstack([around, 2 * spans.clip(max=1), np.nan_to_num(cameras)], dtype=np.float32)


def _scenes(evidence: Evidence, times_s: Floats, rows: Ints) -> Floats:
    """(times, `STEP_COUNT`). A short gap in the ball's track takes the values from before it."""
    ball, frames = ball_at(times_s, evidence.ball_s, evidence.ball_px), evidence.frames[rows]
    steps = np.arange(len(ball))
    latest = np.maximum.accumulate(np.where(np.isfinite(ball[:, 0]), steps, 0))
    held = np.where(steps - latest <= 2, latest, steps)
    moved = np.diff(ball, axis=0, prepend=np.nan, append=np.nan)
    moved, ball = np.where(np.isfinite(moved[:-1]), moved[:-1], moved[1:])[held], ball[held]
    geometry = evidence.views.map(frames, ball, 12, court_geometry)
    columns = [
        np.ones((len(ball), 1)),
        np.isfinite(ball[:, :1]),
        geometry[:, 5:10],
        geometry[:, 10:].max(1, keepdims=True),
        np.arcsinh(10 * moved / geometry[:, :1]) / 2,
    ]
    for boxes in evidence.boxes[rows].swapaxes(0, 1):
        box = boxes[nearer_partner(ball, boxes)]
        middle = (box[:, :2] + box[:, 2:]) / 2
        offset = (ball - middle) / (box[:, 3:] - box[:, 1:2])
        feet = evidence.views.map(frames, np.column_stack([middle[:, 0], box[:, 3]]), 2, _on_court)
        near = 2 * np.exp(-np.linalg.norm(offset, axis=1, keepdims=True))
        columns += [np.isfinite(box[:, :1]), np.arcsinh(offset), near, feet]
    return np.nan_to_num(np.hstack(columns))


def _on_court(view: CourtView, pixels: Floats) -> Floats:
    return np.asarray(2 * np.tanh(view.camera.to_ground(pixels) / view.sport.court.corners[1, :2] / 2))
