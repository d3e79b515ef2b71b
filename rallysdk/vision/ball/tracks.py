"""Link the ball detector's peaks into short tracks, and predict where each track leads."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rallysdk.arrays import Floats

TRUSTED_SCORE = 0.35
"""A lower peak is kept, but does not steer."""
PRIOR_SIGMA_PX = 45.0
"""This and the other lengths here are in pixels of a Tight crop."""
JUMP_PX = 70.0
TURN_RAD = math.radians(100)
SAME_BALL_PX = 20.0
"""A blurred ball gives peaks this far apart."""


class TrackPoint(NamedTuple):
    """A trusted peak, in frame pixels."""

    time_s: float
    x: float
    y: float


Track = list[TrackPoint]


@dataclass
class Extension:
    """The points that a track gains in one triplet."""

    past: Track
    points: Track = field(default_factory=list)
    erratic: bool = False
    """Whether they jump, or turn sharply."""

    @property
    def track(self) -> Track:
        return self.past + self.points

    def miss_px(self, time_s: float, pixels: Floats) -> Floats:
        """How far pixels (n, 2) are from where the track leads; zero if it has not begun."""
        if not self.track:
            return np.zeros(len(pixels))
        return np.asarray(np.linalg.norm(pixels - extrapolate(self.track, np.array([time_s])), axis=1))


def extend(pasts: list[Track], times_s: Floats, peaks: Floats, scale: float) -> tuple[list[Extension], Floats]:
    """Give each track a peak in each frame, favouring one near where it leads. No two tracks share a ball.

    `peaks` is (frames, k, [x, y, score]). They are also returned, with a score of zero for those that were taken.
    """
    extensions, left = [Extension(past) for past in pasts], peaks.copy()
    for time_s, found in zip(times_s.tolist(), left, strict=True):
        misses_px = scale * np.array([extension.miss_px(time_s, found[:, :2]) for extension in extensions])
        priors = 1 + 0.6 * np.exp(-0.5 * (misses_px / PRIOR_SIGMA_PX) ** 2)
        for _ in extensions:
            row, best = divmod(int((priors * found[:, 2]).argmax()), len(found))
            if priors[row, best] * found[best, 2] and found[best, 2] >= TRUSTED_SCORE:
                extension = extensions[row]
                extension.points.append(TrackPoint(time_s, *found[best, :2].tolist()))
                turn_rad = _turn_rad(pixels_of(extension.track[-3:]) * scale)
                extension.erratic |= bool(misses_px[row, best] > JUMP_PX) or turn_rad > TURN_RAD
                found[np.linalg.norm(found[:, :2] - found[best, :2], axis=1) * scale < SAME_BALL_PX, 2] = 0
            priors[row] = 0
    return extensions, left


def pixels_of(track: Track) -> Floats:
    return np.reshape([(point.x, point.y) for point in track], (-1, 2))


def expected_path(track: Track, times_s: Floats) -> Floats:
    """The pixels from the track's last point on."""
    return np.vstack([pixels_of(track)[-1], extrapolate(track, times_s)])


def extrapolate(track: Track, times_s: Floats) -> Floats:
    """Along the parabola through the last three, or the line through the last two after a sharp change.

    The track may run backwards in time.
    """
    t, p = np.array([point.time_s for point in track[-3:]]), pixels_of(track[-3:])
    ahead_s = (times_s - t[-1])[:, None]
    if len(t) == 1 or len(set(t)) < len(t):
        return np.asarray(p[-1] + 0 * ahead_s)
    velocities = np.diff(p, axis=0) / np.diff(t)[:, None]
    change = velocities[-1] - velocities[0]
    smooth = math.hypot(*change) < 0.3 * math.hypot(*velocities[-1])
    bend = change / (t[-1] - t[0]) * (ahead_s + t[-1] - t[-2]) if smooth else 0
    return np.asarray(p[-1] + (velocities[-1] + bend) * ahead_s)


def speed_px_s(track: Track) -> float:
    """That of the slowest step, in frame pixels."""
    if len(track) < 2:
        return 0.0
    steps_px = np.linalg.norm(np.diff(pixels_of(track), axis=0), axis=1)
    return float((steps_px / np.diff([point.time_s for point in track])).min())


def _turn_rad(points_px: Floats) -> float:
    """The change of direction at the middle of three points; none if the steps are too short to have one."""
    steps = [complex(*step) for step in np.diff(points_px, axis=0)]
    return abs(float(np.angle(steps[1] / steps[0]))) if len(steps) == 2 and min(map(abs, steps)) > 4 else 0.0
