"""From FFmpeg's decoded pictures to frames."""

import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator

import av
import numpy as np
from av.filter import Graph
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace

from rallysdk.arrays import Picture
from rallysdk.video.colour import BT601_WEIGHTS, LUMA_WEIGHTS, colour_matrix, tone_map
from rallysdk.video.frame import Display, Frame, Stamp

PLANAR = re.compile(r"yuvj?4[0-4][0-4]p(\d+le)?")
INTERLEAVED_BITS = {"nv12": 8, "p010le": 16, "p012le": 16, "p016le": 16}
"""What a GPU decodes to: U and V share a plane, and deep samples fill the high bits."""
MAX_STRETCH = 4


def display_of(picture: av.VideoFrame, pixel_aspect: float) -> Display:
    stretch = pixel_aspect if 1 / MAX_STRETCH <= pixel_aspect <= MAX_STRETCH else 1
    size = round(picture.width * stretch), picture.height
    if (matrix := picture.side_data.get("DISPLAYMATRIX")) is None:
        return Display(size)
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()  # (x, y) is shown at (ax + cy, bx + dy)
    return Display(size[::-1], True, c < 0, b < 0) if abs(b) > abs(a) else Display(size, False, a < 0, d < 0)


def as_frame(picture: av.VideoFrame, index: int, time_s: float, display: Display, stamp: Stamp) -> Frame:
    """Without a copy, unless the picture is in an unusual format."""
    layout = picture.format
    if layout.is_rgb or layout.has_palette:
        picture = picture.reformat(format="yuv444p", dst_colorspace=Colorspace.ITU601, dst_color_range=ColorRange.MPEG)
    elif layout.name not in INTERLEAVED_BITS and not PLANAR.fullmatch(layout.name):
        picture = picture.reformat(format="yuv444p")
    name, planes = picture.format.name, picture.planes
    bits = INTERLEAVED_BITS.get(name) or picture.format.components[0].bits
    if name in INTERLEAVED_BITS:
        both = _samples(planes[1], bits, 2)
        chroma = both[:, ::2], both[:, 1::2]
    else:
        chroma = _samples(planes[1], bits), _samples(planes[2], bits)
    full_range = picture.color_range == ColorRange.JPEG or name.startswith("yuvj")
    to_rgb = colour_matrix(*LUMA_WEIGHTS.get(picture.colorspace, BT601_WEIGHTS), full_range=full_range)
    tone = tone_map(picture.color_trc, picture.color_primaries, full_range=full_range)
    return Frame(index, time_s, _samples(planes[0], bits), chroma, to_rgb, display, bits, tone, stamp)


def _samples(plane: VideoPlane, bits: int, channels: int = 1) -> Picture:
    rows = np.frombuffer(memoryview(plane), np.uint8 if bits == 8 else np.uint16).reshape(plane.height, -1)
    return rows[:, : channels * plane.width]


def deinterlaced[Label](pictures: Iterable[tuple[av.VideoFrame, Label]]) -> Iterator[tuple[av.VideoFrame, Label]]:
    """Each interlaced picture becomes the whole of the moment of its first field."""

    def interlaced_form(item: tuple[av.VideoFrame, Label]) -> tuple[int, int, str] | None:
        picture = item[0]
        return (picture.width, picture.height, picture.format.name) if picture.interlaced_frame else None

    for form, run in itertools.groupby(pictures, interlaced_form):
        if form is None:
            yield from run
            continue
        graph, labels = Graph(), deque[Label]()
        source = graph.add("buffer", video_size=f"{form[0]}x{form[1]}", pix_fmt=form[2], time_base="1/1000")
        graph.link_nodes(source, graph.add("bwdif", "send_frame"), graph.add("buffersink")).configure()
        for picture, label in run:
            labels.append(label)
            graph.vpush(picture)
            if len(labels) > 1:  # the filter looks one picture ahead
                yield graph.vpull(), labels.popleft()
        graph.vpush(None)
        yield graph.vpull(), labels.popleft()
