"""How a long job tells its progress, and is cancelled. An exception from a callback stops the job."""

import threading
from collections.abc import Callable
from pathlib import Path

from rallysdk.errors import Cancelled

Progress = Callable[[float, float | None], None]
"""Is told the seconds of video done, and how many there are in all, if that is known."""
FractionProgress = Callable[[float], object]
"""Is told how much is done, from 0 to 1."""


def cancellable(
    progress: Callable[..., object] | None, cancel: threading.Event | None, subject: Path
) -> Callable[..., None]:
    """A callback that raises `Cancelled` once `cancel` is set, and until then passes its arguments to `progress`."""

    def report(*state: object) -> None:
        if cancel is not None and cancel.is_set():
            raise Cancelled(f"The analysis of {subject} was cancelled.")
        if progress is not None:
            progress(*state)

    return report
