"""What makes two recordings the same one: their bytes."""

import hashlib
import os
import stat
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rallysdk.errors import VideoError, os_errors_as


@dataclass(frozen=True)
class SourceFiles:
    """A video's files, which are read only once, and only if they must be told from another's."""

    paths: list[Path]

    @cached_property
    def sha256(self) -> str:
        return sha256_of(*self.paths)

    @property
    def resolved(self) -> list[str]:
        return [str(path.resolve()) for path in self.paths]


def sha256_of(*chapters: Path) -> str:
    """Of the files' contents, one after the other."""
    digest = hashlib.sha256()
    for path in chapters:
        file_status(path)
        with os_errors_as(VideoError, f"{path} cannot be read"), path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def file_status(path: Path) -> os.stat_result:
    """Raises `VideoError` unless it is an ordinary file: a pipe or a device could make a reader wait for ever."""
    with os_errors_as(VideoError, f"{path} cannot be read"):
        try:
            status = path.stat()
        except FileNotFoundError as error:
            raise VideoError(f"{path} does not exist. Check the path.") from error
    if not stat.S_ISREG(status.st_mode):
        raise VideoError(f"{path} is not a file. Check the path.")
    return status
