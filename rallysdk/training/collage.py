"""Made-up pictures: drawn venues in front of real backdrops, with real people pasted in."""

from dataclasses import replace

import cv2
import numpy as np

from rallysdk.arrays import Floats, Picture
from rallysdk.geometry.camera import Camera
from rallysdk.simulate.scene import Colour, Venue, draw_court
from rallysdk.sports import Court
from rallysdk.sports.sport import Segment
from rallysdk.training.pictures import PictureBank

SURFACES = np.array(
    [(60, 95, 150), (70, 140, 95), (190, 100, 60), (130, 150, 80), (200, 160, 105), (95, 95, 100), (170, 60, 60)]
)


def random_colour(rng: np.random.Generator, around: Floats | Colour = (128, 128, 128), spread: float = 70) -> Colour:
    red, green, blue = np.clip(around + rng.normal(0, spread, 3), 0, 255).tolist()
    return red, green, blue


def random_backdrop(bank: PictureBank, size: tuple[int, int], rng: np.random.Generator) -> Picture:
    if rng.random() < 0.08:
        return np.full((size[1], size[0], 3), random_colour(rng, (60, 60, 60), 40), np.uint8)
    backdrop, scale = bank.backdrops[rng.integers(len(bank.backdrops))], rng.uniform(0.5, 1.5)
    placing = np.array([(scale, 0, -rng.uniform(0, 900)), (0, scale, -rng.uniform(0, 60))])
    return cv2.warpAffine(backdrop, placing, size, borderMode=cv2.BORDER_REFLECT)


def random_venue(court: Court, camera: Camera, bank: PictureBank, rng: np.random.Generator) -> Picture:
    """A court in any state: worn, in shadow, between others, among other sports' lines."""
    size = camera.width_px, camera.height_px
    surface, surround = (random_colour(rng, SURFACES[rng.integers(len(SURFACES))], 20) for _ in range(2))
    paint = random_colour(rng, (238, 238, 232), 10)
    if rng.random() < 0.15:
        paint = random_colour(rng, (20, 20, 30) if sum(surface) > 380 else (235, 215, 70), 20)
    spacing = 2 * court.doubles_half_width_m * rng.uniform(1.22, 1.7) if rng.random() < 0.35 else None
    floor_x = court.doubles_half_width_m * rng.uniform(1.4, 3) if spacing is None else spacing * rng.choice([1.5, 2.5])
    venue = Venue(
        surface=surface,
        surround=surround if rng.random() < 0.6 else surface,
        paint=paint,
        mesh=random_colour(rng, (35, 35, 35), 20),
        mesh_opacity=rng.uniform(0.1, 0.8),
        tape=random_colour(rng, (225, 225, 225), 15),
        floor_m=(float(floor_x), court.half_length_m * rng.uniform(1.2, 1.7)),
        surface_margin_m=rng.choice([0, rng.uniform(0.2, 1.2)]),
        paint_width=rng.uniform(0.8, 2.0),
        neighbour_spacing_m=spacing,
    )
    if rng.random() < 0.25:
        venue = replace(venue, other_lines=random_lines(court, rng), other_paint=random_colour(rng))
    wear = np.clip(rng.uniform(0.5, 1.5) + 0.3 * _blotches(size, rng), 0.05, 1)
    picture = draw_court(court, camera, venue, random_backdrop(bank, size, rng), wear)
    light = 1 + rng.uniform(0, 0.1) * _blotches(size, rng) + rng.uniform(0, 0.04) * _blotches(size, rng, 100)
    if rng.random() < 0.3:
        light *= 1 - rng.uniform(0.2, 0.6) * np.clip(rng.uniform(3, 30) * _blotches(size, rng, 6), 0, 1)
    return cv2.multiply(picture, cv2.merge([light] * 3), dtype=cv2.CV_8U)


def random_lines(court: Court, rng: np.random.Generator) -> tuple[Segment, ...]:
    """The sides of one or two rectangles."""
    lines: list[Segment] = []
    for _ in range(rng.integers(1, 3)):
        (x0, y0), (x1, y1) = (rng.uniform(0.2, 1.6, (2, 2)) * court.corners[[3, 1], :2]).tolist()
        lines += [((x0, y0), (x1, y0)), ((x0, y1), (x1, y1)), ((x0, y0), (x0, y1)), ((x1, y0), (x1, y1))]
    return tuple(lines)


def paste_person(
    picture: Picture, bank: PictureBank, feet: Floats, height_px: float, rng: np.random.Generator
) -> Floats:
    """Stand someone at the pixel `feet`, in place, and return their box."""
    cutout = bank.cutouts[rng.integers(len(bank.cutouts))][:, :: rng.choice([-1, 1])]
    height = int(np.clip(height_px, 6, 2 * len(picture)))
    width = max(3, round(height * cutout.shape[1] / cutout.shape[0] * rng.uniform(0.85, 1.15)))
    cutout = cv2.resize(cutout, (width, height), interpolation=cv2.INTER_AREA)
    left, top = round(feet[0] - width / 2), round(feet[1] - height)
    under = picture[max(0, top) : max(0, top + height), max(0, left) : max(0, left + width)]
    if under.size:
        part = cutout[max(0, -top) :, max(0, -left) :][: under.shape[0], : under.shape[1]]
        alpha, lit = part[..., 3:] / np.float32(255), part[..., :3] * rng.uniform(0.5, 1.15)
        under[:] = alpha * lit.clip(max=255) + (1 - alpha) * under
    return np.array([left, top, left + width, top + height], float)


def add_captions(picture: Picture, rng: np.random.Generator) -> None:
    """Scoreboards, logos and lettering, in place."""
    for _ in range(rng.integers(4)):
        x, y = (int(rng.integers(side)) for side in picture.shape[1::-1])
        if rng.random() < 0.4:
            cv2.rectangle(picture, (x, y - 18), (x + int(rng.integers(20, 120)), y + 8), random_colour(rng), cv2.FILLED)
        text = "".join(map(chr, rng.integers(65, 91, rng.integers(2, 9))))
        cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.3, 0.8), (235, 235, 235), 2)


def degrade(picture: Picture, rng: np.random.Generator) -> Picture:
    """A softer lens and harder compression, at times."""
    if rng.random() < 0.4:
        picture = cv2.GaussianBlur(picture, (3, 3), rng.uniform(0.3, 0.9))
    if rng.random() < 0.4:
        _, encoded = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 90))))
        picture = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return picture


def _blotches(size: tuple[int, int], rng: np.random.Generator, across: int = 16) -> Picture:
    coarse = rng.standard_normal((across, across), np.float32)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC if across < 20 else cv2.INTER_LINEAR)
