"""Do a task, in a worker's process."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from rallysdk.api.analyzer import Analyzer
from rallysdk.api.match import Match, load
from rallysdk.batch.records import PDF, REPORT, report_stamp
from rallysdk.batch.results import Outcome, Summary
from rallysdk.batch.shelf import clear_drafts
from rallysdk.batch.task import Ending, MadeByUs, Task
from rallysdk.errors import MatchFolderError, ModelError, RallyError
from rallysdk.footage.cutting import is_footage
from rallysdk.timeline.folder import MatchFolder
from rallysdk.video.identity import sha256_of

LOCK_PATIENCE_S = 30
_analyzer = lru_cache(1)(Analyzer)


def perform(task: Task, progress: Callable[[float], None]) -> Ending:
    try:
        return _perform(task, progress)
    except ModelError as error:
        return error
    except RallyError as error:
        reason = str(error)
    except Exception as error:  # a fault of ours must not stop the other videos either
        reason = f"Unexpected {type(error).__name__}: {error}. `rally analyze` on this video shows where."
    return Outcome(task.record.video, "failed", notes=[reason])


def _perform(task: Task, progress: Callable[[float], None]) -> Ending:
    record, files = task.record, list(map(Path, task.record.paths))
    analysed = not task.video_gone and not _still_holds(task)
    if analysed:
        if is_footage(files[0]):
            return MadeByUs()
        with _held(task.folder):
            replace(record, reported="", summary=None).write(task.folder)
        _analyzer(task.settings).analyze(
            files,
            out=task.folder,
            progress=lambda done_s, total_s: progress(min(1.0, done_s / total_s) if total_s else 0.0),
            **asdict(replace(record.details, sport=record.details.sport or task.sport)) | _given_court(task),
        )
    with _held(task.folder):  # so that no correction slips in between the report and its stamp
        clear_drafts(task.folder)
        match = load(task.folder)
        match.report(task.folder / REPORT, units=task.units)
        if task.pdf or (task.folder / PDF).exists():
            match.report(task.folder / PDF, units=task.units)
        summary = _summary(match)
        replace(record, reported=report_stamp(task.folder, task.units), summary=summary).write(task.folder)
    return task.outcome("analysed" if analysed else "updated", summary)


def _held(folder: Path) -> AbstractContextManager[None]:
    """A lost worker takes a moment to let go of its folder, and so does a correction."""
    if (lock := folder / ".lock").exists():
        with suppress(OSError), FileLock(lock, timeout=LOCK_PATIENCE_S):  # `writing` says what is wrong
            pass
    return MatchFolder(folder).writing()


def _still_holds(task: Task) -> bool:
    folder, summary = MatchFolder(task.folder), task.record.summary
    with suppress(MatchFolderError):
        return bool(summary and folder.read().about.match_id == summary.match_id and folder.has_corrections_applied())
    return False


def _given_court(task: Task) -> dict[str, Any]:
    """No sheet has court points, so those that `rally analyze` was given for this video stay."""
    with suppress(MatchFolderError):
        about = MatchFolder(task.folder).about()
        if about.settings.get("court_points") and about.source.sha256 == sha256_of(*map(Path, task.record.paths)):
            return {"court_points": about.settings["court_points"], "sport": about.settings["sport"]}
    return {}


def _summary(match: Match) -> Summary:
    about = match.about
    teams = [[player.name for player in about.players if player.starts == end] for end in ("near", "far")]
    extent = about.source.duration_s, len(match.rallies), len(match.shots)
    return Summary(
        about.match_id,
        about.sport,
        teams,
        about.date,
        about.event,
        *extent,
        about.source.simulated,
        about.warnings,
        score=match.points["score"][-1] if len(match.points) else None,
        doubtful_points=int(match.points["doubtful"].sum()),
    )
