"""The sound that goes with frames."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import groupby, islice
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Discard

from rallysdk.arrays import Floats
from rallysdk.video.clock import MAX_STEP_BACK_S
from rallysdk.video.container import may_restart, open_container, packets, seconds, seek
from rallysdk.video.frame import Stamp

RATE_HZ = 48_000
IN_STEP_S = 0.015
"""Sound within this of its place plays on unbroken, since timestamps are often rounded."""
WARM_UP_S = 0.5
"""A decoder needs the packets just before the first that is heard."""
BLOCK_S = 0.5
"""Decoded frames are joined to this length, since converting them one by one takes twice as long."""
TRIED_PACKETS = 20
SILENCE: Floats = np.zeros((2, 0), np.float32)


def _sound_track(path: Path) -> int | None:
    """The number of a file's first track of sound that decodes."""
    with open_container(path) as container:
        numbers = [stream.index for stream in container.streams.audio if stream.codec_context is not None]
    for number in numbers:
        with open_container(path) as container:
            tried = islice(packets(container.streams[number]), TRIED_PACKETS)
            if any(next(_decoded(packet), None) for packet in tried):
                return number
    return None


class Sound(ExitStack):
    """Reads forwards only, through a recording's files."""

    def __init__(self, *paths: Path) -> None:
        super().__init__()
        self._numbers = {path: _sound_track(path) for path in paths}
        self._path: Path | None = None
        self._track: _Track | None = None

    @property
    def exists(self) -> bool:
        return any(number is not None for number in self._numbers.values())

    def read(self, stamp: Stamp, count: int) -> Iterator[Floats]:
        """`count` samples from a frame's moment on, in stereo blocks (2, n); silent where the file has none."""
        if stamp.path != self._path:
            self.close()
            self._path, number = stamp.path, self._numbers[stamp.path]
            self._track = None if number is None else _Track(self.enter_context(open_container(stamp.path)), number)
        for second, done in enumerate(range(0, count, RATE_HZ)):
            block = np.zeros((2, min(RATE_HZ, count - done)), np.float32)
            if self._track:
                self._track.fill(block, stamp._replace(seconds=stamp.seconds + second))
            yield np.nan_to_num(block.clip(-1, 1))


class _Track:
    def __init__(self, container: InputContainer, number: int) -> None:
        self._stream = container.streams[number]
        for stream in container.streams:
            stream.discard = Discard.default if stream is self._stream else Discard.all
        self._wanted = 0, 0.0
        self._blocks = self._read_blocks()
        self._restarts, self._start_s, self._buffer = 0, float("-inf"), SILENCE

    def fill(self, samples: Floats, stamp: Stamp) -> None:
        asked_s, self._wanted = self._wanted[1], (stamp.restarts, stamp.seconds)
        far = stamp.seconds - max(asked_s, self._start_s) > 4 * WARM_UP_S
        if far and not may_restart(self._stream) and seek(self._stream, stamp.seconds - WARM_UP_S):
            self._blocks, self._buffer = self._read_blocks(), SILENCE
        count, done = samples.shape[1], 0
        while done < count and self._refill() and self._restarts <= stamp.restarts:
            late_s = self._start_s - stamp.seconds - done / RATE_HZ
            if self._restarts < stamp.restarts:
                self._buffer = SILENCE
            elif late_s > IN_STEP_S:
                done += round(late_s * RATE_HZ)
            elif late_s < -IN_STEP_S:
                self._pop_samples(round(-late_s * RATE_HZ))
            else:
                popped = self._pop_samples(count - done)
                samples[:, done : done + popped.shape[1]] = popped
                done += popped.shape[1]

    def _refill(self) -> bool:
        """Have samples at hand, unless there are no more."""
        if not self._buffer.size and (block := next(self._blocks, None)):
            self._restarts, self._start_s, self._buffer = block
        return bool(self._buffer.size)

    def _pop_samples(self, count: int) -> Floats:
        popped, self._buffer = self._buffer[:, :count], self._buffer[:, count:]
        self._start_s += popped.shape[1] / RATE_HZ
        return popped

    def _read_blocks(self) -> Iterator[tuple[int, float, Floats]]:
        """Samples with their restarts and timestamp."""
        for (restarts, _), frames in groupby(self._read_frames(), lambda read: (read[0], _form(read[2]))):
            resampler = av.AudioResampler("fltp", "stereo", RATE_HZ)
            for start_s, joined in _joined(read[1:] for read in frames):
                with suppress(av.FFmpegError):
                    for block in resampler.resample(joined):
                        yield restarts, start_s, np.asarray(block.to_ndarray(), np.float32)

    def _read_frames(self) -> Iterator[tuple[int, float, av.AudioFrame]]:
        """Packets long before those wanted are not decoded."""
        restarts, stamp_s = 0, float("-inf")
        for packet in packets(self._stream):
            if packet.pts is not None:
                before_s, stamp_s = stamp_s, seconds(packet.pts, self._stream)
                restarts += stamp_s < before_s - MAX_STEP_BACK_S
            end_s = stamp_s + seconds(packet.duration or 0, self._stream)
            if (restarts, end_s + WARM_UP_S) < self._wanted:
                continue
            for decoded in _decoded(packet):
                start_s, decoded.pts = stamp_s if decoded.pts is None else seconds(decoded.pts, self._stream), None
                yield restarts, start_s, decoded


def _form(frame: av.AudioFrame) -> tuple[object, ...]:
    return frame.format.name, frame.layout.name, frame.rate, frame.time_base


def _joined(frames: Iterable[tuple[float, av.AudioFrame]]) -> Iterator[tuple[float, av.AudioFrame]]:
    """Frames of one form with their timestamps, joined where they run on unbroken."""
    queue, first_s = av.AudioFifo(), 0.0
    for start_s, frame in frames:
        queued_s = queue.samples / frame.rate
        if (queued_s > BLOCK_S or abs(start_s - first_s - queued_s) > IN_STEP_S) and (joined := queue.read()):
            yield first_s, joined
        if not queue.samples:
            first_s = start_s
        queue.write(frame)
    if joined := queue.read():
        yield first_s, joined


def _decoded(packet: "av.Packet[AudioStream]") -> Iterator[av.AudioFrame]:
    with suppress(av.FFmpegError):
        yield from packet.decode()
