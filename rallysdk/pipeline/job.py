"""What an analysis is asked to do, settled with what its folder already holds before any long work."""

import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from rallysdk.digests import digest
from rallysdk.errors import MatchFolderError, OutputError, SettingsError
from rallysdk.pipeline.arguments import InfoChanges
from rallysdk.pipeline.match_info import MatchInfo
from rallysdk.pipeline.superseding import not_superseded
from rallysdk.sports.scoring.typed import without_names
from rallysdk.timeline.corrections import CorrectionsFile
from rallysdk.timeline.folder import MatchFolder
from rallysdk.timeline.timeline import MatchMetadata
from rallysdk.video.identity import SourceFiles

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """Raises a `RallyError` if the details cannot be used, or if the folder holds what must not be replaced."""

    recording: SourceFiles
    out: Path | None
    changes: InfoChanges
    force: bool = False

    def __post_init__(self) -> None:
        info = self.info
        try:
            info.check()
        except SettingsError as error:
            if self._earlier.changed(self.changes) == MatchInfo().changed(self.changes):
                raise
            raise SettingsError(
                f"{error} {self.out} keeps the details that it was given before; --forget drops a detail."
            ) from error
        if self.out and self.stored and not self.force:
            self._check_replaceable(self.out, self.stored)

    @cached_property
    def stored(self) -> MatchMetadata | None:
        """The match that the folder holds."""
        return MatchFolder(self.out).about_if_any() if self.out else None

    @cached_property
    def info(self) -> MatchInfo:
        """A hand or a score may name a player as these details do, or as the folder's review does."""
        info = self._earlier.changed(self.changes)
        same_part = self._is_same_video and self._earlier.start_s == info.start_s
        shown = self.stored.teams if self.stored and same_part else {}
        for name in info.hands.keys() & shown.keys() - info.teams.keys():
            if (end := shown[name]) not in self.changes:
                info = info.changed(
                    {end: [one for one in shown if shown[one] == end], "hands": {name: info.hands[name]}}
                )
        if info.score is None or info.score == self._earlier.score:
            return info
        given = {name: end for end in ("near", "far") for name in self.changes.get(end) or ()}
        teams = info.teams | shown | given
        return replace(info, score=without_names(info.score, teams))

    @property
    def match_id(self) -> str:
        part_s, sha256 = (self.info.start_s, self.info.end_s), self.recording.sha256
        return sha256[:16] if part_s == (0, None) else digest(sha256, part_s)

    def corrections(self, folder: MatchFolder) -> CorrectionsFile:
        """The stored ones, as the new details leave them."""
        stored, sha256, new, old = folder.corrections(), self.recording.sha256, self.info, self._earlier
        if new.start_s != old.start_s and (old.near or old.far or old.score):
            log.warning("The names and the score that were given for the earlier start no longer apply.")
        if aside := sum(len(own) for video, own in stored.videos.items() if video != sha256):
            log.warning("%s keeps corrections for another video, which are set aside: %d.", folder.path, aside)
        if stored.of(sha256) and self._is_same_video and new.start_s == old.start_s and new != old:
            with suppress(MatchFolderError):  # a damaged folder is being mended
                stored.videos[sha256] = list(not_superseded(stored.of(sha256), folder.read(), old, new))
        return stored

    @property
    def _is_same_video(self) -> bool:
        return self.stored is not None and self.stored.source.sha256 == self.recording.sha256

    @cached_property
    def _earlier(self) -> MatchInfo:
        return MatchInfo.from_stored(self.stored.settings) if self.stored and self._is_same_video else MatchInfo()

    def _check_replaceable(self, out: Path, stored: MatchMetadata) -> None:
        advice = "Choose another folder with --out, or replace it with --force."
        if not self._is_same_video:
            # Other content in these very files has replaced the video.
            if [chapter.path for chapter in stored.source.chapters] != self.recording.resolved:
                raise OutputError(f"{out} holds the match of another video, {stored.source.name}. {advice}")
        elif stored.match_id != self.match_id:
            raise OutputError(f"{out} holds this video {self._earlier.part}, not {self.info.part}. {advice}")
        else:
            MatchFolder(out).check_unedited()
