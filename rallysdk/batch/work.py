"""Do a task, in a worker's process."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path

from rallysdk.api.match import Match
from rallysdk.atomic import clear_drafts
from rallysdk.batch.records import PDF, RECORD, REPORT, report_stamp, write_json
from rallysdk.batch.results import MatchSummary, VideoResult
from rallysdk.batch.task import ExportedClip, Task, TaskResult
from rallysdk.errors import MatchFolderError, ModelError, RallyError
from rallysdk.pipeline.arguments import InfoChanges
from rallysdk.pipeline.job import Job
from rallysdk.pipeline.match_info import MatchInfo, info_changes
from rallysdk.pipeline.models import LoadedModels
from rallysdk.pipeline.running import run_job
from rallysdk.report.files import ReportFiles
from rallysdk.report.match.write import write_report
from rallysdk.timeline.folder import MatchFolder
from rallysdk.timeline.timeline import MatchMetadata
from rallysdk.video.identity import SourceFiles
from rallysdk.video_export.cutting import is_exported

LOCK_WAIT_S = 30
"""A lost worker takes a moment to let go of its folder, and so does a correction."""
_models = lru_cache(1)(LoadedModels)


def perform(task: Task, progress: Callable[[float], None]) -> TaskResult:
    try:
        return _perform(task, progress)
    except ModelError as error:
        return error
    except RallyError as error:
        reason = str(error)
    except Exception as error:  # a fault of ours must not stop the other videos either
        reason = f"Unexpected {type(error).__name__}: {error}. `rally analyze` on this video shows where."
    return VideoResult(task.record.video, "failed", notes=[reason])


def _perform(task: Task, progress: Callable[[float], None]) -> TaskResult:
    folder, record, notes = MatchFolder(task.folder), task.record, []
    reports = [REPORT, *[PDF] * bool(task.defaults.pdf or (task.folder / PDF).exists())]
    playable = task.requested.playable if (task.folder / REPORT).exists() else task.defaults.playable
    playable = ReportFiles(task.folder / REPORT).is_playable(playable)

    def check_reports() -> None:
        for name in reports:  # they are the folder's own, whichever match it held
            ReportFiles(task.folder / name, force=task.force).check(playable and name == REPORT)

    if analysed := not task.video_gone and not _still_holds(task):
        recording = SourceFiles(list(map(Path, record.paths)))
        if is_exported(recording.paths[0]):
            return ExportedClip()
        with folder.writing(LOCK_WAIT_S):
            stored = folder.about_if_any()
            # Before the record is written, so that the archive has the earlier video's.
            if replaced := stored is not None and stored.source.sha256 != recording.sha256:
                notes.append(f"The video has changed. The earlier one's match is kept in {folder.archive().name}.")
            # Details that are refused must not be recorded, or every later run would be refused too.
            job = Job(recording, task.folder, _changes(task, recording, stored), task.force or replaced)
            write_json(task.folder / RECORD, replace(record, reported="", summary=None))
        check_reports()
        run_job(job, _models(task.settings), lambda done_s, all_s: progress(min(1.0, done_s / all_s) if all_s else 0.0))
        record = replace(record, changes={}, continues=False)
    with folder.writing(LOCK_WAIT_S):  # so that no correction slips in between the report and its stamp
        clear_drafts(task.folder)
        check_reports()
        folder.set_units(task.requested.units or folder.about().settings.get("units") or task.defaults.units)
        timeline = folder.read()
        for name in reports:
            write_report(
                timeline,
                task.folder / name,
                units=task.requested.units,
                playable=playable and name == REPORT,
                force=True,
                progress=lambda *_: progress(1.0),
            )
        summary = _summary(Match(timeline))
        write_json(task.folder / RECORD, replace(record, reported=report_stamp(task.folder), summary=summary))
    return task.outcome("analysed" if analysed else "updated", summary, *notes)


def _changes(task: Task, recording: SourceFiles, stored: MatchMetadata | None) -> InfoChanges:
    """The changes to make to the details that the folder has for this video."""
    record, changes = task.record, {**info_changes(capture_fps=task.settings.capture_fps), **task.record.changes}
    if stored and stored.source.sha256 == recording.sha256:
        marked = stored.settings.get("court_points")  # which are those of one sport's court
        return {name: value for name, value in changes.items() if not (marked and name == "sport")}
    if not (stored and record.continues):
        return record.details | changes
    details = MatchInfo.from_stored(stored.settings)
    if stored.source.name != Path(recording.resolved[0]).name:  # they were given for another start
        details = details.changed(dict.fromkeys(("start_s", "end_s", "near", "far", "score")))
    return {name: value for name, value in asdict(details.changed(changes)).items() if value}


def _still_holds(task: Task) -> bool:
    folder, summary = MatchFolder(task.folder), task.record.summary
    with suppress(MatchFolderError):
        return bool(summary and folder.read().about.match_id == summary.match_id and folder.has_corrections_applied())
    return False


def _summary(match: Match) -> MatchSummary:
    about = match.about
    teams = [[player.name for player in about.players if player.starts == end] for end in ("near", "far")]
    extent = about.source.duration_s, len(match.rallies), len(match.shots)
    return MatchSummary(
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
