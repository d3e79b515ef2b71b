"""Choose the crops of three frames on which the ball detector runs: coarse, tight, or several that vote."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rallysdk.arrays import Bools, Floats
from rallysdk.geometry.camera import scale_to_720p
from rallysdk.geometry.view import CourtView
from rallysdk.video.frame import Frame, Region, bounding
from rallysdk.vision.backends import Backends, BallDetector
from rallysdk.vision.sampling import REPEAT_GREY_LEVELS, small_grey

TIGHT_PX_PER_M = 58.0
"""Tight crops are scaled so that a metre at the net is this long,"""
TIGHT_SCALE_OF_720P = (0.85, 1.05)
"""within these multiples of the size that the picture would have at 720p."""
MAX_ENLARGEMENT = 1.4
"""Enlarging a small picture further only enlarges its blur."""
SEARCH_SHARE_OF_TIGHT = 0.63
TIGHT_MARGIN_PX = 64
"""Around the expected path, in crop pixels."""
MAX_TIGHT_SIDE_PX = 352
TRIANGLE_RADIUS_PX = 40
SAME_PEAK_PX = 6.0

Peaks = Floats
"""As a `BallDetector` gives them for one crop, but in frame pixels."""


@dataclass(frozen=True)
class Triplet:
    """Three frames, and what is known of the scene in them."""

    frames: Sequence[Frame]
    view: CourtView | None
    boxes: Floats

    @property
    def times_s(self) -> Floats:
        return np.array([frame.time_s for frame in self.frames])

    @property
    def scale(self) -> float:
        """Crop pixels for each frame pixel in a Tight crop."""
        to_720p = scale_to_720p(self.frames[0].size)
        wanted = to_720p if self.view is None else TIGHT_PX_PER_M / self.view.px_per_m
        return min(max(wanted, TIGHT_SCALE_OF_720P[0] * to_720p), TIGHT_SCALE_OF_720P[1] * to_720p, MAX_ENLARGEMENT)


def detect_coarse(backends: Backends, triplet: Triplet, last_px: Floats, *, moving_only: bool = False) -> Peaks:
    """Coarsely, over the court, the players and the last positions (n, 2), and from there to the picture's top.

    `moving_only` narrows that to where something moves, which is quicker but may miss a faint ball.
    """
    region = triplet.frames[0].whole
    if triplet.view is not None:
        court = triplet.view.camera.project(triplet.view.sport.court.landmarks)
        held = np.concatenate([court, triplet.boxes.reshape(-1, 2), last_px])
        left, top, width, height = bounding(held, triplet.frames[0].size, 1.2 * triplet.view.px_per_m)
        region = Region(left, 0, width, top + height)
    if moving_only:
        if not len(moving := _moving_px(triplet, region)):
            return np.zeros((3, 1, 3))
        region = bounding(moving, triplet.frames[0].size, TIGHT_MARGIN_PX / 2 / triplet.scale)
    return np.asarray(_detect(backends.search_ball, triplet, [region], SEARCH_SHARE_OF_TIGHT * triplet.scale)[0])


def detect_tight(backends: Backends, triplet: Triplet, path_px: Floats) -> Peaks:
    """Finely, around the pixels (n, 2) that the ball is expected to pass."""
    region = _around(triplet, path_px, backends.tight_ball.multiple_px)
    return np.asarray(_detect(backends.tight_ball, triplet, [region], triplet.scale)[0])


def detect_by_vote(backends: Backends, triplet: Triplet, path_px: Floats) -> Peaks:
    """Finely, in three overlapping crops. A peak's score is the mean over the crops and the models that vote."""
    angles = np.pi * (0.5 + np.arange(3) * 2 / 3)
    corners = TRIANGLE_RADIUS_PX / triplet.scale * np.column_stack([np.cos(angles), np.sin(angles)])
    regions = [_around(triplet, path_px + corner, backends.tight_ball.multiple_px) for corner in corners]
    voters = [detector for detector in (backends.tight_ball, backends.vote_ball) if detector]
    votes = np.concatenate([_detect(detector, triplet, regions, triplet.scale) for detector in voters])
    peaks = np.concatenate(votes[: len(regions)], axis=1)
    same = (
        np.linalg.norm(peaks[None, :, :, None, :2] - votes[:, :, None, :, :2], axis=-1) < SAME_PEAK_PX / triplet.scale
    )
    scores = (same * votes[:, :, None, :, 2]).max(-1)
    covering = np.array([_covers(region, peaks[..., :2]) for region in regions * len(voters)])
    peaks[..., 2] = (scores * covering).sum(0) / np.maximum(covering.sum(0), 1)
    return peaks


def _covers(region: Region, pixels: Floats) -> Bools:
    left, top, width, height = region
    return np.asarray(((pixels >= (left - 1, top - 1)) & (pixels <= (left + width, top + height))).all(-1))


def _moving_px(triplet: Triplet, region: Region) -> Floats:
    """Two opposite corners of what changes inside the region; none if nothing does."""
    first, last = small_grey(triplet.frames[0]), small_grey(triplet.frames[-1])
    step = triplet.frames[0].size[0] / first.shape[1]
    left, top, width, height = (round(edge / step) for edge in region)
    changed = cv2.absdiff(first, last)[top : top + height, left : left + width] > REPEAT_GREY_LEVELS
    x, y, width, height = cv2.boundingRect(changed.view(np.uint8))
    corners: Floats = step * np.array([(left + x, top + y), (left + x + width, top + y + height)])
    return corners[: 2 * bool(width)]


def _around(triplet: Triplet, path_px: Floats, multiple_px: int) -> Region:
    """A region around the path that lies inside the picture."""
    size, low, high = np.array(triplet.frames[0].size), path_px.min(0), path_px.max(0)
    sides = np.minimum((high - low) * triplet.scale + 2 * TIGHT_MARGIN_PX, MAX_TIGHT_SIDE_PX)
    extent = np.minimum(np.ceil(sides.round(3) / multiple_px) * multiple_px / triplet.scale, size)
    return Region(*np.clip((low + high - extent) / 2, 0, size - extent).tolist(), *extent.tolist())


def _detect(detector: BallDetector, triplet: Triplet, regions: list[Region], scale: float) -> Floats:
    """`Peaks` for each of some regions of one size."""
    step = detector.multiple_px
    width, height = (max(2, round(side * scale / step)) * step for side in regions[0][2:])
    crops = np.array([[frame.crop(region, (width, height)) for frame in triplet.frames] for region in regions])
    peaks = detector.peaks(crops).astype(float)
    for found, region in zip(peaks, regions, strict=True):
        found[..., :2] = region.to_source(found[..., :2], (width, height))
    return peaks
