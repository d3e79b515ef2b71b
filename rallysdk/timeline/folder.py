"""The match folder on disk.

A new timeline is written to a draft, which one rename to `.ready` makes the result; its files then move into
place. Readers prefer what is still in `.ready`, so they get the old timeline or the new one, whenever a writer
dies. Whatever else users keep in the folder is left alone.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import msgspec
import polars as pl
from filelock import FileLock, Timeout

from rallysdk.errors import MatchFolderError, OutputError
from rallysdk.timeline.observations import Observations
from rallysdk.timeline.schemas import TABLES
from rallysdk.timeline.timeline import FORMAT_VERSION, About, Timeline

ABOUT = "match.json"
MARK = ".rally"
"""An empty file that says that the folder is ours before it has a timeline."""


class MatchFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def about(self) -> About:
        file = self._current(ABOUT)
        if not file.is_file():
            raise MatchFolderError(
                f"{self.path} holds no finished match. Make one with `rally analyze VIDEO --out DIR`."
            )
        try:
            stored = json.loads(file.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise MatchFolderError(f"{self.path} was written by a newer rallysdk. Upgrade to open it.")
            return msgspec.convert(stored, About)
        except (OSError, ValueError, KeyError, TypeError, msgspec.MsgspecError) as error:
            raise MatchFolderError(f"{file} is damaged, or is not rallysdk's. Analyse into another folder.") from error

    def has_timeline(self) -> bool:
        return self._current(ABOUT).is_file()

    def read(self) -> Timeline:
        """The timeline as it is now. Its tables stay compressed in memory, so later writes do not change it."""
        about, tables = self.about(), {}
        for table in TABLES:
            file = self._current(f"{table.name}.parquet")
            try:
                tables[table.name] = pl.scan_parquet(file.read_bytes())
                intact = tables[table.name].collect_schema() == table.schema
            except (OSError, pl.exceptions.PolarsError):
                intact = False
            if not intact:
                raise MatchFolderError(f"{file} is missing or damaged. Analyse the video again.")
        return Timeline(about, **tables)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the folder for one run, creating it if need be. Raises `OutputError` if it cannot be ours."""
        try:
            if self.has_timeline():
                self.about()
            elif self.path.exists() and not (self.path / MARK).exists() and not _is_empty_folder(self.path):
                raise OutputError(f"{self.path} exists and is not a match folder. Choose a new or empty folder.")
            self.path.mkdir(parents=True, exist_ok=True)
            (self.path / MARK).touch()
            with FileLock(self.path / ".lock", timeout=0):
                self._settle()
                try:
                    yield
                finally:
                    shutil.rmtree(self.scratch, ignore_errors=True)
        except Timeout as error:
            raise OutputError(f"Another run is writing {self.path}. Wait for it, or choose another folder.") from error
        except OSError as error:
            raise OutputError(f"{self.path} cannot be written: {error.strerror or error}.") from error

    @property
    def scratch(self) -> Path:
        """Room for the run's unfinished work, cleared when it ends."""
        return self.path / ".scratch"

    def observations(self, key: str) -> Observations:
        """Those made from the video, models and settings that `key` stands for."""
        return Observations(self.path / "observations" / key)

    def publish(self, timeline: Timeline, observations: Observations) -> None:
        """Replace the stored timeline, and drop the observations that only the old one used."""
        draft = self.scratch / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        for table in TABLES:
            rows: pl.LazyFrame = getattr(timeline, table.name)
            rows.sink_parquet(draft / f"{table.name}.parquet", row_group_size=20_000)
        (draft / ABOUT).write_text(json.dumps(asdict(timeline.about), indent=2))
        draft.rename(self.path / ".ready")
        self._settle()
        for other in observations.folder.parent.iterdir():
            if other != observations.folder and other.is_dir():
                shutil.rmtree(other)

    def _current(self, name: str) -> Path:
        ready = self.path / ".ready" / name
        return ready if ready.is_file() else self.path / name

    def _settle(self) -> None:
        ready = self.path / ".ready"
        if ready.exists():
            for file in ready.iterdir():
                file.replace(self.path / file.name)
            ready.rmdir()


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and all(entry.name.startswith(".") and entry.is_file() for entry in path.iterdir())
