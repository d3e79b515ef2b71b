"""Frames from an app's own source, through the same stages as a file's, a second at a time."""

import itertools
import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import SupportsFloat

import numpy as np
import polars as pl

from rallysdk.analysis.contacts.detection import EventScorer
from rallysdk.analysis.contacts.placing import CourtContact
from rallysdk.analysis.rallies.decoder import RallyDecoder
from rallysdk.analysis.rallies.doubles import on_doubles_court
from rallysdk.analysis.rallies.rally import MAX_EXCHANGE_S
from rallysdk.analysis.shots.builder import ShotBuilder, event_row
from rallysdk.analysis.tracking.roster import Roster, make_roster
from rallysdk.analysis.tracking.views import Views
from rallysdk.arrays import Picture
from rallysdk.errors import VideoError
from rallysdk.geometry.view import CourtView
from rallysdk.pipeline.models import LoadedModels
from rallysdk.pipeline.segment import Segment, SegmentAnalyzer, with_takes
from rallysdk.sports import SPORTS
from rallysdk.timeline.schemas import EVENTS, FRAMES, PLAYERS, SHOTS
from rallysdk.video.frame import Frame
from rallysdk.video.limits import MAX_SIDE_PX, MIN_SIDE_PX
from rallysdk.vision.detections import Detections, as_chunk
from rallysdk.vision.frame_processor import FrameProcessor

STEP_S = 1.0
AHEAD_S = 1.0
"""What follows a moment for this long is waited for."""
BEHIND_S = 6.0
LIKELY_HIT = 0.25
"""A candidate of this confidence keeps play open."""
MAX_OPEN_S = 120.0
"""Play that never pauses is closed after this long, so that memory and delay stay bounded."""
DELAY_S = 5.0
"""A frame's rows come before the source is asked for a frame this much later, at 10 frames a second or more."""


@dataclass(frozen=True)
class Update:
    """The next second or so. The tables have a stored match's columns, without `match_id`."""

    sport: str | None
    frames: pl.DataFrame
    players: pl.DataFrame
    """Told apart by `side`: who is who takes a whole match."""
    provisional_events: pl.DataFrame
    """Contacts as they first seem, with no `rally`."""
    events: pl.DataFrame
    """Those of the rallies that have now closed, which replace the provisional ones. Mostly empty."""
    shots: pl.DataFrame
    """Of the same rallies."""


def stream(pictures: Iterable[tuple[float, Picture]], models: LoadedModels, sport: str | None) -> Generator[Update]:
    if (first := next(frames := _frames(pictures), None)) is None:
        return
    state = _StreamState(first.size, models.scorer, sport, models.settings.line_tolerance_m)
    processor = FrameProcessor(models.backends, models.settings.recovery, sport, first.size, {})
    with closing(processor.process(itertools.chain([first], frames), ahead=0)) as detections:
        for part in detections:
            state.parts.append(part)
            ready_s = next((end_s for end_s in map(_end_s, state.parts[::-1]) if end_s <= _end_s(part) - AHEAD_S), -1)
            if ready_s >= state.sent_s + STEP_S:
                yield state.update(ready_s)
    yield state.update(math.inf)


def _frames(pictures: Iterable[tuple[float, Picture]]) -> Iterator[Frame]:
    first_s, last_s, shape = 0.0, -math.inf, ()
    for index, pair in enumerate(pictures):
        if not isinstance(pair, tuple | list) or len(pair) != 2 or not isinstance(pair[0], SupportsFloat):
            raise VideoError(f"Frame {index} is not a pair of a time in seconds and a picture.")
        time_s, rgb = float(pair[0]), pair[1]
        if not isinstance(rgb, np.ndarray) or rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3:
            raise VideoError(f"Frame {index} is not a uint8 array of (height, width, 3). Give RGB pictures.")
        if not index:
            first_s, shape = time_s, rgb.shape
        if not MIN_SIDE_PX <= min(rgb.shape[:2]) <= max(rgb.shape[:2]) <= MAX_SIDE_PX:
            raise VideoError(f"Frame {index} must have from {MIN_SIDE_PX} to {MAX_SIDE_PX} pixels a side. Scale it.")
        if rgb.shape != shape or not last_s < time_s < math.inf:
            raise VideoError(f"Frame {index} must be later than the one before, and of the first one's size.")
        yield Frame.from_rgb(index, (last_s := time_s) - first_s, rgb)


def _end_s(part: Detections) -> float:
    return part.frames[-1].time_s


@dataclass
class _StreamState:
    """The observations and contacts since the last pause."""

    size: tuple[int, int]
    scorer: EventScorer
    declared_sport: str | None
    tolerance_m: float
    parts: list[Detections] = field(default_factory=list)
    view: CourtView | None = None
    """The view before the parts."""
    contacts: list[CourtContact] = field(default_factory=list)
    sent_s: float = -1e-9
    events_sent_s: float = -math.inf
    closed_s: float = -math.inf
    rallies: int = 0

    def update(self, until_s: float) -> Update:
        sport, _, _, new = self._analyze(self.sent_s, until_s)
        self.sent_s, self.contacts = until_s, self.contacts + new.contacts
        rallies = RallyDecoder(SPORTS[sport]).rallies(self.contacts) if sport else []
        in_play = [placed for rally in rallies for placed in rally.contacts]
        unsent = [placed for placed in in_play if placed.time_s > self.events_sent_s]
        self.events_sent_s = unsent[-1].time_s if unsent else self.events_sent_s

        hits_s = [c.time_s for c in self.contacts if c.contact.kind == "hit" and c.contact.confidence >= LIKELY_HIT]
        events, shots = EVENTS.from_rows(), SHOTS.from_rows()
        if not hits_s or until_s - hits_s[-1] > MAX_EXCHANGE_S or until_s - hits_s[0] > MAX_OPEN_S:
            if hits_s:
                events, shots = self._close(max(self.closed_s, hits_s[0] - STEP_S - AHEAD_S), until_s)
            self.contacts = [] if hits_s else new.contacts
            self._forget(until_s - BEHIND_S)
        tables = (
            FRAMES.conform(new.frames),
            PLAYERS.conform(new.players).drop("player"),
            EVENTS.from_rows(map(event_row, unsent)),
            events,
            shots,
        )
        return Update(sport, *(table.drop("match_id") for table in tables))

    def _close(self, after_s: float, until_s: float) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The events and shots of a segment, which is analysed once more as a whole."""
        (sport, views, roster, whole), self.closed_s = self._analyze(after_s, until_s), until_s
        if sport is None:
            return EVENTS.from_rows(), SHOTS.from_rows()
        rallies = RallyDecoder(SPORTS[sport], roster.doubles).rallies(whole.contacts, whole.around)
        doubles = on_doubles_court(roster, rallies, views)
        builder = ShotBuilder(SPORTS[sport], views, doubles, self.tolerance_m, whole.sightings)
        events, (shots, _), _ = builder.tables_with_strokes(builder.fit(rallies), whole.players.lazy(), {})
        numbered = pl.col("rally") + self.rallies
        self.rallies += len(rallies)
        return events.with_columns(numbered), shots.with_columns(numbered)

    def _analyze(self, after_s: float, until_s: float) -> tuple[str | None, Views, Roster, Segment]:
        changes = {0: self.view} | {frame: view for part in self.parts for frame, view in part.views.items()}
        near = [replace(part, views={}) for part in self.parts if _end_s(part) > after_s - BEHIND_S]
        seen = as_chunk([Detections([], views=changes), *near])
        name = self.declared_sport or next(reversed(seen.courts["sport"].drop_nulls().to_list()), None)
        sport, clock = SPORTS.get(name or ""), with_takes(seen.frames)
        views = Views.of(seen.courts, sport, self.size)
        roster = make_roster(seen.people, clock, views, {})
        frames = clock.filter(pl.col("time_s").is_between(after_s, until_s, "right"))["frame"]
        analyzer = SegmentAnalyzer(clock, views, self.size, roster, self.scorer)
        return name, views, roster, analyzer.analyze(frames[0], frames[-1], seen.balls, seen.poses)

    def _forget(self, before_s: float) -> None:
        while len(self.parts) > 1 and _end_s(self.parts[0]) < before_s:
            self.view = [self.view, *self.parts.pop(0).views.values()][-1]
