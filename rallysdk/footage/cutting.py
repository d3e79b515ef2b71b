"""Copy stretches of a match's recording into a new video, frame for frame and with their sound."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from rallysdk.arrays import Picture
from rallysdk.errors import OutputError, VideoError
from rallysdk.footage.locate import locate
from rallysdk.output import check_output
from rallysdk.timeline.spans import Span
from rallysdk.timeline.timeline import Chapter, Source
from rallysdk.video.container import main_video
from rallysdk.video.prefetch import prefetch
from rallysdk.video.reader import SIMULATED_TAG, Video
from rallysdk.video.sound import Sound
from rallysdk.video.writer import writing_video

FOOTAGE_TAG = "Cut by rallysdk"
MAX_SIZE_PX = (1920, 1080)
"""The longer side and the shorter."""

Progress = Callable[[float, float | None], None]
"""Told the seconds of video written, and how many there will be."""
Painter = Callable[[Picture, float], None]
"""Draws on the picture of a time."""


class Cutter:
    """Finds the recording, and raises `OutputError` at once unless all the `outputs` may be written."""

    def __init__(
        self, source: Source, given: Sequence[Path] | None, outputs: Sequence[Path], progress: Progress | None = None
    ) -> None:
        for path in outputs:
            _check_replaceable(path, [*(given or ()), *(Path(chapter.path) for chapter in source.chapters)])
        self._paths, self._source, self._progress = locate(source, given), source, progress
        self._video = Video(*self._paths)
        width, height = self._video.size
        scale = min(1, MAX_SIZE_PX[0] / max(width, height), MAX_SIZE_PX[1] / min(width, height))
        self.size = round(width * scale) // 2 * 2, round(height * scale) // 2 * 2

    def cut(self, parts: Sequence[tuple[Path, Span]], paint: Painter | None = None) -> list[Chapter]:
        """Write each span to its file; spans that follow each other may share one. They start in order.

        Gives, for each span that has a frame, the time of its first in the match and in the file.
        """
        self._done_s, pieces = 0.0, []
        self._total_s = sum(min(span.end_s, self._source.duration_s) - span.start_s for _, span in parts)
        for run in _passes(parts):
            pieces += self._cut_in_one_pass(run, paint)
        if not pieces:
            raise VideoError(f"{self._source.name} has no frames at the times asked for. Analyse it again.")
        return sorted(pieces, key=lambda piece: piece.start_s)

    def _cut_in_one_pass(self, parts: list[tuple[Path, Span]], paint: Painter | None) -> list[Chapter]:
        tags = {"description": FOOTAGE_TAG} | ({"comment": SIMULATED_TAG} if self._source.simulated else {})
        pieces: dict[int, Chapter] = {}
        with (
            Sound(*self._paths) as sound,
            closing(self._video.excerpts(span for _, span in parts)) as excerpts,
            closing(prefetch(excerpts, 4)) as frames,
        ):
            for path, own in itertools.groupby(frames, lambda item: parts[item[0]][0]):
                with writing_video(path, self.size, self._video.fps, tags, sound=sound.exists) as writer:
                    for number, frame, duration_s in own:
                        if number not in pieces:
                            pieces[number] = Chapter(str(path.resolve()), frame.time_s, round(writer.time_s, 6))
                        picture = frame.crop(frame.whole, self.size)
                        if paint:
                            paint(picture, frame.time_s)
                        writer.add(picture, duration_s)
                        for samples in sound.read(frame.stamp, writer.samples_due) if frame.stamp else ():
                            writer.add_sound(samples)
                        self._done_s += duration_s
                        if self._progress:
                            self._progress(min(self._done_s, self._total_s), self._total_s)
        return list(pieces.values())


def _passes(parts: Sequence[tuple[Path, Span]]) -> list[list[tuple[Path, Span]]]:
    """As few runs as there can be, in each of which the spans do not overlap."""
    runs: list[list[tuple[Path, Span]]] = []
    for path, span in parts:
        if (run := next((run for run in runs if run[-1][1].end_s <= span.start_s), None)) is None:
            runs.append(run := [])
        run.append((path, span))
    return runs


def is_footage(path: Path) -> bool:
    """Whether a `Cutter` wrote it. Raises `VideoError` if it is no video."""
    with main_video(path) as stream:
        return stream.container.metadata.get("description") == FOOTAGE_TAG


def _check_replaceable(path: Path, sources: Sequence[Path]) -> None:
    check_output(path, "a video", ".mp4")
    if not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in sources):
        raise OutputError(f"{path} is the match's own video. Choose another name.")
    with suppress(VideoError):
        if is_footage(path):
            return
    raise OutputError(f"{path} exists, and rallysdk did not cut it. Choose another name, or move it away.")
