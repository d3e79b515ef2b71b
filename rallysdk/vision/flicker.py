"""Even out the flicker of lamps, which the ball detector would take for movement.

A sensor is read row by row, so flicker makes bands along the rows of the picture as it is stored.
"""

import itertools
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from rallysdk.arrays import Floats, Picture
from rallysdk.video.frame import Display, Frame

SAMPLED_ROWS = 72
SAMPLE_SIZE = (31, 25)
FLICKER_SHARE = 0.01
"""The lamps flicker if most rows keep getting brighter and darker by this share."""
CYCLE_FRAMES = 12
"""Each row is at its brightest in one of this many frames."""


class FlickerFilter:
    """Scales each row's colours to the brightest that they have lately been, so that white clips alike in every frame.

    Frames in steady light are passed on as they are.
    """

    def __init__(self) -> None:
        self._last: Floats | None = None
        self._changes = np.zeros((CYCLE_FRAMES, SAMPLE_SIZE[1]))
        self._colours = deque[Floats](maxlen=CYCLE_FRAMES)

    def primed(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        """The same frames, once the filter has learnt the light from the first of them."""
        first = list(itertools.islice(frames, 2 * CYCLE_FRAMES))
        for frame in first:
            self.steady(frame)
        return itertools.chain(iter(first), frames)  # the iterator lets go of them when it ends

    def steady(self, frame: Frame) -> Frame:
        if not self._flickers(frame):
            self._colours.clear()
            return frame
        rgb = replace(frame, display=Display(frame.display.stored_size(frame.size))).rgb()
        self._colours.append(colours := _row_levels(rgb))
        gains = cv2.resize(np.max(self._colours, axis=0) / colours, (1, len(rgb))).repeat(rgb.shape[1], axis=1)
        steadied = Frame.from_rgb(frame.index, frame.time_s, cv2.multiply(rgb, gains, dtype=cv2.CV_8U))
        return replace(steadied, display=frame.display, stamp=frame.stamp)

    def _flickers(self, frame: Frame) -> bool:
        """Medians leave out whatever only moves, and a flash or a fade does not go both ways often."""
        levels = np.log(cv2.resize(frame.stored_luma, SAMPLE_SIZE) + np.float32(1))
        changes = np.sort(levels - (levels if self._last is None else self._last))[:, SAMPLE_SIZE[0] // 2]
        self._last, self._changes = levels, np.vstack([self._changes[1:], changes])
        ranked = np.sort(self._changes, axis=0)
        return bool((np.minimum(-ranked[2], ranked[-3]) > FLICKER_SHARE).mean() > 0.5)


def _row_levels(picture: Picture) -> Floats:
    """(`SAMPLED_ROWS`, 1, ...): the mean of some rows, which is never zero."""
    rows = ((np.arange(SAMPLED_ROWS) + 0.5) * len(picture) / SAMPLED_ROWS).astype(int)
    return np.asarray(cv2.reduce(picture[rows], 1, cv2.REDUCE_AVG, dtype=cv2.CV_32F) + 1)
