"""Decide which match folder each recording has, and what there is to do in it."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from rallysdk.api.settings import Settings
from rallysdk.batch.finding import Recording
from rallysdk.batch.records import Details, Record, digest
from rallysdk.batch.shelf import Contents, Shelf, has_match
from rallysdk.errors import DataError


@dataclass(frozen=True)
class Plan:
    wanted: dict[Path, Record]
    """By match folder, for each distinct recording."""
    copies: dict[str, str]
    """The name of the recording that has the same bytes."""
    replaced: dict[Path, Path]
    """The match folders whose video, or a chapter of it, gives way; and the archive that is to keep each."""


def plan(
    recordings: Mapping[Recording, list[str]], stored: Mapping[Path, Record], sheet: Mapping[str, Details], shelf: Shelf
) -> Plan:
    """`recordings` gives each one's contents. A match that the sheet leaves out keeps the details that it has,
    unless another video has taken its place: cameras use their names again.
    """
    found = [
        Record(recording.name, [str(file.resolve()) for file in recording.files], contents)
        for recording, contents in recordings.items()
    ]
    distinct, copies = _without_copies(found, stored.values())
    details: dict[str, Details] = {}
    for name in sheet:
        if details.setdefault(original := copies.get(name, name), sheet[name]) != sheet[name]:
            raise DataError(f"The sheet has two different rows for {original} and its copy. Keep one.")
    folders = _former_folders(distinct, stored)
    new = [record.video for record in distinct if record.video not in folders]
    folders |= dict(zip(new, shelf.new_folders(new), strict=True))
    wanted, replaced = {}, {}
    for record in distinct:
        before = stored.get(folder := folders[record.video], record)
        lost = set(before.contents) - set(record.contents)
        earlier = Details() if len(lost) == len(before.paths) else before.details
        wanted[folder] = replace(record, details=details.get(record.video, earlier))
        if lost and has_match(folder):
            replaced[folder] = folder.with_name(f"{folder.name}.{digest(before.contents)[:8]}.zip")
    return Plan(wanted, copies, replaced)


def method(settings: Settings, sport: str | None, contents: Contents) -> str:
    """Stands for all but the video and its details that an analysis depends on, and loads no model to tell."""
    chosen = {name: value for name, value in asdict(settings).items() if name not in ("device", "threads")}
    own = {name: contents.sha256(path) for name, path in model_files(settings).items()}
    shipped = (files("rallysdk.models") / "manifest.json").read_text()
    return digest(chosen | own, sport, shipped, version("rallysdk"))


def model_files(settings: Settings) -> dict[str, Path]:
    """The user's own, by setting. A YOLO may be a name instead."""
    paths = {name: Path(value) for name, value in asdict(settings).items() if name.endswith("_model") and value}
    return {name: path.absolute() for name, path in paths.items() if path.is_file()}


def _without_copies(found: list[Record], stored: Iterable[Record]) -> tuple[list[Record], dict[str, str]]:
    """The original is the one with the most chapters, or else the one that was analysed before."""
    known = {record.video for record in stored}
    holders: dict[str, Record] = {}
    copies = {}
    for record in sorted(found, key=lambda one: (-len(one.contents), one.video not in known, len(one.video))):
        holder = holders.get(record.contents[0])
        if holder and set(record.contents) <= set(holder.contents):
            copies[record.video] = holder.video
        else:
            holders |= dict.fromkeys(record.contents, record)
    return [record for record in found if record.video not in copies], copies


def _former_folders(found: list[Record], stored: Mapping[Path, Record]) -> dict[str, Path]:
    """By the same content; then by a chapter in common; then, for a replaced video, by the same place."""
    likenesses: list[Callable[[Record], Iterable[Hashable]]] = [
        lambda record: [tuple(record.contents)],
        lambda record: record.contents,
        lambda record: record.paths,
    ]
    folders: dict[str, Path] = {}
    free = dict(stored)
    for marks in likenesses:
        marked = {mark: folder for folder, record in reversed(free.items()) for mark in marks(record)}
        for record in (record for record in found if record.video not in folders):
            if folder := next((marked[mark] for mark in marks(record) if marked.get(mark) in free), None):
                folders[record.video] = folder
                del free[folder]
    return folders
