"""Decode a video or a picture once, from start to end."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.filter import Graph
from av.video.stream import VideoStream

from rallysdk.arrays import Floats
from rallysdk.errors import VideoError
from rallysdk.video.frame import Frame, colour_matrix
from rallysdk.video.identity import check_is_file

SIMULATED_TAG = "Simulated by rallysdk"
MAX_SIDE_PX = 8192
MIN_SIDE_PX = 64
MAX_CLOCK_JUMP_S = 10.0
"""Timestamps that leap further, or go back, were spliced: the clock runs on as if they had not."""

# Playlists and other formats that open further files are left out on purpose.
VIDEO_FORMATS = ("mov", "matroska", "avi", "mpegts", "mpeg", "flv", "asf", "ogg", "mxf", "dv", "yuv4mpegpipe", "gif")
PICTURE_FORMATS = ("image2", "jpeg_pipe", "png_pipe", "webp_pipe", "bmp_pipe", "tiff_pipe")
TURNS: dict[int, list[tuple[str, str | None]]] = {
    90: [("transpose", "cclock")],
    180: [("hflip", None), ("vflip", None)],
    270: [("transpose", "clock")],
}
LUMA_WEIGHTS = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}  # by FFmpeg's number for BT.709 and BT.2020
BT601_WEIGHTS = (0.299, 0.114)
FULL_RANGE = 2


class Video:
    """A file that is known to hold at least one decodable frame. Raises `VideoError` otherwise."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.chapters = [(path, 0.0, 0.0)]
        """Each file, the `time_s` of its first frame, and that frame's own timestamp in seconds."""
        self.warnings: list[str] = []
        """What went wrong in the last complete pass over `frames`."""
        with self._open() as (container, stream):
            self.is_picture = container.format.name in PICTURE_FORMATS
            self.simulated = container.metadata.get("comment") == SIMULATED_TAG
            self.fps = float(stream.average_rate or stream.guessed_rate or 30)
            """The average rate. Times come from timestamps, never from this."""
            self.duration_s = _stated_duration_s(container, stream)
        first = next(self.frames(), None)
        if first is None:
            raise VideoError(f"{path} has no frame that can be decoded. Copy or export the recording again.")
        self.size = first.size
        if min(self.size) < MIN_SIDE_PX:
            raise VideoError(f"{path} is only {self.size[0]} × {self.size[1]} pixels. Use the full-size recording.")

    def frames(self) -> Generator[Frame]:
        """Every frame that decodes, at the first one's displayed size, with the first one at time zero."""
        with self._open() as (container, stream):
            upright, damaged_s = _Upright(stream), list[float]()
            index, time_s, stamp_s = -1, 0.0, None
            for decoded in _decode(stream):
                if decoded is None:
                    damaged_s.append(time_s)
                    continue
                index += 1
                # AVI stores no presentation times, and those made up for it are out of order around B-frames.
                ticks = decoded.dts if container.format.name == "avi" else decoded.pts
                before_s, stamp_s = stamp_s, None if ticks is None else float(ticks * (stream.time_base or 0))
                step_s = 0 if before_s is None or stamp_s is None else stamp_s - before_s
                if index:
                    time_s += step_s if 0 < step_s <= MAX_CLOCK_JUMP_S else 1 / self.fps
                yield _frame(upright(decoded), index, round(time_s, 6))
        self.warnings = []
        if damaged_s:
            self.warnings.append(f"The video is damaged between {damaged_s[0]:.1f} s and {damaged_s[-1]:.1f} s.")
        if self.duration_s and time_s + 1 / self.fps < self.duration_s - 0.5:
            self.warnings.append(
                f"The video ends at {time_s:.1f} s although it states {self.duration_s:.1f} s: the rest is missing."
            )

    @contextmanager
    def _open(self) -> Iterator[tuple[InputContainer, VideoStream]]:
        path = self.path
        try:
            check_is_file(path)
            if not path.stat().st_size:
                raise VideoError(f"{path} is empty. Copy the recording again.")
            options = {"format_whitelist": ",".join(VIDEO_FORMATS + PICTURE_FORMATS), "pattern_type": "none"}
            container = av.open(f"file:{path}", container_options=options, metadata_errors="replace")
        except OSError as error:
            raise VideoError(f"{path} cannot be read: {error.strerror}.") from error
        except av.FFmpegError as error:
            raise VideoError(
                f"{path} is not a video, or its start is damaged. Give an MP4, MOV or MKV file."
            ) from error
        with container:
            streams = [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
            streams = [stream for stream in streams if stream.codec_context is not None]
            if not streams:
                raise VideoError(f"{path} has no video track. Give the recording itself.")
            stream = max(streams, key=lambda stream: stream.width * stream.height)
            if max(stream.width, stream.height) > MAX_SIDE_PX:
                raise VideoError(f"{path} is over the limit of {MAX_SIDE_PX} pixels a side. Export it at 4K or less.")
            stream.thread_type = "AUTO"
            yield container, stream


def _stated_duration_s(container: InputContainer, stream: VideoStream) -> float | None:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if stated := stream.metadata.get("DURATION"):  # Matroska: the container's own length may be the sound's
        hours, minutes, seconds = map(float, stated.split(":"))
        return 3600 * hours + 60 * minutes + seconds
    return container.duration / av.time_base if container.duration and len(container.streams) == 1 else None


def _decode(stream: VideoStream) -> Iterator[av.VideoFrame | None]:
    """The stream's frames, with None wherever data was lost."""
    assert isinstance(stream.container, InputContainer)
    try:
        for packet in stream.container.demux(stream):
            try:
                yield from stream.decode(packet)
            except av.FFmpegError:
                yield None
    except av.FFmpegError:
        yield None


class _Upright:
    """Brings frames to 8-bit 4:2:0, turned and stretched as a player would show the first one."""

    def __init__(self, stream: VideoStream) -> None:
        self._pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self._size: tuple[int, int] | None = None
        self._turn: Graph | None = None

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        first = self._size is None
        self._size = self._size or (round(frame.width * self._pixel_aspect), frame.height)
        steps = TURNS.get(round(frame.rotation) % 360) if first else None
        if frame.format.name not in ("yuv420p", "yuvj420p") or (frame.width, frame.height) != self._size:
            frame = frame.reformat(*self._size, "yuvj420p" if frame.color_range == FULL_RANGE else "yuv420p")
        if steps:
            self._turn = graph = Graph()
            source = graph.add_buffer(
                width=frame.width, height=frame.height, format=frame.format, time_base=frame.time_base
            )
            graph.link_nodes(source, *(graph.add(*turn) for turn in steps), graph.add("buffersink")).configure()
        if self._turn is None:
            return frame
        self._turn.vpush(frame)
        return self._turn.vpull()


def _frame(frame: av.VideoFrame, index: int, time_s: float) -> Frame:
    y, u, v = (
        np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[: plane.height, : plane.width]
        for plane in frame.planes
    )
    full_range = frame.color_range == FULL_RANGE or frame.format.name == "yuvj420p"
    return Frame(index, time_s, y, (u, v), _to_rgb(frame.colorspace, full_range))


@cache
def _to_rgb(colorspace: int, full_range: bool) -> Floats:
    return colour_matrix(*LUMA_WEIGHTS.get(colorspace, BT601_WEIGHTS), full_range=full_range)
