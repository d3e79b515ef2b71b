"""One match's work, as it is handed to a worker, and what comes back."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from rallysdk.batch.records import PDF, REPORT, BatchRecord, ReportOptions, report_stamp
from rallysdk.batch.results import MatchSummary, Status, VideoResult
from rallysdk.errors import RallyError
from rallysdk.pipeline.settings import Settings
from rallysdk.report.files import ReportFiles


@dataclass(frozen=True)
class Task:
    folder: Path
    record: BatchRecord
    """With a summary, the stored match still holds and needs only its reports."""
    video_gone: bool
    settings: Settings
    requested: ReportOptions
    """Those that this run was given."""
    defaults: ReportOptions
    """Those of this run or an earlier one, for a match that has no choice of its own."""
    force: bool
    size_bytes: int
    timeout_s: float
    """A worker that is silent for longer has hung."""

    @property
    def is_done(self) -> bool:
        with suppress(OSError):  # its worker will say what is wrong with the folder
            if self.force or self.record.summary is None or self.record.reported != report_stamp(self.folder):
                return False
            options = ReportFiles(self.folder / REPORT).report.last_options()
            as_requested = all(
                getattr(self.requested, name) in (None, options.get(name)) for name in ("units", "playable")
            )
            return as_requested and (not self.defaults.pdf or (self.folder / PDF).is_file())
        return False

    def outcome(self, status: Status, summary: MatchSummary | None, *notes: str) -> VideoResult:
        if self.video_gone:
            return VideoResult(
                self.record.video, "kept", self.folder, summary, ["The video has gone; its match is kept."]
            )
        return VideoResult(self.record.video, status, self.folder, summary, list(notes))


@dataclass(frozen=True)
class ExportedClip:
    """The video is a clip or an overlay that rallysdk wrote, so it gets no match."""


TaskResult = VideoResult | ExportedClip | RallyError
"""An error is one that every other video would meet too."""


class WorkerLost(Exception):
    """The process died or hung. Another may do better."""


class Worker(Protocol):
    def run(self, task: Task) -> Iterator[float | TaskResult]:
        """The fraction done, now and then, and last how it ended. Raises `WorkerLost`."""
        ...

    def close(self) -> None:
        """Stop for good, at once, from any thread."""
        ...
