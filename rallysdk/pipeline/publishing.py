"""From a folder's observations and corrections to its published tables.

An analysis and a correction take the same path, so they give the same tables. A correction only skips what it
finds stored: the predictions, and the tables that it leaves as they were.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import msgspec
import polars as pl

from rallysdk.analysis.contacts.detection import EventScorer
from rallysdk.analysis.corrected.log import CorrectionLog
from rallysdk.corrections import MoveCourt
from rallysdk.errors import CorrectionError, MatchFolderError
from rallysdk.pipeline.match_info import MatchInfo
from rallysdk.pipeline.moved_court import with_moved_courts
from rallysdk.pipeline.observed_video import ObservedVideo
from rallysdk.pipeline.predicting import Predictor
from rallysdk.pipeline.predictions import Predictions
from rallysdk.pipeline.tables import TableBuilder
from rallysdk.progress import FractionProgress
from rallysdk.timeline.corrections import CORRECTIONS, CorrectionsFile
from rallysdk.timeline.folder import MatchFolder
from rallysdk.timeline.observations import OBSERVED_FRAMES, Observations
from rallysdk.timeline.packing import packed_digest
from rallysdk.timeline.points import POINTS
from rallysdk.timeline.schemas import COURTS, EVENTS, FRAMES, PLAYERS, RALLIES, SHOTS, TABLES
from rallysdk.timeline.timeline import MatchMetadata, Timeline

STATE, PREDICTIONS = "analysis.json", "predictions.msgpack"
INFO_FIELDS = "sport", "names", "hands", "format", "score", "date", "event"


class AnalysisState(msgspec.Struct, frozen=True, rename={"details": "briefing"}):
    """What it takes to analyse a folder again without its video."""

    observations: Annotated[str, msgspec.Meta(pattern=r"^[\w-]+$")]
    details: dict[str, Any]
    """The `INFO_FIELDS` of the `MatchInfo`."""
    tolerance_m: float
    slowing: float
    """The video plays this many times slower than life."""
    warnings: list[str]
    """Vision's."""
    courts: str = ""
    """A digest of the corrected courts that the stored predictions rest on."""
    naming: str = ""
    """Likewise, of the names in the stored players table."""

    @property
    def info(self) -> MatchInfo:
        return MatchInfo.from_stored(self.details)


@dataclass(frozen=True)
class Publisher:
    """For a folder that is held for writing."""

    folder: MatchFolder
    state: AnalysisState
    about: MatchMetadata
    scorer: Callable[[], EventScorer]
    progress: FractionProgress = lambda fraction: None
    stored: Timeline | None = None

    @classmethod
    def of_stored(cls, folder: MatchFolder, scorer: Callable[[], EventScorer], progress: FractionProgress) -> Self:
        stored = folder.read()
        try:
            state = msgspec.json.decode(folder.attachment(STATE) or b"", type=AnalysisState)
        except msgspec.MsgspecError as error:
            raise MatchFolderError(f"{folder.path / STATE} is missing or damaged. Analyse the video again.") from error
        return cls(folder, state, stored.about, scorer, progress, stored)

    def publish(self, corrections: CorrectionsFile, *, last_is_new: bool = False) -> None:
        """A new correction that matches nothing raises `CorrectionError`, and nothing is stored."""
        state, observations = self.state, self.folder.observations(self.state.observations)
        log = CorrectionLog.of(corrections.of(self.about.source.sha256), self._span_s(observations), state.slowing)
        new = len(log.corrections) - 1 if last_is_new else None
        video = with_moved_courts(ObservedVideo.of(observations, self.about.source, state.info.sport), log)
        _require(log, new)
        moves = [one for index, one in enumerate(log.corrections) if index not in log.unmatched]
        courts = packed_digest([one for one in moves if isinstance(one, MoveCourt)])
        kept = self._kept(courts)
        tables, predictions = kept or self._predict(video)

        about = replace(self.about, players=[], format=None, warnings=state.warnings)
        unplayed = {table.name: table.from_rows().lazy() for table in (EVENTS, SHOTS, RALLIES, POINTS)}
        timeline = Timeline(about, **tables, **unplayed)
        timeline, names = TableBuilder(video, predictions, state.info, state.tolerance_m, log).build(timeline)
        _require(log, new)

        state = msgspec.structs.replace(state, courts=courts, naming=packed_digest(names.first_frames, names.names))
        attachments = {STATE: msgspec.json.format(msgspec.json.encode(state)), PREDICTIONS: predictions.encode()}
        unchanged = [FRAMES, COURTS, *[PLAYERS] * (state.naming == self.state.naming)] if kept else []
        self.folder.publish(
            _published(timeline, state.slowing),
            attachments=attachments | {CORRECTIONS: corrections.encode()},
            unchanged=unchanged,
        )

    def _span_s(self, observations: Observations) -> tuple[float, float]:
        last_s = observations.read(OBSERVED_FRAMES, range(len(observations) - 1, len(observations)))["time_s"][-1]
        return self.about.start_s, last_s * self.state.slowing

    def _kept(self, courts: str) -> tuple[dict[str, pl.LazyFrame], Predictions] | None:
        """The stored predictions, unless they are damaged, of another version, or rest on another court."""
        if self.stored is not None and courts == self.state.courts:
            with suppress(msgspec.MsgspecError):
                predictions = Predictions.decode(self.folder.attachment(PREDICTIONS) or b"")
                return {
                    table.name: getattr(self.stored, table.name) for table in (FRAMES, PLAYERS, COURTS)
                }, predictions
        return None

    def _predict(self, video: ObservedVideo) -> tuple[dict[str, pl.LazyFrame], Predictions]:
        predictor = Predictor(self.scorer(), self.state.info, self.state.tolerance_m, self.state.slowing)
        frames, players, predictions = predictor.predict(video, self.folder.scratch, self.progress)
        tables = {"frames": frames, "players": players, "courts": video.views.table().lazy()}
        # Through their stored form, so that a later correction starts from the very same numbers.
        return tables, Predictions.decode(predictions.encode())


def _require(log: CorrectionLog, index: int | None) -> None:
    if index is not None and index in log.unmatched:
        raise CorrectionError(log.unmatched[index])


def _published(timeline: Timeline, slowing: float) -> Timeline:
    """With the match's id, and the video's moments. Durations and speeds stay those of the play."""
    moments = pl.selectors.by_name("time_s", "hit_time_s", "start_s", "serve_s", "end_s", require_all=False)
    tables = (getattr(timeline, table.name) for table in TABLES)
    identified = pl.lit(timeline.about.match_id)
    return Timeline(timeline.about, *(rows.with_columns(moments * slowing, match_id=identified) for rows in tables))
