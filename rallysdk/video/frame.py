"""One decoded frame, which converts only the pixels that a stage asks for."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from rallysdk.arrays import Floats, Picture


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


@dataclass(frozen=True)
class Frame:
    """An upright picture with square pixels, kept as the decoder's 4:2:0 planes."""

    index: int
    time_s: float
    luma: Picture
    chroma: tuple[Picture, Picture]
    to_rgb: Floats
    """The 3 × 4 matrix from (Y, U, V, 1) to RGB."""

    @property
    def size(self) -> tuple[int, int]:
        """(width, height)"""
        return self.luma.shape[1], self.luma.shape[0]

    @property
    def whole(self) -> Region:
        return Region(0, 0, *self.size)

    def rgb(self) -> Picture:
        return self.crop(self.whole, self.size)

    def crop(self, region: Region, size: tuple[int, int]) -> Picture:
        """`region` as RGB of (width, height) `size`. What lies outside the frame is grey."""
        halved = Region(*(edge / 2 for edge in region))
        planes = [resample(self.luma, region, size), *(resample(plane, halved, size) for plane in self.chroma)]
        return cv2.transform(cv2.merge(planes), self.to_rgb)


def resample(picture: Picture, region: Region, size: tuple[int, int]) -> Picture:
    """Scale a region of a picture to (width, height) `size`, averaging first where it shrinks by half or more."""
    left, top, width, height = region
    x, y = max(0, math.floor(left) - 2), max(0, math.floor(top) - 2)
    part = picture[y : max(0, math.ceil(top + height) + 2), x : max(0, math.ceil(left + width) + 2)]
    if not part.size:
        return np.full((size[1], size[0], *picture.shape[2:]), 128, np.uint8)
    left, top = left - x, top - y
    while width >= 2 * size[0] and height >= 2 * size[1] and min(part.shape[:2]) >= 2:
        part = cv2.resize(part, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        left, top, width, height = left / 2, top / 2, width / 2, height / 2
    step_x, step_y = width / size[0], height / size[1]
    inverse = np.array([(step_x, 0, left + step_x / 2 - 0.5), (0, step_y, top + step_y / 2 - 0.5)])
    return cv2.warpAffine(part, inverse, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderValue=(128,) * 3)


def colour_matrix(red_weight: float, blue_weight: float, *, full_range: bool) -> Floats:
    """The `Frame.to_rgb` of a standard with these luma weights."""
    red, blue, green_weight = 2 * (1 - red_weight), 2 * (1 - blue_weight), 1 - red_weight - blue_weight
    mix = np.array(
        [(1, 0, red), (1, -blue * blue_weight / green_weight, -red * red_weight / green_weight), (1, blue, 0)]
    )
    mix *= (1, 1, 1) if full_range else (255 / 219, 255 / 224, 255 / 224)
    return np.column_stack([mix, -mix @ (0 if full_range else 16, 128, 128)]).astype(np.float32)


def bounding(pixels: Floats, size: tuple[int, int], margin_px: float = 0.0) -> Region:
    """The part of a picture that holds pixels (n, 2), NaN aside; at least 32 pixels a side."""
    low = np.clip(np.nanmin(pixels, 0) - margin_px, 0, np.array(size) - 32)
    high = np.clip(np.nanmax(pixels, 0) + margin_px, low + 32, size)
    return Region(*low.tolist(), *(high - low).tolist())
