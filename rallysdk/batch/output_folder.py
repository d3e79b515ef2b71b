"""The output folder: a match folder for each recording, and what is known of the files' contents."""

import itertools
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pathvalidate import sanitize_filename

from rallysdk.atomic import clear_drafts, move
from rallysdk.batch.discovery import BATCH_MARK
from rallysdk.batch.records import PDF, RECORD, REPORT, BatchRecord, ReportOptions, read_json, write_json
from rallysdk.errors import MatchFolderError, OutputError, os_errors_as
from rallysdk.locking import lock_folder
from rallysdk.output import RECEIPTS, is_empty_folder
from rallysdk.video.identity import file_status, sha256_of

INDEX = "index.html"
MAX_NAME_BYTES = 80


@dataclass
class BatchCache:
    """A file is read again only once its size, its times or its place on the disk have changed."""

    sha256s: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By path: the file's size, times and inode, and its SHA-256."""
    made_by_us: set[str] = field(default_factory=set)
    """The SHA-256s of clips and overlays."""
    reports: ReportOptions = field(default_factory=ReportOptions)
    """The options that earlier runs were given, for the matches that are still to come."""

    def sha256(self, path: Path) -> str:
        """Raises `VideoError` if it cannot be read."""
        status = file_status(path)
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        if stamp != self.sha256s.get(str(path), (None,))[0]:
            self.sha256s[str(path)] = stamp, sha256_of(path)
        return self.sha256s[str(path)][1]


@dataclass(frozen=True)
class OutputFolder:
    path: Path

    def records(self) -> dict[Path, BatchRecord]:
        """By match folder. Raises `OutputError` if the folder is not ours."""
        with os_errors_as(OutputError, f"{self.path} cannot be read"):
            if not self.path.exists():
                return {}
            if not self.path.is_dir() or not ((self.path / BATCH_MARK).exists() or is_empty_folder(self.path)):
                raise OutputError(f"{self.path} exists and is not a batch's folder. Choose a new or empty folder.")
            folders = sorted(path for path in self.path.iterdir() if path.is_dir() and not path.name.startswith("."))
        return {folder: record for folder in folders if (record := _record_of(folder))}

    @contextmanager
    def locked(self) -> Iterator[BatchCache]:
        """For one run at a time, creating the folder if need be. Ask for `records` first, to know that it is ours."""
        with lock_folder(self.path, BATCH_MARK):
            clear_drafts(self.path)
            _keep_unrecorded_pages(self.path, INDEX)
            for record in self.path.glob(f"*/{RECORD}"):
                _keep_unrecorded_pages(record.parent, REPORT, PDF, "report.rallies.mp4", "report.video.js")
            cache = read_json(self.path / BATCH_MARK, BatchCache) or BatchCache()
            try:
                yield cache
            finally:
                self.save(cache)

    def save(self, cache: BatchCache) -> None:
        with suppress(OutputError):  # without it, the files are only read again
            write_json(self.path / BATCH_MARK, cache)

    def new_folders(self, videos: list[str]) -> Iterator[Path]:
        """`spring/final.mp4` gets `spring-final`, numbered if a file system of any kind would find that taken."""
        taken = {_folded(name) for name in (INDEX, *(path.name for path in self.path.iterdir()))}
        for video in videos:
            words = video.rpartition(".")[0].replace("/", "-").translate(str.maketrans("[]{}", "()()"))  # not in globs
            words = words.encode(errors="replace")[-MAX_NAME_BYTES:].decode(errors="ignore")
            stem = sanitize_filename(words, "_").strip(". ") or "match"
            names = (stem + f"-{number}" * (number > 1) for number in itertools.count(1))
            name = next(name for name in names if _folded(name) not in taken)
            taken.add(_folded(name))
            yield self.path / name


def has_match(folder: Path) -> bool:
    return (folder / "match.json").exists()


def _keep_unrecorded_pages(folder: Path, *names: str) -> None:
    """A folder from version 0.1 has no receipts to tell whether its pages were edited, so they get another name."""
    if not (folder / RECEIPTS).exists():
        for file in (folder / name for name in names):
            if file.is_file() and not (kept := file.with_stem(f"{file.stem}.old")).exists():
                move(file, kept)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _record_of(folder: Path) -> BatchRecord | None:
    """If it is lost, or `rally analyze` put the match here, the match itself tells enough to start again."""
    if record := read_json(folder / RECORD, BatchRecord):
        return record
    from rallysdk.timeline.folder import MatchFolder

    try:
        about = MatchFolder(folder).about()
    except MatchFolderError:
        return None
    return BatchRecord(about.source.name, [each.path for each in about.source.chapters], [about.source.sha256])
