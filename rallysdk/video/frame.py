"""One decoded frame, which converts only the pixels that a stage asks for."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np

from rallysdk.arrays import Floats, Picture
from rallysdk.video.colour import BT601_WEIGHTS, ToneMap, colour_matrix


class Region(NamedTuple):
    """A rectangle by its outer edges: the whole of a picture is (0, 0, width, height)."""

    left: float
    top: float
    width: float
    height: float

    def to_source(self, pixels: Floats, size: tuple[int, int]) -> Floats:
        """Turn pixels (..., 2) of this region's crop, of (width, height) `size`, into the frame's."""
        step = np.array([self.width / size[0], self.height / size[1]])
        return np.asarray((pixels + 0.5) * step + (self.left - 0.5, self.top - 0.5))

    def scaled(self, across: float, down: float) -> "Region":
        return Region(self.left * across, self.top * down, self.width * across, self.height * down)


class Display(NamedTuple):
    """How a player shows a stored picture: transposed, then flipped, then stretched to (width, height) `size`."""

    size: tuple[int, int]
    transposed: bool = False
    flipped_x: bool = False
    flipped_y: bool = False

    def turned(self, quarter_turns: int) -> "Display":
        """With the shown picture turned clockwise."""
        once = Display(self.size[::-1], not self.transposed, not self.flipped_y, self.flipped_x)
        return once.turned(quarter_turns - 1) if quarter_turns % 4 else self

    def stored_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.transposed else size

    def stored_region(self, region: Region, stored: Picture) -> Region:
        left, top, width, height = region
        left = self.size[0] - left - width if self.flipped_x else left
        top = self.size[1] - top - height if self.flipped_y else top
        region = Region(top, left, height, width) if self.transposed else Region(left, top, width, height)
        across, down = self.stored_size(self.size)
        return region.scaled(stored.shape[1] / across, stored.shape[0] / down)

    def upright(self, picture: Picture) -> Picture:
        picture = cv2.transpose(picture) if self.transposed else picture
        if self.flipped_x or self.flipped_y:
            return cv2.flip(picture, -1 if self.flipped_x and self.flipped_y else int(self.flipped_x))
        return picture


class Stamp(NamedTuple):
    """Where a frame is in its file, by the file's own timestamps."""

    path: Path
    restarts: int
    """How often they have gone back before it."""
    seconds: float


@dataclass(frozen=True)
class Frame:
    """An upright picture with square pixels, in 8-bit BT.709 colours. It is kept as the decoder's planes, whatever
    their turn, depth and range, so a frame that nobody looks at costs nothing.
    """

    index: int
    time_s: float
    stored_luma: Picture
    stored_chroma: tuple[Picture, Picture]
    to_rgb: Floats
    """From `colour_matrix`."""
    display: Display
    bits: int = 8
    tone: ToneMap | None = None
    stamp: Stamp | None = None

    @classmethod
    def from_rgb(cls, index: int, time_s: float, rgb: Picture) -> Self:
        """From a copy of an upright uint8 picture (height, width, 3)."""
        luma, red, blue = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))
        to_rgb = colour_matrix(*BT601_WEIGHTS, full_range=True)
        return cls(index, time_s, luma, (blue, red), to_rgb, Display((rgb.shape[1], rgb.shape[0])))

    @property
    def size(self) -> tuple[int, int]:
        """(width, height)"""
        return self.display.size

    @property
    def whole(self) -> Region:
        return Region(0, 0, *self.size)

    @cached_property
    def luma(self) -> Picture:
        """The whole picture in grey."""
        return self.grey(self.size)

    @property
    def chroma(self) -> list[Picture]:
        """U and V at half the size, not tone-mapped."""
        size = (self.size[0] + 1) // 2, (self.size[1] + 1) // 2
        return [self._shown(plane, size) for plane in self.stored_chroma]

    def turned(self, quarter_turns: int) -> Self:
        """Clockwise."""
        return replace(self, display=self.display.turned(quarter_turns))

    def grey(self, size: tuple[int, int]) -> Picture:
        """A quick `luma` of another size: sampled, not averaged."""
        picture = self._shown(self.stored_luma, size)
        return cv2.LUT(picture, self.tone.greys) if self.tone else picture

    def rgb(self) -> Picture:
        return self.crop(self.whole, self.size)

    def crop(self, region: Region, size: tuple[int, int]) -> Picture:
        """`region` as RGB of (width, height) `size`. What lies outside the frame is grey."""
        display, luma, grey = self.display, self.stored_luma, 1 << self.bits - 1
        region, size = display.stored_region(region, luma), display.stored_size(size)
        down, across = (
            1 / round(full / part) for full, part in zip(luma.shape, self.stored_chroma[0].shape, strict=True)
        )
        planes = [resample(plane, region.scaled(across, down), size, grey) for plane in self.stored_chroma]
        planes = [display.upright(plane) for plane in (resample(luma, region, size, grey), *planes)]
        picture = self._in_8_bits(cv2.transform(cv2.merge(planes), self.to_rgb * (1, 1, 1, grey / 128)))
        return self.tone.rgb(picture) if self.tone else picture

    def _shown(self, plane: Picture, size: tuple[int, int]) -> Picture:
        size = self.display.stored_size(size)
        return self.display.upright(self._in_8_bits(plane if plane.shape[::-1] == size else cv2.resize(plane, size)))

    def _in_8_bits(self, plane: Picture) -> Picture:
        return plane if self.bits == 8 else cv2.convertScaleAbs(plane, alpha=2.0 ** (8 - self.bits))


def resample(picture: Picture, region: Region, size: tuple[int, int], outside: int = 128) -> Picture:
    """Scale a region of a picture to (width, height) `size`, averaging first where it shrinks by half or more."""
    left, top, width, height = region
    x, y = max(0, math.floor(left) - 2), max(0, math.floor(top) - 2)
    part = picture[y : max(0, math.ceil(top + height) + 2), x : max(0, math.ceil(left + width) + 2)]
    if not part.size:
        return np.full((size[1], size[0], *picture.shape[2:]), outside, picture.dtype)
    left, top = left - x, top - y
    while width >= 2 * size[0] and height >= 2 * size[1] and min(part.shape[:2]) >= 2:
        part = cv2.resize(part, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        left, top, width, height = left / 2, top / 2, width / 2, height / 2
    if (left, top, height, width) == (0, 0, *part.shape[:2]):
        return cv2.resize(part, size)
    step_x, step_y = width / size[0], height / size[1]
    inverse = np.array([(step_x, 0, left + step_x / 2 - 0.5), (0, step_y, top + step_y / 2 - 0.5)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(part, inverse, size, flags=flags, borderValue=(outside,) * 3)


def bounding(pixels: Floats, size: tuple[int, int], margin_px: float = 0.0) -> Region:
    """The part of a picture that holds pixels (n, 2), NaN aside; at least 32 pixels a side."""
    low = np.clip(np.nanmin(pixels, 0) - margin_px, 0, np.array(size) - 32)
    high = np.clip(np.nanmax(pixels, 0) + margin_px, low + 32, size)
    return Region(*low.tolist(), *(high - low).tolist())
