"""One file of a recording: what it states, and its decoded pictures with their times."""

import itertools
import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import av
from av.video.stream import VideoStream

from rallysdk.errors import VideoError
from rallysdk.video import limits
from rallysdk.video.clock import Clock, PacketInfo, Splices, without_outliers
from rallysdk.video.container import (
    STILL_FORMATS,
    container_of,
    format_of,
    main_video,
    may_restart,
    packet_info,
    packets,
    seconds,
    seek,
)
from rallysdk.video.conversion import INTERLEAVED_BITS, display_of
from rallysdk.video.faults import DecodeFaults
from rallysdk.video.frame import Stamp
from rallysdk.video.rate import frame_rate

MIN_SEEK_S = 2.0
"""What is nearer than this is reached sooner by decoding."""
SLACK_S = 0.5
"""Headers are often wrong by this much."""
MIN_GAP_S, MIN_GAP_STEPS = 0.3, 4
MAX_JOIN_S = 1.5
Stamped = tuple[av.VideoFrame, float | None]


class VideoFile:
    def __init__(self, path: Path, previous: "VideoFile | None" = None) -> None:
        self.path = path
        self.used_hardware = False
        with main_video(path) as stream:
            self.fps = frame_rate(stream)
        limits.check_rate(path, self.fps)
        with main_video(path) as stream:
            self.is_still = format_of(stream) in STILL_FORMATS
            self.comment = stream.container.metadata.get("comment")
            pictures = self._decode(stream, packets(stream), Splices())
            first, stamp_s = next(((picture, at_s) for picture, at_s in pictures if picture), (None, None))
            if first is None:
                raise VideoError(
                    f"{path} has no frame that can be decoded: it is damaged, or over the limit of"
                    f" {limits.MAX_SIDE_PX} pixels a side. Copy or export the recording again."
                )
            self.stamp_s = stamp_s or 0.0
            """The first frame's own timestamp."""
            self.display = display_of(first, float(stream.sample_aspect_ratio or 1))
            self._lost_start_s = 0.0 if stream.start_time is None else self.stamp_s - seconds(stream.start_time, stream)
            end_s, is_stream = _stated_end_s(stream), may_restart(stream)
        self.start_s: float = previous.next_start_s(self.stamp_s if is_stream else None) if previous else 0.0
        self.stated_s = end_s - self.stamp_s if end_s and end_s > self.stamp_s else None
        """The length that it states, if any."""
        limits.check_length(path, self.start_s + (self.stated_s or 0))
        if min(size := self.display.size) < limits.MIN_SIDE_PX:
            raise VideoError(f"{path} is only {size[0]} × {size[1]} pixels. Use the full-size recording.")

    def next_start_s(self, stamp_s: float | None) -> float:
        """When the next chapter starts. In a stream that was cut between two keyframes it lacks its first frames, so
        its first timestamp counts if that runs on from this file's.
        """
        length_s = self._length_and_splices_s[0]
        if stamp_s is not None and abs(stamp_s - self.stamp_s - length_s) < min(MAX_JOIN_S, length_s / 2):
            length_s = stamp_s - self.stamp_s
        return round(self.start_s + length_s, 6)

    def seeks_to(self, time_s: float) -> bool:
        """Past a splice, only decoding tells the time."""
        splice_s = next((before_s for before_s, _ in self._length_and_splices_s[1]), math.inf)
        return MIN_SEEK_S < time_s - self.start_s < splice_s - SLACK_S

    def joins(self) -> Iterator[tuple[float, Stamp]]:
        """The time in the recording and the stamp at its start, and after each splice."""
        time_s, stamp = self.start_s, Stamp(self.path, 0, self.stamp_s)
        yield time_s, stamp
        for before_s, after_s in self._length_and_splices_s[1]:
            time_s += self.stamp_s + before_s - stamp.seconds + 1 / self.fps
            stamp = Stamp(self.path, stamp.restarts + (after_s < before_s), self.stamp_s + after_s)
            yield time_s, stamp

    def pictures(
        self, from_s: float, faults: DecodeFaults, *, threads: int | None, hardware: bool
    ) -> Generator[tuple[av.VideoFrame, tuple[float, Stamp]]]:
        """From `from_s` or earlier, each with its time in the recording."""
        wanted_s = from_s - self.start_s + self.stamp_s
        # Formats without an index land after the keyframe that is needed, so try further back.
        for early_s in (0, 2, 8, 32) if self.seeks_to(from_s) else ():
            with main_video(self.path, threads=threads, hardware=hardware) as stream:
                if seek(stream, wanted_s - early_s):
                    from_keyframe = itertools.dropwhile(lambda packet: not packet.is_keyframe, packets(stream))
                    timed = self._timed(stream, from_keyframe, faults)
                    if (first := next(timed, None)) and first[1][0] <= from_s:
                        yield first
                        yield from timed
                        return
        if self._lost_start_s > SLACK_S:
            faults.notes.append(f"The first {self._lost_start_s:.1f} s of {self.path.name} cannot be decoded.")
        # An error as threads drain loses the pictures that they hold, which may be the only ones.
        for thread_count, on_gpu in ((threads, hardware), (1, False)):
            with main_video(self.path, threads=thread_count, hardware=on_gpu) as stream:
                if first := next(timed := self._timed(stream, packets(stream), faults), None):
                    yield first
                    yield from timed
                    return

    def _timed(
        self, stream: VideoStream, unread: Iterable["av.Packet[Any]"], faults: DecodeFaults
    ) -> Iterator[tuple[av.VideoFrame, tuple[float, Stamp]]]:
        clock, time_s = Clock(self.stamp_s, 1 / self.fps), None

        def decoded() -> Iterator[Stamped]:
            for picture, stamp_s in self._decode(stream, unread, clock.splices):
                if picture:
                    yield picture, stamp_s
                elif time_s is not None:
                    faults.damaged(time_s, time_s + 2 * clock.step_s)

        for count, (picture, stamp_s) in enumerate(without_outliers(decoded())):
            before_s, step_s, spliced = time_s, clock.step_s, clock.tick(stamp_s)
            time_s = round(self.start_s + clock.time_s, 6)
            limits.check_length(self.path, time_s)
            limits.check_rate(self.path, count / (max(clock.time_s, 0) + 1))
            if spliced:
                faults.spliced_s.append(time_s)
            elif before_s is not None and time_s - before_s > max(MIN_GAP_S, MIN_GAP_STEPS * step_s):
                faults.damaged(before_s, time_s)
            elif picture.is_corrupt:
                faults.damaged(time_s, time_s + clock.step_s)
            self.used_hardware = stream.codec_context.is_hwaccel and picture.format.name in INTERLEAVED_BITS
            yield picture, (time_s, Stamp(self.path, clock.restarts, clock.time_s + clock.zero_s))
        if time_s is not None and self.stated_s and not may_restart(stream):
            missing_s = self.stated_s - (clock.time_s + clock.zero_s - self.stamp_s)
            if missing_s > SLACK_S + max(clock.step_s, seconds(picture.duration, stream)):
                faults.notes.append(
                    f"{self.path.name} ends at {time_s:.1f} s although it states {time_s + missing_s:.1f} s:"
                    " the rest of it is missing."
                )

    def _decode(
        self, stream: VideoStream, unread: Iterable["av.Packet[Any]"], splices: Splices
    ) -> Iterator[tuple[av.VideoFrame | None, float | None]]:
        """Pictures with their timestamps, and None wherever data was lost."""
        # AVI stores no presentation times, and those made up for it are out of order around B-frames.
        in_order = format_of(stream) == "avi"
        for packet in itertools.chain(unread, [None]):
            if packet is not None and (info := packet_info(packet)):
                splices.see(info)
            try:
                pictures = stream.decode(packet)
            except av.FFmpegError:
                yield None, None
                continue
            for picture in pictures:
                limits.check_size(self.path, picture.width, picture.height)
                ticks = picture.dts if in_order else picture.pts
                yield picture, None if ticks is None else seconds(ticks, stream)

    @cached_property
    def _length_and_splices_s(self) -> tuple[float, list[tuple[float, float]]]:
        """Its length, and the timestamps around each splice less the first: from the index if it lists every frame."""
        splices, step_s = Splices(), 1 / self.fps
        with main_video(self.path) as stream:
            infos: Iterator[PacketInfo] = filter(None, map(packet_info, packets(stream)))
            if format_of(stream) == "mov" and len(stream.index_entries) >= stream.frames > 0:
                shown = (entry for entry in stream.index_entries if not entry.is_discard)
                infos = (PacketInfo(seconds(entry.timestamp, stream), entry.pos, entry.size) for entry in shown)
            first = last = next(infos, PacketInfo(0, 0, 0))
            for last in itertools.chain([first], infos):
                splices.see(last)
            length_s = (not may_restart(stream) and self.stated_s) or last.stamp_s - first.stamp_s + step_s
        length_s -= sum(after_s - before_s - step_s for before_s, after_s in splices.found)
        return length_s, [(before_s - first.stamp_s, after_s - first.stamp_s) for before_s, after_s in splices.found]


def _stated_end_s(stream: VideoStream) -> float | None:
    container, start_s = container_of(stream), seconds(stream.start_time or 0, stream)
    if format_of(stream) == "avi":  # FFmpeg scales a truncated one's duration down
        return seconds(stream.frames, stream)
    if stream.duration:
        length_s = seconds(stream.duration, stream)
        # Timestamps that start again look like ones that wrapped around after 26 hours.
        return None if may_restart(stream) and length_s > 3600 * limits.MAX_HOURS else start_s + length_s
    with suppress(KeyError, ValueError):  # Matroska: the container's own length may be the sound's
        hours, minutes, rest_s = map(float, stream.metadata["DURATION"].split(":"))
        return 3600 * hours + 60 * minutes + rest_s
    return container.duration / av.time_base if container.duration and len(container.streams) == 1 else None
