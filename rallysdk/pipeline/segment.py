"""The ball's track, the players and the contacts in one segment of observations."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rallysdk.analysis.contacts.detection import EventScorer, find_contacts
from rallysdk.analysis.contacts.features import Evidence
from rallysdk.analysis.contacts.placing import CourtContact, place
from rallysdk.analysis.rallies.surroundings import surroundings
from rallysdk.analysis.tracking.ball_track import Sightings, track_ball
from rallysdk.analysis.tracking.positions import players_in_frames
from rallysdk.analysis.tracking.roster import Roster
from rallysdk.analysis.tracking.views import Views
from rallysdk.arrays import Floats
from rallysdk.sports.skeleton import JOINTS
from rallysdk.timeline.schemas import BOX, PLAYERS

MARGIN_S = 3.0
"""What is seen this long before and after a segment still bears on it."""


@dataclass(frozen=True)
class Segment:
    frames: pl.DataFrame
    players: pl.DataFrame
    contacts: list[CourtContact]
    around: Floats
    """The `surroundings` of each contact."""
    sightings: Sightings


def with_takes(frames: pl.DataFrame) -> pl.DataFrame:
    """`OBSERVED_FRAMES` as a clock: with the `take`, which counts the cuts, and the `since_cut_s`."""
    clock = frames.with_columns(take=pl.col("cut").cum_sum())
    return clock.with_columns(since_cut_s=pl.col("time_s") - pl.col("time_s").first().over("take"))


@dataclass(frozen=True)
class SegmentAnalyzer:
    clock: pl.DataFrame
    views: Views
    size: tuple[int, int]
    roster: Roster
    scorer: EventScorer

    def analyze(self, first: int, last: int, balls: pl.DataFrame, poses: pl.DataFrame) -> Segment:
        """The frames from `first` to `last`. The observed balls and poses should reach `MARGIN_S` further."""
        offset, inside = self.clock["frame"][0], pl.col("frame").is_between(first, last)
        first_s, last_s = self.clock["time_s"][first - offset], self.clock["time_s"][last - offset]
        frames = self.clock.filter(pl.col("time_s").is_between(first_s - MARGIN_S, last_s + MARGIN_S))
        within = pl.col("frame").is_between(frames["frame"][0], frames["frame"][-1])
        players = PLAYERS.from_rows()
        if self.roster.players:
            players = players_in_frames(frames, self.roster.keyframes.filter(within), poses)
        track, ball = track_ball(frames, balls.filter(within), self.views, self.size, players)
        contacts, evidence = list[CourtContact](), _gather_evidence(frames, ball, players, self.views)
        for contact in find_contacts(evidence, self.scorer):
            if first <= contact.frame <= last and (view := self.views.at(contact.frame)):
                when = self.clock["take", "since_cut_s"].row(contact.frame - offset)
                contacts += filter(None, [place(contact, view, players.filter(frame=contact.frame), *when)])
        around = surroundings(evidence, frames["take"].to_numpy(), np.array([placed.time_s for placed in contacts]))
        return Segment(track.filter(inside), players.filter(inside), contacts, around, ball.between(first_s, last_s))


def _gather_evidence(frames: pl.DataFrame, ball: Sightings, players: pl.DataFrame, views: Views) -> Evidence:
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
