"""What makes two recordings the same one: their bytes."""

import hashlib
from pathlib import Path

from rallysdk.errors import VideoError


def sha256_of(*chapters: Path) -> str:
    """Of the files' contents, one after the other."""
    digest = hashlib.sha256()
    for path in chapters:
        check_is_file(path)
        try:
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        except OSError as error:
            raise VideoError(f"{path} cannot be read: {error.strerror}.") from error
    return digest.hexdigest()


def check_is_file(path: Path) -> None:
    """A pipe or a device could make a reader wait for ever."""
    if not path.is_file():
        raise VideoError(f"{path} {'is not a file' if path.exists() else 'does not exist'}. Check the path.")
