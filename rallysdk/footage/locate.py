"""Find the recording that a match was made from."""

from collections.abc import Sequence
from pathlib import Path

from rallysdk.errors import VideoError
from rallysdk.timeline.timeline import Source
from rallysdk.video.identity import sha256_of


def locate(source: Source, given: Sequence[Path] | None = None) -> list[Path]:
    """Its files: those `given`, or else where they were. It reads them whole, and raises `VideoError` if one is
    missing or they are another video.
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
