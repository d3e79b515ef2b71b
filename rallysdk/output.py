"""Write a file whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rallysdk.errors import OutputError


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` if nothing goes wrong. Raises `OutputError` on entry
    if it could not, so that a long job need not run first.
    """
    try:
        if path.is_dir() or (path.exists() and not os.access(path, os.W_OK)):
            raise OutputError(f"{path} {'is a folder' if path.is_dir() else 'is read-only'}. Choose another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as folder:
            yield (draft := Path(folder, path.name))
            if draft.exists():
                draft.replace(path)
    except OSError as error:
        raise OutputError(f"{path} cannot be written: {error.strerror or error}. Choose another place.") from error


def check_output(path: Path, what: str, *suffixes: str) -> None:
    """Raise `OutputError` unless `what`, a file with one of the suffixes, can be written there."""
    if path.suffix.lower() not in suffixes:
        raise OutputError(f"{path} cannot be {what}: its name must end in {' or '.join(suffixes)}.")
    missing = [folder for folder in path.parents if not os.path.lexists(folder)]
    with drafting(path):
        pass
    for folder in missing:
        with suppress(OSError):  # "new/..", or one that another run has written to since
            folder.rmdir()


def check_report_path(path: Path, *videos: str | Path) -> None:
    check_output(path, "a report", ".html", ".htm", ".pdf")
    if path.exists() and any(map(path.samefile, filter(os.path.exists, videos))):
        raise OutputError(f"{path} is the video itself. Choose another name for the report.")


def is_empty_folder(path: Path) -> bool:
    """Hidden files, which file browsers leave behind, do not count."""
    return path.is_dir() and all(entry.name.startswith(".") and entry.is_file() for entry in path.iterdir())
