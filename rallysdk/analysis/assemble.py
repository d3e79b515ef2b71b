"""From observations to the published tables.

Who plays is decided over the whole match. The ball and the contacts are worked out a chunk at a time, with a margin
on either side, so that memory stays flat. The rules then run over the contacts alone.
"""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from rallysdk.analysis.briefing import Briefing
from rallysdk.analysis.contacts import EventScorer
from rallysdk.analysis.flight.clock import contradicts_gravity
from rallysdk.analysis.flight.clues import Sightings
from rallysdk.analysis.play import Referee
from rallysdk.analysis.rallies import Placed
from rallysdk.analysis.roster import Roster, make_roster
from rallysdk.analysis.shots import Umpire
from rallysdk.analysis.statistics import tracking
from rallysdk.analysis.stretch import StretchReader, with_takes
from rallysdk.analysis.views import Views
from rallysdk.arrays import Floats, Ints
from rallysdk.sports import SPORTS
from rallysdk.timeline.observations import SEEN_BALLS, SEEN_COURTS, SEEN_FRAMES, SEEN_PEOPLE, SEEN_POSES, Observations
from rallysdk.timeline.points import POINTS
from rallysdk.timeline.schemas import EVENTS, RALLIES, SHOTS, TABLES
from rallysdk.timeline.timeline import About, Timeline

LOW_COVERAGE = 0.4
"""High clears leave the picture for up to half of a short rally."""
WRONG_CLOCK = (
    "The flights contradict gravity, as in slow motion, so speeds are left out and shots may be missing."
    " Give the rate that the video was filmed at with --capture-fps."
)


@dataclass(frozen=True)
class Analyst:
    scorer: EventScorer
    briefing: Briefing
    tolerance_m: float = 0.0

    def timeline(self, seen: Observations, about: About, scratch: Path) -> Timeline:
        """Complete `about`, whose sport is the declared one if any. The per-frame tables are left in `scratch`."""
        clock = with_takes(seen.read(SEEN_FRAMES))
        courts, size = seen.read(SEEN_COURTS), (about.source.width_px, about.source.height_px)
        found = _longest_seen_sport(courts, len(clock))
        sport = SPORTS.get(about.sport or found or "")
        views = Views.of(courts, sport, size)
        roster = Roster([], pl.DataFrame(), False, [])
        if sport and any(views.views):
            people = seen.read(SEEN_PEOPLE).join(clock["frame", "time_s", "take"], on="frame", maintain_order="left")
            roster = make_roster(people, views, sport.court, self.briefing.names)
        reader = StretchReader(clock, views, size, roster, self.scorer)
        frames, players, contacts, sighted = zip(*_read_chunks(reader, seen, scratch), strict=True)
        sightings = Sightings(*map(np.concatenate, zip(*sighted, strict=True)))

        about = replace(about, sport=about.sport or found, players=roster.players, doubles=roster.doubles)
        unplayed = (table.from_rows().lazy() for table in (EVENTS, SHOTS, RALLIES, POINTS))
        timeline = Timeline(about, pl.concat(frames), pl.concat(players), views.table().lazy(), *unplayed)
        if sport:
            umpire = Umpire(sport, views, roster.doubles, self.tolerance_m, sightings)
            timeline = Referee(umpire, self.briefing).complete(timeline, [*chain(*contacts)])
        warnings = [*timeline.about.warnings, *_shortfalls(timeline, found), *roster.warnings]
        warnings += [WRONG_CLOCK] * contradicts_gravity(timeline.shots.collect(), sightings, views)
        tables = (getattr(timeline, table.name).with_columns(match_id=pl.lit(about.match_id)) for table in TABLES)
        return Timeline(replace(timeline.about, warnings=warnings), *tables)


def _read_chunks(
    reader: StretchReader, seen: Observations, scratch: Path
) -> Iterator[tuple[pl.LazyFrame, pl.LazyFrame, list[Placed], tuple[Ints, Floats, Floats]]]:
    """Each chunk's frames and players, its contacts, and the frames, times and pixels of its sightings."""

    def spilled(table: pl.DataFrame, name: str) -> pl.LazyFrame:
        table.write_parquet(scratch / name)
        return pl.scan_parquet(scratch / name, glob=False)

    scratch.mkdir(parents=True, exist_ok=True)
    for number, first, last in seen.spans():
        around = range(number - 1, number + 2)
        stretch = reader.read(first, last, seen.read(SEEN_BALLS, around), seen.read(SEEN_POSES, around))
        frames, players = spilled(stretch.frames, f"frames-{number}"), spilled(stretch.players, f"players-{number}")
        yield frames, players, stretch.contacts, astuple(stretch.sightings)


def _longest_seen_sport(courts: pl.DataFrame, frame_count: int) -> str | None:
    lasted = courts.select("sport", frames=pl.col("frame").shift(-1, fill_value=frame_count) - pl.col("frame"))
    totals = lasted.drop_nulls().group_by("sport").sum().sort("frames", "sport")
    return str(totals["sport"][-1]) if len(totals) else None


def _shortfalls(timeline: Timeline, found_sport: str | None) -> list[str]:
    sport = timeline.about.sport
    if found_sport is None or sport is None:
        return [
            "No tennis or badminton court was found, so there are no players or shots. Film from behind a baseline,"
            " with the court's lines in view; `rally court` checks a picture, and --point marks the court by hand."
        ]
    if found_sport != sport:
        return [
            f"The court looks like a {found_sport} court, not a {sport} one. Analyse it again without naming the sport."
        ]
    name, share = SPORTS[sport].ball_name, tracking(timeline.frames, timeline.rallies).share
    if share is None:
        return [f"No play was found: the {name} was not seen going back and forth."]
    if share < LOW_COVERAGE:
        return [f"The {name} was followed for only {share:.0%} of the rallies, so shots are likely to be missing."]
    return []
