"""Analyse every video in a folder."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from os import PathLike
from pathlib import Path

from rallysdk.batch.cluster import ray_workers
from rallysdk.batch.discovery import FoundVideo, find_recordings, split_at_analysed
from rallysdk.batch.dispatch import dispatch
from rallysdk.batch.index import write_index
from rallysdk.batch.local import local_workers
from rallysdk.batch.output_folder import INDEX, BatchCache, OutputFolder, has_match
from rallysdk.batch.plan import FolderAssignment, assign_folders, model_files, settings_digest
from rallysdk.batch.records import BatchRecord, ReportOptions
from rallysdk.batch.results import BatchProgress, BatchResult, VideoResult
from rallysdk.batch.task import ExportedClip, Task
from rallysdk.digests import digest
from rallysdk.errors import DataError, RallyError, SettingsError, VideoError
from rallysdk.output import Output
from rallysdk.pipeline.arguments import InfoChanges
from rallysdk.pipeline.settings import Settings
from rallysdk.progress import cancellable
from rallysdk.units import Units, speed_unit

APART = "{} runs on into {}, but each has a match already. To join them, move the second match's folder away."
TIMEOUT_S = 180.0
SLOWEST_BYTES_PER_S = 5e6
"""A worker may be silent for `TIMEOUT_S`, and for as long again as reading its video at this rate would take."""


def analyze_folder(
    folder: str | PathLike[str],
    out: str | PathLike[str],
    *,
    sheet: str | PathLike[str] | None = None,
    sport: str | None = None,
    settings: Settings | None = None,
    jobs: int | None = None,
    ray: str | None = None,
    units: Units | None = None,
    pdf: bool | None = None,
    playable: bool | None = None,
    force: bool = False,
    progress: Callable[[BatchProgress], None] | None = None,
    cancel: threading.Event | None = None,
) -> BatchResult:
    """Give each recording under `folder` a match folder with a report in `out`, and write an index page there.

    A later run redoes only what has changed, and resumes one that was stopped. A video that cannot be analysed is
    an outcome, not an exception. `sheet` is described in docs/batch.md; `sport` is for the videos that it gives none.
    `jobs` videos are analysed at a time, in processes of their own, here or on the Ray cluster at the address `ray`.
    `units`, `pdf` and `playable` hold for later runs too. An edited report is replaced only with `force`.
    Raises a `RallyError` for what concerns them all: the sheet, `out`, a model, the device or the cluster.
    """
    folder, output = Path(folder).resolve(), OutputFolder(Path(out).resolve())
    _check(folder, jobs, units, sport)

    recordings, closed = find_recordings(folder)
    stored = output.records()
    if not (recordings or closed or stored):
        raise DataError(f"{folder} holds no videos, such as MP4 or MOV files. Check the path.")
    analysed = {record.video for path, record in stored.items() if has_match(path)}
    parts = [split_at_analysed(recording, analysed) for recording in recordings]
    recordings = [part for own in parts for part in own]
    details, warnings = _read_sheet(Path(sheet), folder, recordings, stored, sport) if sheet else ({}, [])
    warnings += [APART.format(own[0].name, own[1].name) for own in parts if len(own) > 1]
    with output.locked() as cache:
        index = Output(output.path / INDEX, "a batch's index", force=force)
        index.check()
        requested = ReportOptions(units, playable, pdf)
        cache.reports = replace(cache.reports, **{k: v for k, v in asdict(requested).items() if v is not None})
        run = _BatchRun(output, cache, settings or Settings(), requested, force, cancellable(progress, cancel, folder))
        readable, unreadable = run.read(recordings)
        stored = output.records()
        assignment = assign_folders(readable, stored, details, sport, output)
        outcomes = [VideoResult(name, "failed", notes=[reason]) for name, reason in (closed | unreadable).items()]
        outcomes += run.perform(list(run.tasks(assignment, stored)), jobs, ray)
        outcomes = sorted(_with_copies(outcomes, assignment), key=lambda outcome: outcome.video)
        linked = (Path(path).parent for record in assignment.records.values() for path in record.paths)
        write_index(index, folder.name, outcomes, private={folder.parent, output.path.parent, *linked})
    return BatchResult(outcomes, index.path, warnings)


def _check(folder: Path, jobs: int | None, units: Units | None, sport: str | None) -> None:
    if not folder.is_dir():
        advice = "For one video, use `rally analyze`." if folder.exists() else "Check the path."
        raise DataError(f"{folder} is not a folder. {advice}")
    if jobs is not None and jobs < 1:
        raise SettingsError(f"The number of jobs must be 1 or more, not {jobs}.")
    if units is not None:
        speed_unit(units)
    if sport is not None:
        from rallysdk.pipeline.match_info import MatchInfo

        MatchInfo(sport).check()


def _read_sheet(
    path: Path, folder: Path, recordings: list[FoundVideo], stored: Mapping[Path, BatchRecord], sport: str | None
) -> tuple[dict[str, InfoChanges], list[str]]:
    from rallysdk.batch.sheet import read_sheet  # it takes longer to import than an unchanged rerun takes to run

    files = {file.relative_to(folder).as_posix(): each.name for each in recordings for file in each.files}
    sheet = read_sheet(path, files, [record.video for record in stored.values()], sport)
    unread = f"These columns of {path} were not read: {', '.join(sheet.unread_columns)}."
    return sheet.details, [unread] if sheet.unread_columns else []


@dataclass(frozen=True)
class _BatchRun:
    output: OutputFolder
    cache: BatchCache
    settings: Settings
    requested: ReportOptions
    force: bool
    report_progress: Callable[[BatchProgress], None]

    def read(self, recordings: list[FoundVideo]) -> tuple[dict[FoundVideo, list[str]], dict[str, str]]:
        """The SHA-256s of each recording that rallysdk did not export itself, and why the others cannot be read."""
        readable, unreadable = {}, {}
        for number, recording in enumerate(recordings):
            self.report_progress(BatchProgress("reading", number / len(recordings), number, len(recordings)))
            try:
                if (sha256s := list(map(self.cache.sha256, recording.files)))[0] not in self.cache.made_by_us:
                    readable[recording] = sha256s
            except VideoError as error:
                unreadable[recording.name] = str(error)
        self.output.save(self.cache)
        return readable, unreadable

    def tasks(self, assignment: FolderAssignment, stored: Mapping[Path, BatchRecord]) -> Iterator[Task]:
        """One for each match, those whose video has gone included."""
        settings_key = settings_digest(self.settings, self.cache)
        settings = replace(self.settings, **model_files(self.settings))  # type: ignore[arg-type]
        kept = {folder: record for folder, record in stored.items() if has_match(folder)}
        for folder, record in (kept | assignment.records).items():
            if not (gone := folder not in assignment.records):
                recipe = digest(settings_key, record.paths, record.contents)
                if record.changes or record.recipe != recipe:
                    record = replace(record, recipe=recipe, summary=None)
            size_bytes = 0 if gone else sum(map(_size_bytes, record.paths))
            timeout_s = TIMEOUT_S + size_bytes / SLOWEST_BYTES_PER_S
            yield Task(
                folder, record, gone, settings, self.requested, self.cache.reports, self.force, size_bytes, timeout_s
            )

    def perform(self, tasks: list[Task], jobs: int | None, ray: str | None) -> Iterator[VideoResult]:
        due = []
        for task in tasks:
            if task.is_done:
                yield task.outcome("unchanged", task.record.summary)
            else:
                due.append(task)
        if not due:
            return
        sharing = jobs, len(due), self.settings.device
        with ray_workers(ray, *sharing) if ray else local_workers(*sharing) as (workers, threads):
            settings = replace(due[0].settings, threads=self.settings.threads or threads)
            due = [replace(task, settings=settings) for task in due]
            with closing(dispatch(due, workers, self.report_progress)) as results:
                for task, result in results:
                    if isinstance(result, RallyError):
                        raise result
                    if isinstance(result, ExportedClip):
                        self.cache.made_by_us.add(task.record.contents[0])
                    else:
                        yield result


def _size_bytes(path: str) -> int:
    try:
        return Path(path).stat().st_size
    except OSError:  # its worker will say so
        return 0


def _with_copies(outcomes: list[VideoResult], assignment: FolderAssignment) -> Iterator[VideoResult]:
    yield from outcomes
    present = {outcome.video: outcome for outcome in outcomes if outcome.status != "kept"}
    for copy, original in assignment.copies.items():
        if original in present:
            yield VideoResult(
                copy, "failed" if present[original].status == "failed" else "copy", notes=[f"The same as {original}."]
            )
