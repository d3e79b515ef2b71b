"""The matches under a folder: which are whole, and who is who across them."""

import datetime
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from rallysdk.arrays import Floats
from rallysdk.errors import MatchFolderError
from rallysdk.timeline.folder import MatchFolder, match_folders
from rallysdk.timeline.schemas import FRAMES, SHOTS
from rallysdk.timeline.table import MATCH_ID, Column, Table
from rallysdk.timeline.timeline import MatchMetadata, Player

LINEUPS = Table(
    "lineups",
    "a player in a match",
    {
        **MATCH_ID,
        "player": Column(pl.String, "Their one name in the season"),
        "recorded_as": Column(pl.String, "Their name in the match's own files"),
        "named": Column(pl.Boolean, "Whether that is a given name, and not a default one"),
        "team": Column(pl.String, "`near` or `far`: the end where they start the video"),
        "hand": Column(pl.String, "`left` or `right`; null if unknown"),
        "partner": Column(pl.String, "In doubles, who they played with"),
        "opponent": Column(pl.String, "Who they played against; a pair as `Bea / Di`"),
    },
)
_UNNAMED = {f"{end} player{number}" for end in ("near", "far") for number in ("", " 1", " 2")}


@dataclass(frozen=True)
class StoredMatch:
    folder: Path
    label: str
    """The folder's path within the season."""
    about: MatchMetadata
    date: datetime.date | None
    files: dict[str, str]
    """By table."""

    @property
    def span_s(self) -> tuple[float, float]:
        """The part of its recording that it holds."""
        return self.about.start_s, self.about.source.duration_s

    @cached_property
    def hits_s(self) -> Floats:
        return pl.read_parquet(self.files[SHOTS.name], columns=["hit_time_s"], glob=False).to_numpy().ravel()


def stored_matches(root: Path) -> tuple[list[StoredMatch], list[str]]:
    """Those that are whole, and what is wrong with each of the others."""
    if not root.is_dir():
        raise MatchFolderError(f"{root} is not a folder. Give the one that holds the match folders.")
    if not (folders := match_folders(root)):
        raise MatchFolderError(f"{root} holds no finished match. Make some with `rally batch VIDEOS --out DIR`.")
    whole, damaged, present = [], [], set(folders)
    for folder in folders:
        short = folder.with_suffix("") if folder.suffix == ".rally" else folder
        label = root.resolve().name.removesuffix(".rally") if folder == root else None
        try:
            name = label or (folder if short in present else short).relative_to(root).as_posix()
            whole.append(_opened(folder, name))
        except MatchFolderError as error:
            damaged.append(str(error))
    return whole, damaged


def name_key(name: str) -> str:
    """What all spellings of a name have in common, whatever their letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).split())


def is_named(player: Player) -> bool:
    return name_key(player.name) not in _UNNAMED


def lineups(matches: Sequence[StoredMatch]) -> pl.DataFrame:
    """`LINEUPS`. A person goes by their commonest spelling, and a default name gets the match's label after it."""
    counts = Counter(player.name for match in matches for player in match.about.players)
    ranked = sorted(counts, key=lambda name: (counts[name], not (name.islower() or name.isupper())))
    spellings = {name_key(name): " ".join(unicodedata.normalize("NFC", name).split()) for name in ranked}
    return LINEUPS.from_rows(row for match in matches for row in _lineup(match, spellings))


def _lineup(match: StoredMatch, spellings: dict[str, str]) -> Iterator[dict[str, object]]:
    players = match.about.players
    people = [name_key(player.name) for player in players]
    names = {}
    for player, key in zip(players, people, strict=True):
        apart = people.count(key) > 1  # two people in one match, told apart by spelling alone
        name = player.name if apart else spellings[key]
        names[player] = name if is_named(player) else f"{player.name} ({match.label})"
    for player in players:
        partners = [name for other, name in names.items() if other.starts == player.starts and other is not player]
        yield {
            "match_id": match.about.match_id,
            "player": names[player],
            "recorded_as": player.name,
            "named": is_named(player),
            "team": player.starts,
            "hand": player.hand,
            "partner": " / ".join(partners) or None,
            "opponent": " / ".join(name for other, name in names.items() if other.starts != player.starts) or None,
        }


def _opened(path: Path, label: str) -> StoredMatch:
    about, files = MatchFolder(path).table_files()
    try:
        (files[FRAMES.name] + (about.event or "")).encode()
        return StoredMatch(path, label, about, datetime.date.fromisoformat(about.date) if about.date else None, files)
    except ValueError as error:
        raise MatchFolderError(f"{path} has a name, an event or a date that cannot be read.") from error
