"""Open a file with FFmpeg, and nothing but that file."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from rallysdk.errors import VideoError
from rallysdk.video.clock import PacketInfo
from rallysdk.video.identity import file_status
from rallysdk.video.limits import MAX_SIDE_PX, check_size

logger = logging.getLogger(__name__)

# Playlists and other formats that open further files are left out on purpose.
VIDEO_FORMATS = ("mov", "matroska", "avi", "mpegts", "mpeg", "flv", "asf", "ogg", "mxf", "dv", "yuv4mpegpipe", "gif")
RESTARTING_FORMATS = ("mpegts", "mpeg", "flv", "ogg")
STILL_FORMATS = ("image2", "jpeg_pipe", "png_pipe", "webp_pipe", "bmp_pipe", "tiff_pipe")
CONTAINER_OPTIONS = {
    "format_whitelist": ",".join(VIDEO_FORMATS + STILL_FORMATS),
    "pattern_type": "none",
    "resync_size": str(2**31 - 1),  # MTS: read on after a hole of any size
    "fflags": "+sortdts",  # AVI: go by the index, since counting frames loses time in a hole
}
DECODER_OPTIONS = {"max_pixels": str(MAX_SIDE_PX**2)}


def open_container(path: Path, hardware: HWAccel | None = None) -> InputContainer:
    # Each format takes only its own options, and which one a file has is not known until it is open.
    warnings.filterwarnings("ignore", category=av.error.UnusedOptionWarning, module=__name__)
    if not file_status(path).st_size:
        raise VideoError(f"{path} is empty. Copy the recording again.")
    try:
        return av.open(f"file:{path}", options=DECODER_OPTIONS, container_options=CONTAINER_OPTIONS, hwaccel=hardware)
    except OSError as error:
        raise VideoError(f"{path} cannot be read: {error.strerror}.") from error
    except av.FFmpegError as error:
        raise VideoError(
            f"{path} is not a video, or its index is damaged or was never written."
            " Give a finished MP4, MOV, MKV, WebM, AVI or MTS file."
        ) from error


@contextmanager
def main_video(path: Path, *, threads: int | None = 1, hardware: bool = False) -> Iterator[VideoStream]:
    """The track with the largest picture, cover art aside. Without `threads` its decoder takes every core."""
    with (hardware and _open_on_gpu(path)) or open_container(path) as container:
        streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
        if not streams:
            raise VideoError(f"{path} has no video track. Give the recording itself.")
        if not (streams := [stream for stream in streams if stream.codec_context is not None]):
            raise VideoError(f"{path} is in a codec that cannot be decoded. Export it as H.264 or HEVC.")
        stream = max(streams, key=lambda one: (one.frames != 1, one.codec_context.width * one.codec_context.height))
        decoder = stream.codec_context
        check_size(path, decoder.width, decoder.height)
        decoder.options = dict(DECODER_OPTIONS)
        decoder.thread_type, decoder.thread_count = "AUTO", threads or 0
        yield stream


def _open_on_gpu(path: Path) -> InputContainer | None:
    try:
        return open_container(path, HWAccel("cuda"))
    except (VideoError, ValueError) as error:
        logger.info("Decoding in software, as CUDA cannot be used: %s", error.__cause__ or error)
        return None


def container_of(stream: Stream) -> InputContainer:
    assert isinstance(stream.container, InputContainer)
    return stream.container


def format_of(stream: Stream) -> str:
    """One of `VIDEO_FORMATS` or `STILL_FORMATS`."""
    return stream.container.format.name.partition(",")[0]


def may_restart(stream: Stream) -> bool:
    """Whether its format allows timestamps to go back, so that one of them names no single place."""
    return format_of(stream) in RESTARTING_FORMATS


def packets(stream: Stream) -> Iterator["av.Packet[Any]"]:
    """As far as the file can be read."""
    with suppress(av.FFmpegError, IndexError):  # PyAV raises the latter at the end, if a track appeared midway
        yield from (packet for packet in container_of(stream).demux(stream) if packet.size)


def packet_info(packet: "av.Packet[Any]") -> PacketInfo | None:
    """None for one that an edit list hides: its timestamp overlaps those that are shown."""
    if packet.dts is None or packet.stream is None or packet.is_discard:
        return None
    return PacketInfo(seconds(packet.dts, packet.stream), packet.pos or 0, packet.size)


def seconds(ticks: int, stream: Stream) -> float:
    base = stream.time_base
    return ticks * base.numerator / base.denominator if base else 0.0


def seek(stream: Stream, stamp_s: float) -> bool:
    """Go to about a timestamp. Says whether that was possible."""
    try:
        container_of(stream).seek(int(stamp_s / (stream.time_base or 1)), stream=stream)
    except av.FFmpegError:
        return False
    return True
