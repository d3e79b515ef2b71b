"""Find the recordings in a folder and those inside it."""

import os
import stat
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from rallysdk.video.split_recordings import join_chapters
from rallysdk.video.suffixes import VIDEO_SUFFIXES

SYSTEM_FOLDERS = {
    *("$recycle.bin", "recycler", "system volume information", "__macosx", "network trash folder", "lost+found"),
    *("@eadir", "@recycle", "@recently-snapshot", "@transcode", "#recycle", "#snapshot"),  # a NAS's
}
BATCH_MARK = ".rally-batch"
OUR_MARKS = (BATCH_MARK, ".rally")
"""Files that say that a folder is a batch's output, or a match's."""


@dataclass(frozen=True)
class FoundVideo:
    name: str
    """Its first file, from the batch's folder, with forward slashes."""
    files: tuple[Path, ...]
    """Several only if the camera split it."""


def find_recordings(folder: Path) -> tuple[list[FoundVideo], dict[str, str]]:
    """Those under an absolute path, by name; and why each folder that could not be opened was not."""
    recordings: list[FoundVideo] = []
    closed: dict[str, str] = {}
    waiting, visited = [folder], set(folder.resolve().parents)
    while waiting:
        if (real := (here := waiting.pop()).resolve()) in visited:
            continue
        visited.add(real)
        try:
            entries = sorted(path for path in here.iterdir() if not _is_hidden(path))
            folders = [path for path in entries if path.is_dir()]
        except OSError as error:
            closed[here.relative_to(folder).as_posix()] = f"{here} cannot be opened: {error.strerror}."
            continue
        for inner in filter(_may_hold_recordings, folders):
            waiting.insert(0 if inner.is_symlink() else len(waiting), inner)  # a folder's own name wins over a link's
        videos = [path for path in entries if path.suffix.lower() in VIDEO_SUFFIXES and path not in folders]
        for files in join_chapters(videos):
            recordings.append(FoundVideo(files[0].relative_to(folder).as_posix(), tuple(files)))
    return sorted(recordings, key=lambda recording: recording.name), closed


def split_at_analysed(recording: FoundVideo, analysed: Collection[str]) -> list[FoundVideo]:
    """Files that were `analysed` as matches of their own stay so, since their corrections hold for no other video."""
    parts: list[FoundVideo] = []
    for file in recording.files:
        name = PurePosixPath(recording.name).with_name(file.name).as_posix()
        if not parts or (name in analysed and recording.name in analysed):
            parts.append(FoundVideo(name, ()))
        parts[-1] = FoundVideo(parts[-1].name, (*parts[-1].files, file))
    return parts


def _is_hidden(path: Path) -> bool:
    return path.name.startswith(".") or bool(
        getattr(path.lstat(), "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN  # Windows
    )


def _may_hold_recordings(folder: Path) -> bool:
    return folder.name.lower() not in SYSTEM_FOLDERS and not any(os.path.lexists(folder / mark) for mark in OUR_MARKS)
