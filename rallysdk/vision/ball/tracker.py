"""Follow each ball in Tight crops, and search again when one is lost or in doubt.

This tracker only decides where the detector runs. Every peak that it sees is kept, and analysis picks the ball in play.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from rallysdk.arrays import Bools, Floats
from rallysdk.vision.backends import Backends
from rallysdk.vision.ball import crops
from rallysdk.vision.ball.crops import SAME_PEAK_PX, Peaks, Triplet
from rallysdk.vision.ball.tracks import (
    JUMP_PX,
    TRUSTED_SCORE,
    Extension,
    Track,
    TrackPoint,
    expected_path,
    extend,
    pixels_of,
    speed_px_s,
)
from rallysdk.vision.detections import BallDetection

KEPT_SCORE = 0.05
KEPT_PEAKS = 5
MAX_TRACKS = 4
"""The slowest makes way for another."""
SLOW_PX_S = 45.0
"""In pixels of a Tight crop."""
MAX_TRACK_AGE_S = 0.25
"""How long a track point predicts where the ball goes."""
CALIBRATE_EVERY_S = {"calibration": 0.0, "fast": 0.5, "smart": 1.0}
SLOW_CALIBRATE_EVERY_S = 0.3
EAGER_S = 0.35
"""A ball that was moving this lately is searched for in every triplet."""
IDLE_AFTER_S = 1.0
PAUSED_AFTER_S = 3.0
"""Longer than a clear stays out of the picture. After this, Search looks only where something moves."""
IDLE_SEARCH_EVERY_S = 0.55
"""Shorter than any serve and its flight."""
GO_BACK_S = 2 * IDLE_SEARCH_EVERY_S
"""Past the search before, which may have come while the server hid the ball."""
BLANK_TRIPLETS = 3
ERRATIC_TRIPLETS = (3, 4)
"""A jump or sharp turn in this many of that many triplets retracts them."""


@dataclass
class TrackerState:
    """All that the tracker carries from one triplet to the next."""

    tracks: list[Track] = field(default_factory=list)
    """The latest points of each ball."""
    still_px: list[list[float]] = field(default_factory=list)
    """Places where something that looks like the ball has been seen to rest."""
    calibrated_s: float = -1e9
    moving_s: float = 0.0
    crowded_s: float = -1e9
    """When several balls last moved at once."""

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        tracks = [[TrackPoint(*point) for point in track] for track in stored.get("tracks", ())]
        return cls(**{**stored, "tracks": tracks})


@dataclass
class TripletResult:
    triplet: Triplet
    recovery: str
    peaks: Peaks
    extensions: list[Extension]
    retracted: bool = False

    @property
    def points(self) -> list[TrackPoint]:
        """Those of all the tracks."""
        return [point for extension in self.extensions for point in extension.points]

    @property
    def erratic(self) -> bool:
        return bool(self.points) and all(extension.erratic for extension in self.extensions if extension.points)

    def detections(self) -> dict[int, list[BallDetection]]:
        """By frame. Peaks of several crops at one place become one."""
        rows: dict[int, list[BallDetection]] = {}
        reach = SAME_PEAK_PX / self.triplet.scale
        for frame, peaks in zip(self.triplet.frames, self.peaks, strict=True):
            followed = pixels_of([point for point in self.points if point.time_s == frame.time_s])
            left, kept = peaks[peaks[:, 2] >= KEPT_SCORE], rows.setdefault(frame.index, [])
            while len(left) and len(kept) < KEPT_PEAKS:
                same = np.linalg.norm(left[:, :2] - left[left[:, 2].argmax(), :2], axis=1) < reach
                x, y, score = np.average(left[same], axis=0, weights=left[same, 2] ** 2).tolist()
                retracted = self.retracted and bool((np.linalg.norm(followed - (x, y), axis=1) < reach).any())
                kept.append(BallDetection(frame.index, x, y, score, retracted))
                left = left[~same]
        return rows


class BallTracker:
    """`mode` is `calibration` (every triplet), `fast` (on a timer) or `smart` (on a timer, and whenever in doubt)."""

    def __init__(self, backends: Backends, mode: str, state: TrackerState) -> None:
        self._backends, self._mode, self.state = backends, mode, state
        self._skipped: list[Triplet] = []
        self._recent: list[TripletResult] = []

    def reset(self, now_s: float) -> None:
        """After a cut, nothing that was seen says anything about what comes, and play may be under way."""
        self.state, self._skipped, self._recent = TrackerState(moving_s=now_s), [], []

    def playing(self, now_s: float) -> bool:
        return now_s - self.state.moving_s <= IDLE_AFTER_S

    def step(self, triplet: Triplet) -> list[TripletResult]:
        """What the triplet shows, after the earlier triplets in which a ball that it shows has now been found."""
        state, now_s = self.state, triplet.frames[0].time_s
        fresh = ([point for point in track if now_s - point.time_s < MAX_TRACK_AGE_S][-4:] for track in state.tracks)
        pasts = state.tracks = [track for track in fresh if track]
        result = None
        if pasts:
            peaks = [
                crops.detect_tight(self._backends, triplet, expected_path(past, triplet.times_s)) for past in pasts
            ]
            result = self._associate(triplet, "tight", peaks, pasts)
        if self._calibration_due(triplet, result):
            result = self._calibrate(triplet, result, pasts)
        if result is None:
            self._skipped.append(triplet)
            return []
        self._update_state(result)
        if self._mode != "smart":
            return [result]
        self._skipped = [missed for missed in self._skipped if now_s - missed.frames[0].time_s < GO_BACK_S]
        self._recent = [recent for recent in self._recent if now_s - recent.triplet.times_s[0] < GO_BACK_S]
        new = [extension.points for extension in result.extensions[1:] if not extension.past]
        earlier = [found for points in new for found in self._trace_back(points)]
        self._recent.append(result)
        self._retract_if_erratic()
        return [*earlier, *(self._backfill(pasts) if state.moving_s == now_s else ()), result]

    def _update_state(self, result: TripletResult) -> None:
        state, now_s, moving = self.state, result.triplet.frames[0].time_s, 0
        state.tracks = [extension.track for extension in result.extensions]
        for points in (extension.points for extension in result.extensions):
            speed = speed_px_s(points) * result.triplet.scale
            moving += speed > SLOW_PX_S
            if len(points) == 3 and speed < SLOW_PX_S / 3:
                state.still_px = [*state.still_px[-15:], pixels_of(points)[-1].tolist()]
        if moving:
            state.moving_s = now_s
        if moving > 1:
            state.crowded_s = now_s

    def _backfill(self, pasts: list[Track]) -> list[TripletResult]:
        """The skipped triplets, for as far back as they show something."""
        found: list[TripletResult] = []
        skipped, self._skipped, blank = self._skipped, [], 0
        while skipped and blank < BLANK_TRIPLETS:
            found.insert(0, self._calibrate(skipped.pop(), None, pasts))
            blank = 0 if found[0].peaks[..., 2].max() > 2 * KEPT_SCORE else blank + 1
        return found

    def _trace_back(self, points: Track) -> Iterator[TripletResult]:
        """Follow a new ball back through the recent triplets, whose crops were on another, and add its peaks."""
        track = points[::-1]
        for result in reversed(self._recent):
            triplet, times_s = result.triplet, result.triplet.times_s[::-1]
            if track[-1].time_s - times_s[0] > MAX_TRACK_AGE_S:
                break
            peaks = crops.detect_tight(self._backends, triplet, expected_path(track, times_s))
            result.peaks = np.concatenate([result.peaks, peaks], axis=1)
            (earlier,), _ = extend([track], times_s, peaks[::-1], triplet.scale)
            if not _apart(pixels_of(earlier.points), pixels_of(result.points), triplet.scale).all():
                break  # it was followed up to here
            result.extensions.append(Extension([], earlier.points[::-1]))
            track = earlier.track
            yield result

    def _calibration_due(self, triplet: Triplet, tight: TripletResult | None) -> bool:
        state, now_s = self.state, triplet.frames[0].time_s
        since_s = now_s - state.calibrated_s
        if since_s >= CALIBRATE_EVERY_S[self._mode]:
            return True
        if self._mode != "smart":
            return False
        if tight is None:  # the longer it has been, the less often
            return since_s >= min(IDLE_SEARCH_EVERY_S, now_s - state.moving_s - EAGER_S)
        # The ball that is left of several may not be the one in play.
        outlasted = len(tight.extensions) == 1 and now_s - state.crowded_s < PAUSED_AFTER_S
        slow = all(speed_px_s(each.points) * triplet.scale < 2 * SLOW_PX_S for each in tight.extensions)
        newly_invisible = any(each.track[-1].time_s < triplet.frames[-1].time_s for each in tight.extensions)
        erratic = any(each.erratic for each in tight.extensions)
        return newly_invisible or erratic or ((slow or outlasted) and since_s >= SLOW_CALIBRATE_EVERY_S)

    def _calibrate(self, triplet: Triplet, tight: TripletResult | None, pasts: list[Track]) -> TripletResult:
        """Search, and then look closely at the best thing that it found and the Tight crops did not."""
        self.state.calibrated_s = max(self.state.calibrated_s, triplet.frames[0].time_s)
        paused = triplet.frames[0].time_s - self.state.moving_s > PAUSED_AFTER_S
        last_px = pixels_of([point for past in pasts for point in past])
        coarse = crops.detect_coarse(self._backends, triplet, last_px, moving_only=paused)
        peaks, recovery = [coarse] if tight is None else [tight.peaks, coarse], "search"
        weights = self._weighted(triplet, coarse)[..., 2]
        if tight is not None:
            new = _apart(coarse[..., :2], tight.peaks[tight.peaks[..., 2] > KEPT_SCORE][:, :2], triplet.scale)
            weights *= new & (weights >= np.minimum(weights.max(1, keepdims=True), TRUSTED_SCORE))
        best = coarse[np.arange(3), weights.argmax(1)]
        best = best[(best[:, 2] > 2 * KEPT_SCORE) & weights.any(1)]
        if len(best):
            anchor = best[best[:, 2].argmax()]
            path = best[np.abs(best[:, :2] - anchor[:2]).max(1) * triplet.scale < 3 * JUMP_PX, :2]
            doubtful = self._mode != "smart" or (TRUSTED_SCORE / 2 < anchor[2] < 0.5)
            recovery = "calibration" if doubtful else "search"
            peaks.insert(0, (crops.detect_by_vote if doubtful else crops.detect_tight)(self._backends, triplet, path))
        return self._associate(triplet, recovery, peaks, pasts)

    def _associate(self, triplet: Triplet, recovery: str, found: list[Peaks], pasts: list[Track]) -> TripletResult:
        """Extend the tracks, or start the first. Another starts only from a ball that moves steadily."""
        peaks = np.concatenate(found, axis=1)
        extensions, left = extend(pasts or [[]], triplet.times_s, self._weighted(triplet, peaks), triplet.scale)
        if (left[..., 2].max(1) >= TRUSTED_SCORE).all():
            (new,), _ = extend([[]], triplet.times_s, left, triplet.scale)
            if not new.erratic and speed_px_s(new.points) * triplet.scale > SLOW_PX_S:
                if len(extensions) == MAX_TRACKS:
                    extensions.remove(min(extensions, key=lambda extension: speed_px_s(extension.points)))
                extensions.append(new)
        return TripletResult(triplet, recovery, peaks, extensions)

    def _weighted(self, triplet: Triplet, peaks: Peaks) -> Peaks:
        """With lower scores where something is known to rest."""
        gaps = np.abs(peaks[:, :, None, :2] - np.reshape(self.state.still_px, (-1, 2))).max(-1)
        weighted = peaks.copy()
        weighted[(gaps * triplet.scale < SAME_PEAK_PX / 2).any(-1), 2] *= 0.3
        return weighted

    def _retract_if_erratic(self) -> None:
        count, among = ERRATIC_TRIPLETS
        latest = [recent for recent in self._recent[-among:] if not recent.retracted]
        if sum(recent.erratic for recent in latest) >= count:
            for recent in latest:
                recent.retracted = True
            self.state.tracks = []


def _apart(pixels: Floats, others: Floats, scale: float) -> Bools:
    """Which of the pixels (..., 2) are at none of the others (n, 2)."""
    return np.asarray((np.linalg.norm(pixels[..., None, :] - others, axis=-1) * scale > SAME_PEAK_PX).all(-1))
