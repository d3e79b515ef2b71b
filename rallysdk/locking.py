"""One run at a time writes a folder."""

from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from rallysdk.errors import OutputError, os_errors_as

LOCK = ".lock"


def lock_folder(folder: Path, mark: str, wait_s: float = 0) -> AbstractContextManager[object]:
    """Create the folder with the file that marks it as ours, and hold it until the end of the `with` block."""
    with os_errors_as(OutputError, f"{folder} cannot be written"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / mark).touch()
        try:
            return FileLock(folder / LOCK).acquire(wait_s)
        except Timeout as error:
            raise OutputError(f"Another run is writing {folder}. Wait for it, or choose another folder.") from error
