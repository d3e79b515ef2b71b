"""From a video's own colours to those of an ordinary screen: BT.709, in standard dynamic range."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from rallysdk.arrays import Floats, Picture

# Standards go by their numbers in ITU-T H.273, which are FFmpeg's.
BT709, BT2020, PQ, HLG = 1, 9, 16, 18
LUMA_WEIGHTS = {BT709: (0.2126, 0.0722), BT2020: (0.2627, 0.0593)}
BT601_WEIGHTS = (0.299, 0.114)
BT2020_TO_BT709 = np.array([(1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187)])
GAMMA = 2.4
WHITE_NITS = 203
"""How bright white paint is in HDR (BT.2408)."""
KNEE = 0.6
"""Light above this share of white is compressed, so that highlights keep their shape."""
_LEVELS = np.linspace(0, 1, 256)
_FROM_ROOT = np.round(255 * _LEVELS ** (2 / GAMMA)).astype(np.uint8)


@cache
def colour_matrix(red_weight: float, blue_weight: float, *, full_range: bool) -> Floats:
    """The 3 × 4 matrix from 8-bit (Y, U, V, 1) to RGB, in a standard with these luma weights."""
    red, blue, green_weight = 2 * (1 - red_weight), 2 * (1 - blue_weight), 1 - red_weight - blue_weight
    mix = np.array(
        [(1, 0, red), (1, -blue * blue_weight / green_weight, -red * red_weight / green_weight), (1, blue, 0)]
    )
    mix *= (1, 1, 1) if full_range else (255 / 219, 255 / 224, 255 / 224)
    return np.column_stack([mix, -mix @ (0 if full_range else 16, 128, 128)]).astype(np.float32)


@dataclass(frozen=True)
class ToneMap:
    """For HDR and wide-gamut video."""

    light: Floats
    """For each of the 256 levels, linear light from 0 to 1."""
    gamut: Floats
    greys: Picture
    """For each level of luma, the one that it becomes."""

    def rgb(self, picture: Picture) -> Picture:
        linear = cv2.transform(cv2.LUT(picture, self.light), self.gamut)
        np.maximum(linear, 0, out=linear)
        return cv2.LUT(cv2.convertScaleAbs(cv2.sqrt(linear, linear), alpha=255), _FROM_ROOT)


@cache
def tone_map(transfer: int, primaries: int, *, full_range: bool) -> ToneMap | None:
    """None for video that needs none."""
    if transfer in (PQ, HLG):
        light = (_pq_nits if transfer == PQ else _hlg_nits)(_LEVELS) / WHITE_NITS
        light = np.where(light < KNEE, light, KNEE + (1 - KNEE) * np.tanh((light - KNEE) / (1 - KNEE)))
    elif primaries == BT2020:
        light = _LEVELS**GAMMA
    else:
        return None
    black, span = (0, 255) if full_range else (16, 219)
    greys = black + span * np.interp(np.arange(256), black + span * _LEVELS, light ** (1 / GAMMA))
    gamut = np.eye(3) if primaries == BT709 else BT2020_TO_BT709
    return ToneMap(light.astype(np.float32), gamut, greys.round().astype(np.uint8))


def _pq_nits(signal: Floats) -> Floats:
    """The EOTF of BT.2100, table 4."""
    root = signal ** (1 / 78.84375)
    return np.asarray(10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610))


def _hlg_nits(signal: Floats) -> Floats:
    """That of table 5 on a 1,000-nit screen, with its gamma applied to each channel."""
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return np.asarray(1000 * scene**1.2)
