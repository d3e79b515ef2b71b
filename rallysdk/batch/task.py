"""One match's work, as it is handed to a worker, and what comes back."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from rallysdk.api.settings import Settings
from rallysdk.batch.records import PDF, Record, report_stamp
from rallysdk.batch.results import Outcome, Status, Summary
from rallysdk.errors import RallyError
from rallysdk.units import Units


@dataclass(frozen=True)
class Task:
    folder: Path
    record: Record
    """With a summary, the stored match still holds and needs only its reports."""
    video_gone: bool
    settings: Settings
    sport: str | None
    units: Units
    pdf: bool
    size_bytes: int
    patience_s: float
    """A worker that is silent for longer has hung."""

    @property
    def is_done(self) -> bool:
        has_pdf = not self.pdf or (self.folder / PDF).is_file()
        with suppress(OSError):  # its worker will say what is wrong with the folder
            return has_pdf and self.record.reported == report_stamp(self.folder, self.units)
        return False

    def outcome(self, status: Status, summary: Summary | None) -> Outcome:
        if self.video_gone:
            return Outcome(self.record.video, "kept", self.folder, summary, ["The video has gone; its match is kept."])
        return Outcome(self.record.video, status, self.folder, summary)


@dataclass(frozen=True)
class MadeByUs:
    """The video is a clip or an overlay, and no match."""


Ending = Outcome | MadeByUs | RallyError
"""An error is one that every other video would meet too."""


class WorkerLost(Exception):
    """The process died or hung. Another may do better."""


class Worker(Protocol):
    def run(self, task: Task) -> Iterator[float | Ending]:
        """The share done, now and then, and last how it ended. Raises `WorkerLost`."""
        ...

    def close(self) -> None:
        """Stop for good, at once, from any thread."""
        ...
