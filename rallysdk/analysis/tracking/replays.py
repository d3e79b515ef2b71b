"""Find the slow-motion replays in an edited video, so that their play is not counted twice.

A take is a replay if its ball floats, unlike that of the live take before it, or if it retraces that take more slowly.
A video that is slow throughout has no replay, and neither has one that repeats itself at full speed.
"""

import itertools

import numpy as np
import polars as pl

from rallysdk.analysis.tracking.ball_track import Sightings
from rallysdk.analysis.tracking.views import Views
from rallysdk.geometry.camera import scale_to_720p
from rallysdk.geometry.flight import GRAVITY_M_S2
from rallysdk.timeline.spans import Span

MAX_REPLAY_S = 30.0
WINDOW_S, WINDOW_SIGHTINGS = (0.4, 0.9), 6
"""Acceleration is measured over the shorter time, or up to the longer if it takes that for this many sightings."""
MAX_WINDOWS, MIN_WINDOWS = 500, 4
MIN_SPEED_M_S = 0.8
FLOATING_SHARES = 0.6, 0.45
"""Of gravity, and of the live ball's acceleration. Half speed leaves a quarter of either."""
RATES = np.arange(0.2, 0.85, 0.01)
"""The speeds of a replay at which a track is compared with the live one."""
COMPARED_S, COMPARED_SIGHTINGS = 6.0, 16
RETRACED_PX = 10.0
"""At 720p."""


def find_replays(sightings: Sightings, clock: pl.DataFrame, views: Views, size: tuple[int, int]) -> list[Span]:
    """`clock` is `OBSERVED_FRAMES`."""
    replays, live, live_m_s2 = [], Sightings(), 0.0
    for span in _takes(clock, views):
        take = sightings.between(*span)
        if np.isnan(take_m_s2 := median_acceleration_m_s2(take, views)):
            continue
        floats = take_m_s2 < np.min(np.multiply(FLOATING_SHARES, (GRAVITY_M_S2, live_m_s2)))
        slower = take_m_s2 < RATES[-1] ** 2 * live_m_s2 and span.end_s - span.start_s < MAX_REPLAY_S
        if slower and (floats or _miss_px(take, live) * scale_to_720p(size) < RETRACED_PX):
            replays.append(span)
        else:
            live, live_m_s2 = take, take_m_s2
    return replays


def median_acceleration_m_s2(sightings: Sightings, views: Views) -> float:
    """The median acceleration of the moving ball in the picture, at the net's scale; NaN if it was hardly seen."""
    count, accelerations = len(sightings.times_s), []
    for first in range(0, count - WINDOW_SIGHTINGS, max(WINDOW_SIGHTINGS, count // MAX_WINDOWS)):
        end = sightings.times_s.searchsorted(sightings.times_s[first] + WINDOW_S[0])
        rows, view = slice(first, max(end, first + WINDOW_SIGHTINGS)), views.at(int(sightings.frames[first]))
        times_s = sightings.times_s[rows]
        if view and WINDOW_S[0] / 2 < np.ptp(times_s) < WINDOW_S[1]:
            terms = np.polyfit(times_s - times_s.mean(), sightings.pixels[rows] / view.px_per_m, 2)
            half_acceleration, speed, _ = np.linalg.norm(terms, axis=1)
            if speed > MIN_SPEED_M_S:
                accelerations.append(2 * half_acceleration)
    return float(np.median(accelerations)) if len(accelerations) >= MIN_WINDOWS else np.nan


def _takes(clock: pl.DataFrame, views: Views) -> list[Span]:
    """A dissolve is no cut, but the court is lost in it."""
    lost = [frame for frame, view in zip(views.first_frames.tolist(), views.views, strict=True) if view is None]
    time_s = pl.col("time_s")
    starts_s = clock.select(((time_s + time_s.shift()) / 2).filter(pl.col("cut") | pl.col("frame").is_in(lost)))
    bounds_s = [clock["time_s"][0], *starts_s["time_s"].drop_nulls(), clock["time_s"][-1] + 0.1]
    return [Span(*pair) for pair in itertools.pairwise(bounds_s)]


def _miss_px(take: Sightings, live: Sightings) -> float:
    """How near most of the take's start lies to the live track, at the speed and the moment that fit best."""
    count = take.times_s.searchsorted(take.times_s[0] + COMPARED_S)
    rows = np.linspace(0, count - 1, COMPARED_SIGHTINGS).astype(int)
    starts_s = live.between(live.times_s[-1] - MAX_REPLAY_S, np.inf).times_s
    times_s = starts_s[:, None, None] + RATES[:, None] * (take.times_s[rows] - take.times_s[0])
    misses_px = np.abs(np.interp(times_s, live.times_s, live.pixels @ (1, 1j)) - take.pixels[rows] @ (1, 1j))
    return float(np.sort(misses_px)[..., 3 * COMPARED_SIGHTINGS // 4].min())
