"""Correct a stored match."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from rallysdk.analysis.contacts.detection import EventNetwork, EventScorer
from rallysdk.analysis.corrected.players import seats
from rallysdk.analysis.corrected.points import refuse_mistaken_end
from rallysdk.api.match import Match
from rallysdk.corrections import AboutPlayers, Correction, Seat, SetScore
from rallysdk.errors import CorrectionError, SettingsError
from rallysdk.inference import Model
from rallysdk.pipeline.arguments import StrPath, as_path
from rallysdk.pipeline.publishing import Publisher
from rallysdk.progress import FractionProgress
from rallysdk.sports.scoring.typed import without_names
from rallysdk.timeline.corrections import CorrectionsFile, checked
from rallysdk.timeline.folder import MatchFolder


class Review:
    """The corrections of a match folder. Each change is stored at once, with the tables that follow from it,
    and needs no video.

    Only a moved court takes long, since the match is then analysed again from its observations: `progress` is given
    the fraction done, and `events` is the app's own scorer if the analysis had one.
    """

    def __init__(
        self, folder: StrPath, *, progress: FractionProgress | None = None, events: EventScorer | None = None
    ) -> None:
        self._folder, self._progress, self._events = MatchFolder(as_path("folder", folder)), progress, events
        if not self._folder.has_corrections_applied():  # the file was edited, copied in or taken away
            with self._changing():
                pass

    @property
    def match(self) -> Match:
        """As it is now, with the corrections in it."""
        return Match(self._folder.read())

    @property
    def corrections(self) -> list[Correction]:
        """Those for this video, in the order that they were made."""
        return self._folder.corrections().of(self._folder.about().source.sha256)

    @property
    def unmatched(self) -> list[tuple[Correction, str]]:
        """Those that match nothing any more, each with the reason. They are kept until they are undone."""
        reasons = {entry.index: entry.reason for entry in self._folder.about().unmatched}
        return [(one, reasons[index]) for index, one in enumerate(self.corrections) if index in reasons]

    @property
    def set_aside(self) -> int:
        """How many the folder keeps for other videos."""
        return sum(map(len, self._folder.corrections().videos.values())) - len(self.corrections)

    def seat(self, name: str) -> Seat:
        """What corrections call the player of that name."""
        seated = {player.name: seat for seat, player in seats(self._folder.about().players).items()}
        if name not in seated:
            raise CorrectionError(f"Nobody in this match is called {name!r}. It has {', '.join(seated) or 'no one'}.")
        return seated[name]

    def add(self, correction: Correction) -> None:
        """Raises `CorrectionError`, and stores nothing, if it does not fit the match."""
        correction = checked(correction)
        with self._changing(last_is_new=True) as corrections:
            corrections.append(checked(self._as_stored(correction)))
            if isinstance(correction, SetScore):
                refuse_mistaken_end(correction, self._folder.read())

    def undo(self, correction: Correction | None = None, *, skip: int = 0) -> Correction:
        """Take back that correction, or else the last one, and return it. Of equal ones, the last `skip` stay."""
        with self._changing() as corrections:
            meant = correction if correction is None or correction in corrections else self._as_stored(correction)
            found = [index for index, one in enumerate(corrections) if correction is None or one == meant]
            if not 0 <= skip < len(found):
                raise CorrectionError("There is no such correction to undo.")
            return corrections.pop(found[-1 - skip])

    def _as_stored(self, correction: Correction) -> Correction:
        if isinstance(correction, SetScore):
            try:
                score = without_names(correction.score, self._folder.about().teams)
            except SettingsError as error:
                raise CorrectionError(str(error)) from error
            return msgspec.structs.replace(correction, score=score)
        if isinstance(correction, AboutPlayers) and correction.part_start_s is None:
            return msgspec.structs.replace(correction, part_start_s=self._folder.about().start_s or None)
        return correction

    @contextmanager
    def _changing(self, *, last_is_new: bool = False) -> Iterator[list[Correction]]:
        """This video's corrections, to change in place."""
        self._folder.about()  # so that no folder is made where there is no match
        with self._folder.writing():
            publisher = Publisher.of_stored(self._folder, self._scorer, self._progress or (lambda fraction: None))
            videos, sha256 = self._folder.corrections().videos, publisher.about.source.sha256
            yield videos.setdefault(sha256, [])
            left = {video: own for video, own in videos.items() if own}
            publisher.publish(CorrectionsFile(left), last_is_new=last_is_new)

    def _scorer(self) -> EventScorer:
        if self._events is None and "events" not in self._folder.about().models:
            raise CorrectionError("This match was analysed with an app's own event scorer. Give it as `events=`.")
        return self._events or EventNetwork(Model("events"))
