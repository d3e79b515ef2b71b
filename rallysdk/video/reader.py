"""Decode a recording, or a picture, as upright frames on one clock."""

import copy
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

from rallysdk.errors import VideoError
from rallysdk.video.clock import MIN_STEP_S
from rallysdk.video.conversion import as_frame, deinterlaced
from rallysdk.video.faults import DecodeFaults
from rallysdk.video.file import MIN_SEEK_S, VideoFile
from rallysdk.video.frame import Frame, Stamp

SIMULATED_TAG = "Simulated by rallysdk"
EXACT_S = MIN_STEP_S / 2
"""Times that differ by less are the same frame's."""


class Video:
    """A file, or the chapters of one recording in order. Raises `VideoError` unless each has a decodable frame.

    The decoder takes `threads`, or every core. With `hardware` it uses an NVIDIA GPU where it can.
    """

    def __init__(self, *paths: Path, threads: int | None = None, hardware: bool = False) -> None:
        if not paths:
            raise VideoError("No video was given. Name at least one file.")
        self._files = files = [first := VideoFile(paths[0])]
        for path in paths[1:]:
            files.append(VideoFile(path, files[-1]))
        self._threads, self._hardware, self._faults = threads, hardware, DecodeFaults()
        self.path, self.is_still = first.path, first.is_still
        self.quarter_turns = 0
        """How far the frames are turned clockwise from what a player shows."""
        self.chapters = [(file.path, file.start_s, file.stamp_s) for file in files]
        """Each file, the `time_s` of its first frame, and that frame's own timestamp in seconds."""
        self.simulated = first.comment == SIMULATED_TAG
        self.fps = first.fps
        """The usual rate. Times come from timestamps, never from this."""
        self.duration_s = files[-1].stated_s and files[-1].start_s + files[-1].stated_s
        """As stated, if it is."""

    def turned(self, quarter_turns: int) -> Self:
        turned = copy.copy(self)
        turned.quarter_turns = (self.quarter_turns + quarter_turns) % 4
        return turned

    @property
    def size(self) -> tuple[int, int]:
        """(width, height) of every frame."""
        return self._files[0].display.turned(self.quarter_turns).size

    @property
    def warnings(self) -> list[str]:
        """What has been wrong so far in the latest pass over `frames`."""
        return self._faults.warnings

    @property
    def used_hardware(self) -> bool:
        """Whether a GPU has really decoded frames."""
        return any(file.used_hardware for file in self._files)

    def frames(self, start_s: float = 0.0, first_index: int = 0) -> Generator[Frame]:
        """Every frame that decodes from `start_s` on, at the displayed size of the very first, which is at time zero.

        A frame's `time_s` does not depend on `start_s`. Its `index` does: it counts from `first_index`, as skipped
        frames are not counted. A match's frames table gives the index that goes with a time.
        """
        self._faults, index, due_s = DecodeFaults(), first_index, start_s - EXACT_S
        for file in self._files_from(start_s):
            display = file.display.turned(self.quarter_turns)._replace(size=self.size)
            pictures = file.pictures(start_s, self._faults, threads=self._threads, hardware=self._hardware)
            with closing(pictures):
                for picture, (time_s, stamp) in deinterlaced(pictures):
                    if time_s >= due_s:
                        yield as_frame(picture, index, time_s, display, stamp)
                        index, due_s = index + 1, time_s + EXACT_S

    def joins(self) -> list[tuple[float, Stamp]]:
        """The time and the stamp at the start of each file and after each splice. Between them, the two keep step."""
        return [join for file in self._files for join in file.joins()]

    def excerpts(self, spans_s: Iterable[tuple[float, float]]) -> Generator[tuple[int, Frame, float]]:
        """The frames from each start up to each end, for spans in order that do not overlap. Each comes with its
        span's number and the seconds that it stays on show.
        """
        with ExitStack() as opened:
            frame, frames = None, self.frames()
            for number, (start_s, end_s) in enumerate(spans_s):
                if frame is None or (start_s - frame.time_s > MIN_SEEK_S and self._skips(frame.time_s, start_s)):
                    opened.close()
                    frames = opened.enter_context(closing(self.frames(start_s)))
                    frame = next(frames, None)
                while frame is not None and frame.time_s < end_s - EXACT_S:
                    following = next(frames, None)
                    if frame.time_s >= start_s - EXACT_S:
                        until_s = (
                            min(following.time_s, end_s + 1 / self.fps) if following else frame.time_s + 1 / self.fps
                        )
                        yield number, frame, until_s - frame.time_s
                    frame = following
                if frame is None:
                    return

    def _files_from(self, time_s: float) -> list[VideoFile]:
        return self._files[sum(file.start_s <= time_s for file in self._files[1:]) :]

    def _skips(self, from_s: float, to_s: float) -> bool:
        """Whether starting anew is quicker than decoding on."""
        file = self._files_from(to_s)[0]
        return file.start_s > from_s or file.seeks_to(to_s)
