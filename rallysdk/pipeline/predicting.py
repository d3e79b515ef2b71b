"""From observations to predictions: the slow part of an analysis.

Who plays is decided over the whole match. The ball and the contacts are worked out a chunk at a time, with a margin
on either side, so that memory stays flat. Rallies and their flights then come from the contacts and their surroundings.
"""

import math
from dataclasses import astuple, dataclass
from itertools import compress
from pathlib import Path

import numpy as np
import polars as pl

from rallysdk.analysis.contacts.detection import EventScorer
from rallysdk.analysis.contacts.placing import CourtContact
from rallysdk.analysis.contacts.sound import hit_log_ratios
from rallysdk.analysis.rallies.decoder import RallyDecoder
from rallysdk.analysis.rallies.doubles import MAYBE_DOUBLES, on_doubles_court
from rallysdk.analysis.shots.builder import ShotBuilder
from rallysdk.analysis.shots.shot import FittedRally, hit_frames
from rallysdk.analysis.tracking.ball_track import Sightings
from rallysdk.analysis.tracking.blocking import find_blocked_spans, is_hidden
from rallysdk.analysis.tracking.replays import find_replays
from rallysdk.analysis.tracking.roster import make_roster
from rallysdk.arrays import Floats
from rallysdk.pipeline.match_info import MatchInfo
from rallysdk.pipeline.observed_video import ObservedVideo
from rallysdk.pipeline.predictions import Predictions
from rallysdk.pipeline.segment import SegmentAnalyzer
from rallysdk.pipeline.warnings import blocked_warnings
from rallysdk.progress import FractionProgress
from rallysdk.timeline.observations import OBSERVED_BALLS, OBSERVED_PEOPLE, OBSERVED_POSES
from rallysdk.timeline.schemas import PLAYERS
from rallysdk.timeline.spans import within
from rallysdk.timeline.table import as_parquet


@dataclass(frozen=True)
class Predictor:
    scorer: EventScorer
    info: MatchInfo
    tolerance_m: float = 0.0
    slowing: float = 1.0

    def predict(
        self, video: ObservedVideo, scratch: Path, progress: FractionProgress
    ) -> tuple[pl.LazyFrame, pl.LazyFrame, Predictions]:
        """`FRAMES` and `PLAYERS`, which are left in `scratch`, and the rest."""
        seen, sport, views = video.seen, video.sport, video.views
        roster = make_roster(seen.read(OBSERVED_PEOPLE), video.clock, views, self.info.names)
        analyzer = SegmentAnalyzer(video.clock, views, video.size, roster, self.scorer)
        frames, players, contacts, scenes, sighted = [], [], [], [], []
        scratch.mkdir(parents=True, exist_ok=True)
        for number, first, last in seen.spans():
            near = range(number - 1, number + 2)
            segment = analyzer.analyze(first, last, seen.read(OBSERVED_BALLS, near), seen.read(OBSERVED_POSES, near))
            frames.append(_on_disk(segment.frames, scratch / f"frames-{number}"))
            players.append(_on_disk(segment.players, scratch / f"players-{number}"))
            contacts += segment.contacts
            scenes.append(segment.around)
            sighted.append(astuple(segment.sightings))
            progress((number + 1) / len(seen) / 2)

        sightings, fitted = Sightings(*map(np.concatenate, zip(*sighted, strict=True))), list[FittedRally]()
        replays = find_replays(sightings, video.clock, views, video.size)
        blocked = find_blocked_spans(views, video.clock)
        sightings = sightings.without(replays)
        live = [not (within(replays, c.time_s) or is_hidden(c.time_s, blocked, sightings)) for c in contacts]
        contacts = list(compress(contacts, live))
        around, heard = np.concatenate(scenes)[live], _heard(video, contacts)
        rallies = RallyDecoder(sport, roster.doubles).rallies(contacts, around, heard) if sport else []
        doubles = on_doubles_court(roster, rallies, views)
        if sport:
            builder = ShotBuilder(sport, views, doubles, self.tolerance_m, sightings)
            for rally in rallies:
                fitted += builder.fit([rally])
                progress((1 + len(fitted) / len(rallies)) / 2)
        warnings = roster.warnings + [MAYBE_DOUBLES] * (doubles is None)
        warnings += blocked_warnings(blocked, sightings, self.slowing)
        predictions = Predictions(roster.players, doubles, warnings, sightings, fitted, PLAYERS.from_rows())
        predictions.players_at(hit_frames(fitted), everyone := pl.concat(players))
        return pl.concat(frames), everyone, predictions


def _heard(video: ObservedVideo, contacts: list[CourtContact]) -> Floats:
    """For each contact that may be a hit, the log likelihood ratio of the sound; zero for the others."""
    hits, ratios = np.array([placed.contact.kind == "hit" for placed in contacts], bool), np.zeros(len(contacts))
    rows = [
        (hit.time_s, hit.contact.confidence, math.dist(view.camera.position_m, (hit.x_m, hit.y_m, 0)))
        for hit in compress(contacts, hits)
        if (view := video.views.at(hit.contact.frame))
    ]
    ratios[hits] = hit_log_ratios(video.seen.onsets(), *np.reshape(rows, (-1, 3)).T)
    return ratios


def _on_disk(table: pl.DataFrame, path: Path) -> pl.LazyFrame:
    path.write_bytes(as_parquet(table))
    return pl.scan_parquet(path, glob=False)
