"""A simulated rally as the vision stages would report it, with their noise and their dropouts.

It has no poses: a model that learns from these stiff figures' joints does worse on real players.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from rallysdk.analysis.contacts.features import Evidence
from rallysdk.analysis.tracking.views import Views
from rallysdk.arrays import Bools, Floats
from rallysdk.geometry.camera import scale_to_720p
from rallysdk.geometry.view import CourtView
from rallysdk.simulate.athletes import RACKET, Athlete, body_boxes
from rallysdk.simulate.rally import SimulatedRally

KEYFRAME_EVERY = 6


def observe(
    rally: SimulatedRally, players: list[Athlete], view: CourtView, fps: float, rng: np.random.Generator
) -> Evidence:
    times_s = np.arange(rng.uniform(0, 1 / fps), rally.duration_s, 1 / fps)
    camera, ball_m = view.camera, rally.ball_m(times_s)
    pixels = camera.project(ball_m)
    seen = camera.shows(pixels) & ~dropouts(len(times_s), rng)
    boxes, poses = np.full((len(times_s), 2, 2, 4), np.nan), np.full((len(times_s), 2, 2, RACKET, 3), np.nan)
    for number, player in enumerate(players):
        joints = player.joints_m(times_s)
        box = body_boxes(joints, camera)
        across = (pixels - box[:, :2]) / (box[:, 2:] - box[:, :2])
        behind = (np.abs(across - 0.5) < (0.25, 0.45)).all(1) & (ball_m[:, 1] > joints[:, 0, 1])
        seen &= ~behind
        boxes[:, int(player.side == "near"), number % 2] = _detected(box, rng)
    for contact in rally.contacts:  # a racket or the net hides the ball, and a smash blurs it
        if rng.random() < (0.2 if contact.kind == "bounce" else 0.5):
            before_s, after_s = rng.exponential(0.045, 2)
            seen &= (times_s < contact.time_s - before_s) | (times_s > contact.time_s + after_s)
    speed_m_s = np.linalg.norm(np.gradient(ball_m, times_s, axis=0), axis=1)
    seen &= gaussian_filter1d(speed_m_s, rng.uniform(0.3, 3)) >= rng.uniform(-0.8, 1.2)
    if rng.random() < 0.3:
        seen &= times_s > rally.contacts[0].time_s - rng.uniform(-0.1, 0.4)
    if rng.random() < 0.3:
        seen &= times_s < rally.contacts[-1].time_s + rng.uniform(0, 0.1)
    if rng.random() < 0.4:  # while the ball is unseen, a shoe or a hand may be followed instead
        start, box = rng.integers(len(seen)), boxes[:, rng.integers(2), 0]
        stray = ~seen & (np.abs(np.arange(len(seen)) - start) < rng.integers(4, 25)) & np.isfinite(box[:, 0])
        spot = rng.random(2) + gaussian_filter1d(rng.normal(0, 0.5, pixels.shape), 3, axis=0)
        pixels[stray], seen = (box[:, :2] + spot * (box[:, 2:] - box[:, :2]))[stray], seen | stray
    drop_people(boxes, poses, rng)
    pixels = jitter(pixels, 1 / scale_to_720p((camera.width_px, camera.height_px)), rng)
    frames = np.arange(len(times_s))
    return Evidence(frames, times_s, followed(seen), times_s[seen], pixels[seen], boxes, poses, Views.fixed(view))


def lose_ball(evidence: Evidence, rally: SimulatedRally, rng: np.random.Generator) -> Evidence:
    """As the real tracker does: at times in a fast shot, and mostly within a second of the last ball's landing."""
    times_s, lost = evidence.ball_s, np.zeros(len(evidence.ball_s), bool)
    for hit in rally.hits:
        speed_m_s = np.linalg.norm(np.diff(rally.ball_m(hit.time_s + np.array([0, 0.05])), axis=0)) / 0.05
        if rng.random() < (0.15 if speed_m_s > 35 else 0.03):
            start_s = hit.time_s + rng.exponential(0.12)
            lost |= (times_s > start_s) & (times_s < start_s + rng.exponential(0.4))
    last_s = rally.hits[-1].time_s
    landed_s = next((contact.time_s for contact in rally.contacts if contact.time_s > last_s), last_s)
    lost |= times_s > landed_s + rng.gamma(2, 0.6)
    return replace(evidence, ball_s=times_s[~lost], ball_px=evidence.ball_px[~lost])


def dropouts(count: int, rng: np.random.Generator) -> Bools:
    """Frames in which the ball is missed: mostly one or two, now and then many."""
    missed = np.zeros(count, bool)
    for start in np.flatnonzero(rng.random(count) < rng.uniform(0, 0.05)):
        missed[start : start + rng.geometric(0.6 if rng.random() < 0.85 else 0.12)] = True
    return missed


def jitter(pixels: Floats, unit_px: float, rng: np.random.Generator) -> Floats:
    """Noise, a slip along the ball's streak, and now and then a few false points."""
    streak = np.nan_to_num(np.gradient(pixels, axis=0)) * rng.normal(0, rng.uniform(0, 0.08), (len(pixels), 1))
    noisy = pixels + streak + rng.normal(0, rng.uniform(0.2, 1.3) * unit_px, pixels.shape)
    for start in np.flatnonzero(rng.random(len(pixels)) < 0.004):
        noisy[start : start + rng.integers(1, 4)] += rng.normal(0, 20 * unit_px, 2)
    return np.asarray(noisy)


def followed(seen: Bools) -> Floats:
    """1 in each block of three frames that a Tight crop would have been enough for."""
    ends = np.arange(len(seen)) // 3 * 3 + 2
    return np.asarray(
        (seen[ends.clip(max=len(seen) - 1)] & seen[(ends - 3).clip(min=0)] & (ends % 30 > 2)).astype(float)
    )


def drop_people(boxes: Floats, poses: Floats, rng: np.random.Generator) -> None:
    """Lose poses, or whole players, for a while or throughout, in place."""
    for end in (0, 1):
        start = rng.integers(len(boxes))
        if rng.random() < 0.3:
            boxes[slice(None) if rng.random() < 0.5 else slice(start, start + 40), end] = np.nan
    poses[np.isnan(boxes[..., 0]) | (rng.random() < 0.35)] = np.nan


def _detected(boxes: Floats, rng: np.random.Generator) -> Floats:
    """As measured on keyframes and interpolated, of someone who crouches, lunges and jumps more than the figures do."""
    frames, heights = np.arange(len(boxes)), boxes[:, 3:] - boxes[:, 1:2]
    sway, crouch, jump = gaussian_filter1d(rng.normal(0, 3.5, (3, len(boxes))), 5)
    lift = 0.15 * np.maximum(jump - 1, 0)
    moves = np.column_stack([0.1 * sway, 0.12 * np.maximum(crouch + 0.5, -0.7) - lift, 0.1 * sway, -lift])
    measured = boxes + heights * (moves + rng.normal(0, rng.uniform(0.01, 0.04), boxes.shape))
    keys = frames[rng.integers(KEYFRAME_EVERY) :: KEYFRAME_EVERY]
    return np.column_stack([np.interp(frames, keys, edge[keys]) for edge in measured.T])
