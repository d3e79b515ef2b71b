"""Choose which frames to process, and gather them into short groups."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from rallysdk.arrays import Picture
from rallysdk.video.frame import Frame
from rallysdk.vision.detections import DecodedFrame
from rallysdk.vision.flicker import FlickerFilter

GROUP_FRAMES = 6
MAX_GROUP_S = 0.27
MIN_STEP_S = 0.0255
"""Faster video is thinned to the 25 to 39 frames a second that the ball network knows."""
MAX_STEP_S = 0.2
"""Even a picture that does not change is processed this often."""
REPEAT_GREY_LEVELS = 14
"""No pixel of a repeated picture differs by more than this, compression included."""
CUT_GREY_LEVELS = 22
"""The mean change of a tiny picture at a cut to another camera. A quick pan stays under it."""
JUMP_CUT_SHARE = 0.004
JUMP_CUT_RISE = 4.0
"""At a cut within one view, at least that share of the picture changes, and this many times more than lately."""


@dataclass
class FrameGroup:
    """About a fifth of a second of one camera shot."""

    frames: list[Frame] = field(default_factory=list)
    """Those to process."""
    decoded: list[DecodedFrame] = field(default_factory=list)
    """All of them, with those that are skipped."""
    tiny: Picture = field(default_factory=lambda: np.empty(0, np.uint8))
    """The last one to process, so small that only the scene shows."""

    @property
    def after_cut(self) -> bool:
        return self.decoded[0].cut

    @property
    def keyframe(self) -> Frame:
        return self.frames[len(self.frames) // 2]


def groups(frames: Iterable[Frame], after_cut: bool = False) -> Iterator[FrameGroup]:
    group, last, last_s = FrameGroup(), None, float("-inf")
    changes, flicker = deque([1.0], maxlen=4), FlickerFilter()
    for decoded in flicker.primed(iter(frames)):
        row = DecodedFrame(decoded.index, decoded.time_s, cut=after_cut and last is None)
        if decoded.time_s - last_s >= MIN_STEP_S:
            frame = flicker.steady(decoded)
            small = small_grey(frame)
            tiny = cv2.resize(cv2.resize(small, (256, 144)), (128, 72), interpolation=cv2.INTER_AREA)
            if last is not None:
                unchanged = cv2.norm(small, last[0], cv2.NORM_INF) <= REPEAT_GREY_LEVELS
                row.repeat = unchanged and frame.time_s - last_s < MAX_STEP_S
                difference = cv2.absdiff(tiny, last[1])
                changed = np.count_nonzero(difference > 20) / tiny.size
                jump = changed > JUMP_CUT_SHARE + JUMP_CUT_RISE * max(changes)
                row.cut = not unchanged and bool(jump or difference.mean() > CUT_GREY_LEVELS)
                if not unchanged:
                    changes.append(changed)
            if not row.repeat:
                stale = bool(group.frames) and frame.time_s - group.frames[0].time_s > MAX_GROUP_S
                if (row.cut and group.frames) or stale or len(group.frames) == GROUP_FRAMES:
                    yield group
                    group = FrameGroup()
                group.frames.append(frame)
                group.tiny = tiny
                last, last_s = (small, tiny), frame.time_s
        group.decoded.append(row)
    if group.frames:
        yield group


def small_grey(frame: Frame) -> Picture:
    """A copy in which a ball still shows."""
    (width, height), step = frame.size, max(1, round(max(frame.size) / 640))
    return frame.grey((width // step, height // step))
