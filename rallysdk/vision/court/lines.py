"""Measure where the paint is, near where a camera says that it should be."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from rallysdk.arrays import Bools, Floats, Picture
from rallysdk.geometry.camera import Camera, scale_to_720p
from rallysdk.sports import Court

PROBES_A_LINE = 28
MIN_CONTRAST = 5.0
"""In grey levels, of paint over the floor on both sides."""
TAPE_WIDTH_M = 0.06


@dataclass(frozen=True)
class Probes:
    """Points on the court's lines and net tape that are inside the picture, each with the paint found beside it."""

    points_m: Floats
    normals: Floats
    """Unit vectors across the line, in the picture."""
    expected_px: Floats
    offsets_px: Floats
    """From the expected pixel to the paint's middle, along the normal; NaN where there is no paint."""
    units_px: Floats
    """The line's half width, or the sharpness of the picture if that is more."""

    @property
    def on_ground(self) -> Bools:
        return np.asarray(self.points_m[:, 2] == 0)

    @property
    def agreeing(self) -> Bools:
        return np.asarray(self.on_ground & (np.abs(self.offsets_px) < 1.5 * self.units_px))

    @property
    def support(self) -> float:
        """The share of the lines in view that lies on paint."""
        return float(self.agreeing.sum() / max(int(self.on_ground.sum()), 2 * PROBES_A_LINE))

    @property
    def error_px(self) -> float:
        return float(np.sqrt(np.square(self.offsets_px[self.agreeing]).sum() / max(1, int(self.agreeing.sum()))))


def pixel_unit(size: tuple[int, int]) -> float:
    """One pixel of a 720p picture, in pixels of this one; smaller pictures are blurred by their own pixels."""
    return max(0.8, 1 / scale_to_720p(size))


def probe_lines(luma: Picture, camera: Camera, court: Court, *, reach: int, dark: bool = False) -> Probes:
    """Look up to `reach` units to either side of each line, for paint lighter (or darker) than the floor."""
    points, steps, spans = _probe_points(court)
    pixels, ahead, beside = camera.project(np.stack([points, points + steps, points + spans]))
    tangents = (ahead - pixels) / np.linalg.norm(ahead - pixels, axis=1, keepdims=True)
    normals = tangents[:, ::-1] * (-1, 1)
    units = np.maximum(np.abs(((beside - pixels) * normals).sum(1)) / 2, pixel_unit(luma.shape[::-1]))
    usable = camera.shows(pixels) & ~_behind_tape(points, pixels, tangents, units)
    points, pixels, tangents, normals, units = (values[usable] for values in (points, pixels, tangents, normals, units))
    if not len(points):
        return Probes(points, normals, pixels, units, units)

    half_units = np.arange(-2 * reach - 7, 2 * reach + 8)
    across = pixels[:, None] + (normals * units[:, None] / 2)[:, None] * half_units[:, None]
    along = np.array([-2, 0, 2])[:, None, None, None] * (tangents * units[:, None])[:, None]
    grid = (across + along).astype(np.float32).reshape(-1, len(half_units), 2)
    strips = cv2.remap(luma, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    profiles: Picture = strips.reshape(3, len(points), -1).mean(0, dtype=np.float32)
    profiles = cv2.blur(profiles, (3, 1)) * np.where(dark & (points[:, 2:] == 0), -1, 1)
    before, after = profiles[:, :-10], profiles[:, 10:]
    beside = np.maximum(before, after)
    ridges = profiles[:, 5:-5] - beside
    shifts = half_units[5:-5]
    nearness = np.exp(-0.5 * (shifts / (1.5 * reach)) ** 2)
    best = 2 + (ridges * nearness)[:, 2:-2].argmax(1)
    around = np.take_along_axis(ridges, best[:, None] + np.arange(-2, 3), 1)
    # The middle of the paint is the centre of what stands above half its height.
    above = np.maximum(ridges - around.max(1, keepdims=True) / 2, 0) * (np.abs(shifts - shifts[best, None]) <= 4)
    offsets = (above * shifts).sum(1) / np.maximum(above.sum(1), 1e-6) * units / 2
    return Probes(points, normals, pixels, np.where(around[:, 2] > MIN_CONTRAST, offsets, np.nan), units)


def _behind_tape(points_m: Floats, pixels: Floats, tangents: Floats, units_px: Floats) -> Bools:
    """Which probes of far lines the net's tape runs along, so that one would be taken for the other."""
    tape = pixels[-PROBES_A_LINE:]
    if not np.isfinite(tape).all():
        return np.zeros(len(pixels), bool)
    slope = (tape[-1, 1] - tape[0, 1]) / (tape[-1, 0] - tape[0, 0] + 1e-9)
    nearest_x = np.clip(pixels[:, 0], tape[0, 0], tape[-1, 0])
    gap = pixels[:, 1] - np.interp(nearest_x, *tape.T) - slope * (pixels[:, 0] - nearest_x)
    parallel = np.abs(tangents @ tangents[-PROBES_A_LINE // 2]) > 0.95
    return np.asarray((points_m[:, 1] > 0) & parallel & (np.abs(gap) < 2 * units_px + 1.5 * units_px[-1]))


@cache
def _probe_points(court: Court) -> tuple[Floats, Floats, Floats]:
    """Points on the lines and then on the tape, with a small step along each, and the paint's width across."""
    shares = (np.arange(PROBES_A_LINE)[:, None] + 0.5) / PROBES_A_LINE
    points, steps, spans = [], [], []
    for line in court.lines:
        start, end = np.pad(line, ((0, 0), (0, 1)))
        direction = (end - start) / np.linalg.norm(end - start)
        points.append(start + shares * (end - start))
        steps.append(0.1 * direction)
        spans.append(court.line_width_m * direction[[1, 0, 2]])
    x = (shares[:, 0] - 0.5) * court.net_post_x_m  # the middle half, as the ends depend on how the net is hung
    points.append(np.column_stack([x, 0 * x, court.net_height_m(x) - TAPE_WIDTH_M / 2]))
    steps.append(np.array([0.1, 0, 0]))
    spans.append(np.array([0, 0, TAPE_WIDTH_M]))
    return np.concatenate(points), np.repeat(steps, PROBES_A_LINE, 0), np.repeat(spans, PROBES_A_LINE, 0)
