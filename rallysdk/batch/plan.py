"""Decide which match folder each recording has, and what there is to do in it."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from importlib.resources import files
from pathlib import Path

from rallysdk.batch.discovery import FoundVideo
from rallysdk.batch.output_folder import BatchCache, OutputFolder, has_match
from rallysdk.batch.records import BatchRecord
from rallysdk.digests import code_digest, digest
from rallysdk.errors import DataError
from rallysdk.pipeline.arguments import InfoChanges
from rallysdk.pipeline.settings import Settings


@dataclass(frozen=True)
class FolderAssignment:
    records: dict[Path, BatchRecord]
    """By match folder, for each distinct recording."""
    copies: dict[str, str]
    """The name of the recording that has the same bytes."""


def assign_folders(
    recordings: Mapping[FoundVideo, list[str]],
    stored: Mapping[Path, BatchRecord],
    sheet: Mapping[str, InfoChanges],
    sport: str | None,
    output: OutputFolder,
) -> FolderAssignment:
    """`recordings` gives the SHA-256 of each one's files."""
    found = [
        BatchRecord(recording.name, [str(file.resolve()) for file in recording.files], contents)
        for recording, contents in recordings.items()
    ]
    distinct, copies = _without_copies(found, stored.values())
    rows: dict[str, InfoChanges] = {}
    for name in sheet:
        if rows.setdefault(original := copies.get(name, name), sheet[name]) != sheet[name]:
            raise DataError(f"The sheet has two different rows for {original} and its copy. Keep one.")
    folders = _former_folders(distinct, stored)
    new = [record.video for record in distinct if record.video not in folders]
    folders |= dict(zip(new, output.new_folders(new), strict=True))
    records = {}
    for record in distinct:
        folder = folders[record.video]
        carried = _carried_over(stored.get(folder, record), record)
        records[folder] = _with_sheet_row(carried, rows.get(record.video, {}), sport)
    # A folder for another part of a recording follows its video too, but the sheet is not about it.
    by_contents = {tuple(record.contents): record for record in distinct}
    held = {record.summary.match_id for record in records.values() if record.summary}
    for folder, before in stored.items():
        is_backup = before.summary is not None and before.summary.match_id in held
        if folder not in records and has_match(folder) and tuple(before.contents) in by_contents and not is_backup:
            records[folder] = _carried_over(before, by_contents[tuple(before.contents)])
    return FolderAssignment(records, copies)


def _carried_over(before: BatchRecord, found: BatchRecord) -> BatchRecord:
    """Nothing carries over to another video in the same place, since cameras use their names again."""
    if not set(before.contents) & set(found.contents):
        return found
    continues = before.continues or before.contents != found.contents
    return replace(before, video=found.video, paths=found.paths, contents=found.contents, continues=continues)


def _with_sheet_row(record: BatchRecord, row: InfoChanges, sport: str | None) -> BatchRecord:
    changes = record.changes | {name: new for name, new in row.items() if (name, new) not in record.details.items()}
    details = record.details | dict(row)
    if sport not in (None, record.sport) and not details.get("sport"):
        changes["sport"] = sport
    return replace(record, details=details, sport=sport or record.sport, changes=changes)


def settings_digest(settings: Settings, cache: BatchCache) -> str:
    """Stands for all but the video and its details that an analysis depends on, and loads no model to tell."""
    chosen = {name: value for name, value in asdict(settings).items() if name not in ("device", "threads")}
    own = {name: cache.sha256(path) for name, path in model_files(settings).items()}
    shipped = (files("rallysdk.models") / "manifest.json").read_text("utf-8")
    return digest(chosen | own, shipped, code_digest())


def model_files(settings: Settings) -> dict[str, Path]:
    """The user's own, by setting. A YOLO may be a name instead."""
    paths = {name: Path(value) for name, value in asdict(settings).items() if name.endswith("_model") and value}
    return {name: path.absolute() for name, path in paths.items() if path.is_file()}


def _without_copies(
    found: list[BatchRecord], stored: Iterable[BatchRecord]
) -> tuple[list[BatchRecord], dict[str, str]]:
    """The original is the one with the most chapters, or else the one that was analysed before."""
    known = {record.video for record in stored}
    holders: dict[str, BatchRecord] = {}
    copies = {}
    for record in sorted(found, key=lambda one: (-len(one.contents), one.video not in known, len(one.video))):
        holder = holders.get(record.contents[0])
        if holder and set(record.contents) <= set(holder.contents):
            copies[record.video] = holder.video
        else:
            holders |= dict.fromkeys(record.contents, record)
    return [record for record in found if record.video not in copies], copies


def _former_folders(found: list[BatchRecord], stored: Mapping[Path, BatchRecord]) -> dict[str, Path]:
    """By the same content; then by a chapter in common; then, for a replaced video, by the same place."""
    keys_by_priority: list[Callable[[BatchRecord], Iterable[Hashable]]] = [
        lambda record: [tuple(record.contents)],
        lambda record: record.contents,
        lambda record: record.paths,
    ]
    folders: dict[str, Path] = {}
    free = dict(sorted(stored.items(), key=lambda entry: not entry[1].recipe))  # the batch's own folders first
    for keys in keys_by_priority:
        by_key = {key: folder for folder, record in reversed(free.items()) for key in keys(record)}
        for record in (record for record in found if record.video not in folders):
            if folder := next((by_key[key] for key in keys(record) if by_key.get(key) in free), None):
                folders[record.video] = folder
                del free[folder]
    return folders
