"""From observations to the published tables.

Who plays is decided over the whole match. The ball and the contacts are worked out a chunk at a time, with a margin
on either side, so that memory stays flat. The rules then run over the contacts alone.
"""

from dataclasses import dataclass, replace
from itertools import chain, starmap
from pathlib import Path

import numpy as np
import polars as pl

from rallysdk.analysis.ball_track import BallTrack, track_ball
from rallysdk.analysis.briefing import Briefing
from rallysdk.analysis.contacts import EventScorer, find_contacts
from rallysdk.analysis.features import Evidence
from rallysdk.analysis.flight.clock import contradicts_gravity
from rallysdk.analysis.flight.clues import Sightings
from rallysdk.analysis.placing import place
from rallysdk.analysis.play import Referee
from rallysdk.analysis.positions import players_in_frames
from rallysdk.analysis.rallies import Placed
from rallysdk.analysis.roster import Roster, make_roster
from rallysdk.analysis.shots import Umpire
from rallysdk.analysis.statistics import tracking
from rallysdk.analysis.views import Views
from rallysdk.arrays import Floats, Ints
from rallysdk.sports import SPORTS
from rallysdk.sports.skeleton import JOINTS
from rallysdk.timeline.observations import SEEN_BALLS, SEEN_COURTS, SEEN_FRAMES, SEEN_PEOPLE, SEEN_POSES, Observations
from rallysdk.timeline.points import POINTS
from rallysdk.timeline.schemas import BOX, EVENTS, PLAYERS, RALLIES, SHOTS, TABLES
from rallysdk.timeline.timeline import About, Timeline

MARGIN_S = 3.0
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
        clock = seen.read(SEEN_FRAMES).with_columns(take=pl.col("cut").cum_sum())
        clock = clock.with_columns(since_cut_s=pl.col("time_s") - pl.col("time_s").first().over("take"))
        courts, size = seen.read(SEEN_COURTS), (about.source.width_px, about.source.height_px)
        found = _longest_seen_sport(courts, len(clock))
        sport = SPORTS.get(about.sport or found or "")
        views = Views.of(courts, sport, size)
        roster = Roster([], pl.DataFrame(), False, [])
        if sport and any(views.views):
            people = seen.read(SEEN_PEOPLE).join(clock["frame", "time_s", "take"], on="frame", maintain_order="left")
            roster = make_roster(people, views, sport.court, self.briefing.names)
        scratch.mkdir(parents=True, exist_ok=True)
        reader = _ChunkReader(seen, clock, views, size, roster, self.scorer, scratch)
        frames, players, contacts, sighted = zip(*starmap(reader.read, seen.spans()), strict=True)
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


@dataclass(frozen=True)
class _ChunkReader:
    seen: Observations
    clock: pl.DataFrame
    views: Views
    size: tuple[int, int]
    roster: Roster
    scorer: EventScorer
    scratch: Path

    def read(
        self, number: int, first: int, last: int
    ) -> tuple[pl.LazyFrame, pl.LazyFrame, list[Placed], tuple[Ints, Floats, Floats]]:
        """One chunk's frames and players, its contacts, and the frames, times and pixels of its sightings."""
        first_s, last_s = self.clock["time_s"][first], self.clock["time_s"][last]
        frames = self.clock.filter(pl.col("time_s").is_between(first_s - MARGIN_S, last_s + MARGIN_S))
        within = pl.col("frame").is_between(frames["frame"][0], frames["frame"][-1])
        chunks = range(number - 1, number + 2)
        ball = track_ball(frames, self.seen.read(SEEN_BALLS, chunks).filter(within), self.views, self.size)
        players = PLAYERS.from_rows()
        if self.roster.players:
            players = players_in_frames(
                frames, self.roster.keyframes.filter(within), self.seen.read(SEEN_POSES, chunks)
            )
        contacts: list[Placed] = []
        for contact in find_contacts(gather_evidence(frames, ball, players, self.views), self.scorer):
            if first <= contact.frame <= last and (view := self.views.at(contact.frame)):
                when = self.clock["take", "since_cut_s"].row(contact.frame)
                contacts += filter(None, [place(contact, view, players.filter(frame=contact.frame), *when)])
        own = (ball.times_s >= first_s) & (ball.times_s <= last_s)
        rows = frames["time_s"].to_numpy().searchsorted(ball.times_s[own])

        def spilled(name: str, table: pl.DataFrame) -> pl.LazyFrame:
            part = self.scratch / f"{name}-{number}.parquet"
            table.filter(pl.col("frame").is_between(first, last)).write_parquet(part)
            return pl.scan_parquet(part, glob=False)

        sighted = frames["frame"].to_numpy()[rows], ball.times_s[own], ball.pixels[own]
        return spilled("frames", ball.frames), spilled("players", players), contacts, sighted


def gather_evidence(frames: pl.DataFrame, ball: BallTrack, players: pl.DataFrame, views: Views) -> Evidence:
    slots = players.select(
        pl.col("frame") - frames["frame"][0],
        end=(pl.col("side") == "near").cast(int),
        partner=pl.int_range(pl.len()).over("frame", "side").clip(0, 1),
    ).to_numpy().T  # fmt: skip
    boxes, poses = np.full((len(frames), 2, 2, 4), np.nan), np.full((len(frames), 2, 2, len(JOINTS), 3), np.nan)
    posed = players["pose"].is_not_null().to_numpy()
    boxes[*slots] = players[list(BOX)].to_numpy()
    poses[*slots[:, posed]] = players["pose"].drop_nulls().to_numpy().reshape(-1, len(JOINTS), 3)
    tight = (frames["recovery"].forward_fill(limit=3) == "tight").fill_null(False).to_numpy().astype(float)
    return Evidence(
        frames["frame"].to_numpy(), frames["time_s"].to_numpy(), tight, ball.times_s, ball.pixels, boxes, poses, views
    )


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
