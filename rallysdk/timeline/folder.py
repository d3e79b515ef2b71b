"""The match folder on disk.

New files are written to a draft, which one rename to `.ready` makes the result; they then move into place. Readers
prefer what is still in `.ready`, so they get the old tables and corrections or the new ones, whenever a writer dies.
Until it is in place, no file has a table's name. Whatever else users keep in the folder is left alone.
"""

import json
import os
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path

import msgspec
import polars as pl

from rallysdk.atomic import check_unheld, drafting, move, remove_folder, retrying
from rallysdk.digests import digest
from rallysdk.errors import MatchFolderError, OutputError, os_errors_as
from rallysdk.locking import LOCK, lock_folder
from rallysdk.output import is_empty_folder
from rallysdk.sports import SPORTS
from rallysdk.timeline.corrections import CORRECTIONS, CorrectionsFile
from rallysdk.timeline.observations import Observations
from rallysdk.timeline.schemas import FRAMES, PLAYERS, TABLES
from rallysdk.timeline.table import Table, as_parquet
from rallysdk.timeline.timeline import FORMAT_VERSION, MatchMetadata, Timeline
from rallysdk.units import Units

ABOUT = "match.json"
MARK = ".rally"
"""An empty file that says that the folder is ours before it has a timeline."""
READY, PENDING = ".ready", ".new"
_PARQUET_END = b"PAR1"
Checksums = dict[str, int]
"""The CRC-32 of each file that was published with `match.json`."""


class MatchFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def about(self) -> MatchMetadata:
        return self._manifest()[0]

    def about_if_any(self) -> MatchMetadata | None:
        return self.about() if self.has_timeline() else None

    def has_timeline(self) -> bool:
        return any(map(os.path.isfile, (self._pending(ABOUT), self.path / ABOUT)))

    def read(self) -> Timeline:
        """The timeline as it is now. Its tables stay compressed in memory, so later writes do not change it."""
        while True:
            about, checksums = manifest = self._manifest()
            try:
                return Timeline(about, **{table.name: self._table(table, checksums) for table in TABLES})
            except MatchFolderError:
                if self._manifest() == manifest:  # or else a writer has just replaced the tables
                    raise

    def table_files(self) -> tuple[MatchMetadata, dict[str, str]]:
        """The metadata, and each table's file. The per-frame ones are large, so only their last bytes are checked."""
        (about, checksums), files = self._manifest(), {}
        for table in TABLES:
            pending = self._pending(table.file_name)
            files[table.name] = os.fspath((pending if pending.is_file() else self.path / table.file_name).absolute())
        if not all(_looks_whole(files[table.name], table, checksums.get(table.file_name)) for table in TABLES):
            about = self.read().about  # names the damage, unless a writer was just replacing the files
        return about, files

    def read_if_current(self, recipe: str, key: str) -> Timeline | None:
        """The timeline, if it is whole, was made by that recipe, has the stored corrections in it, and still has
        the observations that further ones need.
        """
        with suppress(MatchFolderError):
            about, checksums = self._manifest()
            attached = checksums.keys() - {table.file_name for table in TABLES}
            current = about.recipe == recipe and len(self.observations(key)) and self.has_corrections_applied()
            if current and all(map(self.attachment, attached)):
                return self.read()
        return None

    def corrections(self) -> CorrectionsFile:
        """Raises `CorrectionError` if the file is damaged or from a newer version."""
        content = self._bytes(CORRECTIONS)
        return CorrectionsFile() if content is None else CorrectionsFile.decode(content, self.path / CORRECTIONS)

    def has_corrections_applied(self) -> bool:
        """False once the corrections file has been edited, copied in or taken away."""
        content = self._bytes(CORRECTIONS)
        return self._manifest()[1].get(CORRECTIONS) == (None if content is None else zlib.crc32(content))

    def attachment(self, name: str) -> bytes | None:
        """A file that was published with the tables; None if it is missing or damaged."""
        content = self._bytes(name)
        return content if content is not None and zlib.crc32(content) == self._manifest()[1].get(name) else None

    def check_unedited(self) -> None:
        """Raise `OutputError` if another program has rewritten a table. One that cannot be read is no loss."""
        for name, checksum in self._manifest()[1].items():
            if name.endswith(".parquet") and (content := self._bytes(name)) and zlib.crc32(content) != checksum:
                with suppress(OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
                    pl.scan_parquet(content).collect_schema()
                    advice = "Move it away, or replace it with --force."
                    raise OutputError(f"{self.path / name} has changed since rallysdk wrote it. {advice}")

    @contextmanager
    def writing(self, wait_s: float = 0) -> Iterator[None]:
        """Hold the folder for one run, creating it if need be. Raises `OutputError` if it cannot be ours."""
        with os_errors_as(OutputError, f"{self.path} cannot be written"):
            ours = self.about_if_any() or not self.path.exists() or (self.path / MARK).exists()
            if not (ours or is_empty_folder(self.path)):
                raise OutputError(f"{self.path} exists and is not a match folder. Choose a new or empty folder.")
            self.corrections()
            with lock_folder(self.path, MARK, wait_s):
                self._settle()
                try:
                    yield
                finally:
                    remove_folder(self.scratch)

    @property
    def scratch(self) -> Path:
        """Room for the run's unfinished work, cleared when it ends."""
        return self.path / ".scratch"

    def observations(self, key: str) -> Observations:
        """Those made from the video, models and settings that `key` stands for."""
        return Observations(self.path / "observations" / key)

    def publish(
        self, timeline: Timeline, *, attachments: Mapping[str, bytes] = {}, unchanged: Collection[Table] = ()
    ) -> None:
        """Replace the stored timeline, with further files by name."""
        before = self._manifest()[1] if unchanged else {}
        files = {
            table.file_name: as_parquet(getattr(timeline, table.name)) for table in TABLES if table not in unchanged
        }
        files |= attachments
        checksums = {table.file_name: before[table.file_name] for table in unchanged if table.file_name in before}
        checksums = dict(sorted((checksums | {name: zlib.crc32(content) for name, content in files.items()}).items()))
        self._commit(timeline.about, checksums, files)

    def set_units(self, units: Units | None) -> None:
        """No table depends on them, so only `match.json` changes."""
        about, checksums = self._manifest()
        if about.settings.get("units") != units:
            self._commit(replace(about, settings=about.settings | {"units": units}), checksums, {})

    @property
    def archive_path(self) -> Path:
        folder = self.path.resolve()
        return folder.with_name(f"{folder.name}.{digest(self._bytes(ABOUT))[:8]}.zip")

    def archive(self) -> Path:
        """Keep the match beside its folder as a ZIP file, in which no search for tables finds it."""
        folder, path = self.path.resolve(), self.archive_path
        if not path.exists():
            with drafting(path) as draft, zipfile.ZipFile(draft, "w", strict_timestamps=False) as packed:
                for file in sorted(set(folder.rglob("*")) - {folder / LOCK}):  # which Windows does not let us read
                    packed.write(file, file.relative_to(folder))
        return path

    def _commit(self, about: MatchMetadata, checksums: Checksums, files: Mapping[str, bytes]) -> None:
        remove_folder(draft := self.scratch / "draft")
        draft.mkdir(parents=True)
        manifest = json.dumps(asdict(about) | {"checksums": checksums}, indent=2).encode()
        for name, content in {**files, ABOUT: manifest}.items():
            with (draft / (name + PENDING)).open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())  # corrections cannot be made again, so they must outlast a power cut
        for name in (*files, ABOUT):  # or other programs would find old tables beside new ones
            check_unheld(self.path / name)
        move(draft, self.path / READY)
        self._settle()

    def _manifest(self) -> tuple[MatchMetadata, Checksums]:
        if (content := self._bytes(ABOUT)) is None:
            if inside := match_folders(self.path):
                raise MatchFolderError(f"{self.path} is a folder of matches. Give one of them, such as {inside[0]}.")
            if self.path.is_file():
                raise MatchFolderError(f"{self.path} is a file. Give the match folder that `rally analyze` made of it.")
            raise MatchFolderError(
                f"{self.path} holds no finished match. Make one with `rally analyze VIDEO --out DIR`."
            )
        try:
            stored = json.loads(content)
            if stored["format_version"] > FORMAT_VERSION:
                raise MatchFolderError(f"{self.path} was written by a newer rallysdk. Upgrade to open it.")
            if stored["sport"] not in (*SPORTS, None):
                raise ValueError("unknown sport")
            return msgspec.convert(stored, MatchMetadata), msgspec.convert(stored.get("checksums", {}), Checksums)
        except (ValueError, KeyError, TypeError, RecursionError, msgspec.MsgspecError) as error:
            raise MatchFolderError(
                f"{self.path / ABOUT} is damaged, or is not rallysdk's. Analyse into another folder."
            ) from error

    def _table(self, table: Table, checksums: Checksums) -> pl.LazyFrame:
        """A column that has been declared since the table was written is null."""
        content = self._bytes(table.file_name) or b""
        with suppress(OSError, pl.exceptions.PolarsError):
            if checksums.get(table.file_name) in (zlib.crc32(content), None):
                rows, declared = pl.scan_parquet(content), table.schema
                if (stored := rows.collect_schema()).items() <= declared.items():
                    return rows.select(n if n in stored else pl.lit(None, t).alias(n) for n, t in declared.items())
        raise MatchFolderError(f"{self.path / table.file_name} is missing or damaged. Analyse the video again.")

    def _bytes(self, name: str) -> bytes | None:
        """The file's newest content; None if there is none."""
        for file in (self._pending(name), self.path / name):
            with (
                os_errors_as(MatchFolderError, f"{file} cannot be read"),
                suppress(FileNotFoundError, NotADirectoryError),
            ):
                return retrying(file.read_bytes)
        return None

    def _pending(self, name: str) -> Path:
        return self.path / READY / (name + PENDING)

    def _settle(self) -> None:
        """`match.json` goes last, so that whoever sees it change finds the new tables."""
        if (ready := self.path / READY).exists():
            files = ready.glob("[!.]*" + PENDING)  # on some disks macOS keeps, and itself moves, a "._" file for each
            for file in sorted(files, key=lambda file: file.stem == ABOUT):
                move(file, self.path / file.stem)
            remove_folder(ready)


def match_folders(root: Path) -> list[Path]:
    """The folders with a finished match at or under `root`, sorted. A damaged one is listed too, for its reader
    to name. Hidden folders, and those inside a match folder, are not searched.
    """
    found, visited = [], set()
    for folder, folders, files in os.walk(root, followlinks=True):
        ours = MARK in files or (ABOUT in files and any(table.file_name in files for table in TABLES))
        again = (real := os.path.realpath(folder)) in visited
        visited.add(real)
        if ours and not again and MatchFolder(Path(folder)).has_timeline():
            found.append(Path(folder))
        folders[:] = [] if ours or again else sorted(name for name in folders if not name.startswith("."))
    return sorted(found)


def _looks_whole(file: str, table: Table, checksum: int | None) -> bool:
    try:
        with Path(file).open("rb") as stream:
            if checksum is not None and table is not FRAMES and table is not PLAYERS:
                return zlib.crc32(stream.read()) == checksum
            stream.seek(-len(_PARQUET_END), os.SEEK_END)
            return stream.read() == _PARQUET_END
    except OSError:
        return False
