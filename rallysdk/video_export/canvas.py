"""Smooth lines, dots and labels on a picture. Widths and sizes are in pixels of a 720p one."""

from dataclasses import dataclass

import cv2
import numpy as np

from rallysdk.arrays import Floats, Picture
from rallysdk.typesetting import text_mask

Colour = tuple[int, int, int]
WHITE, PANEL = (255, 255, 255), (20, 24, 31)
_FINE = 4
"""OpenCV takes whole numbers, of which this many bits are the fraction."""


@dataclass(frozen=True)
class Canvas:
    picture: Picture
    unit_px: float

    def lines(self, paths: Floats, colour: Colour, width: float = 1) -> None:
        """`paths` is (paths, points, 2) pixels, which NaN breaks."""
        steps = np.stack([paths[:, :-1], paths[:, 1:]], 2).reshape(-1, 2, 2)
        steps = _fine(steps[np.isfinite(steps).all((1, 2))])
        cv2.polylines(self.picture, list(steps), False, colour, self._thickness(width), cv2.LINE_AA, _FINE)

    def circle(self, pixel: Floats, radius: float, colour: Colour, width: float | None = None) -> None:
        """Filled, without a `width`."""
        if np.isfinite(pixel).all():
            thickness = cv2.FILLED if width is None else self._thickness(width)
            size = round(radius * self.unit_px * 2**_FINE)
            cv2.circle(self.picture, _fine(pixel).tolist(), size, colour, thickness, cv2.LINE_AA, _FINE)

    def panel(self, left: float, top: float, width: float, height: float) -> None:
        self._blend(left, top, np.full((round(height), round(width)), 190, np.uint8), PANEL)

    def label(self, text: str, pixel: Floats, colour: Colour = WHITE, size: float = 13, *, align: float = 0.5) -> float:
        """On a panel whose top is at `pixel`, with the share `align` of it to the left. Gives its width."""
        if not np.isfinite(pixel).all():
            return 0
        mask = text_mask(text, max(9, size * self.unit_px))
        height, width = len(mask), mask.shape[1] + 2 * (margin := len(mask) // 4)
        left, top = round(pixel[0] - align * width), round(pixel[1])
        self.panel(left, top, width, height)
        self._blend(left + margin, top, mask, colour)
        return int(width)

    def _blend(self, left: float, top: float, mask: Picture, colour: Colour) -> None:
        x, y = round(left), round(top)
        mask = mask[max(0, -y) :, max(0, -x) :]
        part = self.picture[max(0, y) :, max(0, x) :][: mask.shape[0], : mask.shape[1]]
        cover = mask[: part.shape[0], : part.shape[1], None] / np.float32(255)
        part[:] = part + cover * (np.array(colour, np.float32) - part)

    def _thickness(self, width: float) -> int:
        return max(1, int(width * self.unit_px))


def _fine(pixels: Floats) -> Picture:
    return np.asarray(np.round(np.clip(pixels, -1e4, 1e4) * 2**_FINE), np.int32)
