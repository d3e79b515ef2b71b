"""Copy stretches of a match's recording into a new video, frame for frame and with their sound."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from rallysdk.arrays import Picture
from rallysdk.errors import VideoError
from rallysdk.output import Output, check_not_input
from rallysdk.progress import Progress
from rallysdk.timeline.spans import Span
from rallysdk.timeline.timeline import Source
from rallysdk.video.container import main_video
from rallysdk.video.identity import sha256_of
from rallysdk.video.prefetch import prefetch
from rallysdk.video.reader import SIMULATED_TAG, Video
from rallysdk.video.sound import Sound
from rallysdk.video.writer import writing_video

EXPORTED_TAG = "Cut by rallysdk"
MAX_SIZE_PX = (1920, 1080)
"""The longer side and the shorter."""

Painter = Callable[[Picture, float], None]
"""Draws on a picture, given its time in the match."""


class Piece(NamedTuple):
    """A span as it was written. The frame at match time `t` is shown at `t - start_s + stamp_s`."""

    span: Span
    start_s: float
    """The time of its first frame in the match."""
    stamp_s: float
    """The time of that frame in the written file."""


class Cutter:
    """Finds the recording, and raises `OutputError` at once unless all the `outputs` may be written."""

    def __init__(
        self, source: Source, given: Sequence[Path] | None, outputs: Sequence[Output], progress: Progress | None = None
    ) -> None:
        for output in outputs:
            check_not_input(output.path, *(given or ()), *(chapter.path for chapter in source.chapters))
            output.check(".mp4")
        self._paths, self._source, self._progress = locate(source, given), source, progress
        self._video = Video(*self._paths).turned(source.quarter_turns)
        width, height = self._video.size
        scale = min(1, MAX_SIZE_PX[0] / max(width, height), MAX_SIZE_PX[1] / min(width, height))
        self.size = round(width * scale) // 2 * 2, round(height * scale) // 2 * 2

    def cut(self, parts: Sequence[tuple[Output, Span]], paint: Painter | None = None) -> list[Piece]:
        """Write each span to its file; spans that follow each other may share one. They start in order.

        Gives a piece for each span that has a frame. Each file's receipt lists its own as `pieces`.
        """
        self._done_s, pieces = 0.0, []
        self._total_s = sum(min(span.end_s, self._source.duration_s) - span.start_s for _, span in parts)
        for run in _passes(parts):
            pieces += self._cut_in_one_pass(run, paint)
        if not pieces:
            raise VideoError(f"{self._source.name} has no frames at the times asked for. Analyse it again.")
        return sorted(pieces, key=lambda piece: piece.start_s)

    def _cut_in_one_pass(self, parts: list[tuple[Output, Span]], paint: Painter | None) -> list[Piece]:
        tags = {"description": EXPORTED_TAG} | ({"comment": SIMULATED_TAG} if self._source.simulated else {})
        written: list[Piece] = []
        with (
            Sound(*self._paths) as sound,
            closing(self._video.excerpts(span for _, span in parts)) as excerpts,
            closing(prefetch(excerpts, 4)) as frames,
        ):
            for output, own in itertools.groupby(frames, lambda item: parts[item[0]][0]):
                pieces: list[Piece] = []
                with (
                    output.writing({"pieces": pieces}) as draft,
                    writing_video(draft, self.size, self._video.fps, tags, sound=sound.exists) as writer,
                ):
                    for number, frame, duration_s in own:
                        if not pieces or pieces[-1].span != parts[number][1]:
                            pieces.append(Piece(parts[number][1], frame.time_s, round(writer.time_s, 6)))
                        picture = frame.crop(frame.whole, self.size)
                        if paint:
                            paint(picture, frame.time_s)
                        writer.add(picture, duration_s)
                        for samples in sound.read(frame.stamp, writer.samples_due) if frame.stamp else ():
                            writer.add_sound(samples)
                        self._done_s += duration_s
                        if self._progress:
                            self._progress(min(self._done_s, self._total_s), self._total_s)
                written += pieces
        return written


def locate(source: Source, given: Sequence[Path] | None = None) -> list[Path]:
    """The files of a match's recording: those `given`, or else those that were analysed.

    It reads them whole, and raises `VideoError` if one is missing or they are another video.
    """
    paths = [*map(Path, given)] if given else [Path(chapter.path) for chapter in source.chapters]
    if not paths:
        raise VideoError("This match was not made from a video file, so it has no footage.")
    if not given and (missing := [path for path in paths if not path.exists()]):
        raise VideoError(f"The video is no longer at {missing[0]}. Say where it is with --video.")
    if sha256_of(*paths) != source.sha256:
        names = ", ".join(Path(chapter.path).name for chapter in source.chapters)
        raise VideoError(
            f"{', '.join(map(str, paths))} is not the video that this match was made from."
            f" Give {names} with --video{', once for each and in that order' * (len(source.chapters) > 1)}."
        )
    return paths


def _passes(parts: Sequence[tuple[Output, Span]]) -> list[list[tuple[Output, Span]]]:
    """As few runs as there can be, in each of which the spans do not overlap."""
    runs: list[list[tuple[Output, Span]]] = []
    for output, span in parts:
        if (run := next((run for run in runs if run[-1][1].end_s <= span.start_s), None)) is None:
            runs.append(run := [])
        run.append((output, span))
    return runs


def is_exported(path: Path) -> bool:
    """Whether a `Cutter` wrote it. Raises `VideoError` if it is no video."""
    with main_video(path) as stream:
        return stream.container.metadata.get("description") == EXPORTED_TAG
