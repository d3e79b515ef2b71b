"""The training clips as the shipped models see them: the only examples with real boxes and poses.

Contacts are model-labelled, by the shipped event model without poses and by the decoder. Where people labelled
the hits, theirs stand, moved to the model's moment if that is near, since some are a few frames late.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from rallysdk.analysis.contacts.detection import EventNetwork
from rallysdk.analysis.contacts.features import Evidence
from rallysdk.analysis.tracking.views import Views
from rallysdk.api.analyzer import Analyzer
from rallysdk.api.match import Match
from rallysdk.arrays import Floats
from rallysdk.geometry.view import CourtView
from rallysdk.inference import Model
from rallysdk.simulate.tracker import drop_people, dropouts, jitter
from rallysdk.sports.skeleton import MIRRORED
from rallysdk.training.corpus import Corpus
from rallysdk.training.events.examples import PER_FRAME, LabelledEvidence, score_name

HELD_OUT_VENUES = ("tokyo", "kualalumpur", "jakarta-red")
LATE_LABEL_S = 0.12


@dataclass
class _EvidenceCollector:
    """An event scorer that keeps the evidence, which comes a chunk at a time."""

    network: EventNetwork
    chunks: list[Evidence] = field(default_factory=list)

    def score(self, evidence: Evidence) -> tuple[Floats, Floats]:
        self.chunks.append(evidence)
        return self.network.score(replace(evidence, poses=evidence.poses * np.nan))


def observed(corpus: Corpus, without: Sequence[str]) -> Iterator[tuple[str, Evidence, Match]]:
    """Each training clip that shows play, apart from those of the venues in `without`."""
    collector = _EvidenceCollector(EventNetwork(Model("events")))
    analyzer = Analyzer(events=collector)
    for clip in corpus.clips().filter(~pl.col("venue").is_in(without))["clip"]:
        collector.chunks.clear()
        match = analyzer.analyze(corpus.clip_path(clip))
        if collector.chunks and len(match.events):
            yield clip, _joined(collector.chunks), match


def analysed(corpus: Corpus) -> Iterator[LabelledEvidence]:
    hits = corpus.table("events.csv").filter(kind="hit")
    for clip, evidence, match in observed(corpus, HELD_OUT_VENUES):
        yield labelled(evidence, match, hits.filter(clip=clip))


def _joined(chunks: Sequence[Evidence]) -> Evidence:
    """Neighbours overlap by their margins, and are cut halfway through."""
    cuts_s = [-np.inf, *((before.times_s[-1] + after.times_s[0]) / 2 for before, after in pairwise(chunks)), np.inf]

    def column(name: str, clock: str = "times_s") -> Any:
        rows = (slice(*getattr(chunk, clock).searchsorted(cuts_s[n : n + 2])) for n, chunk in enumerate(chunks))
        return np.concatenate([getattr(chunk, name)[own] for chunk, own in zip(chunks, rows, strict=True)])

    per_frame = {name: column(name) for name in PER_FRAME}
    return replace(chunks[0], **per_frame, ball_s=column("ball_s", "ball_s"), ball_px=column("ball_px", "ball_s"))


def labelled(evidence: Evidence, match: Match, hits: pl.DataFrame) -> LabelledEvidence:
    contacts = [
        (time_s, score_name(kind, side)) for time_s, kind, side in match.events["time_s", "kind", "side"].rows()
    ]
    serves_s = match.shots.filter(stroke="serve")["hit_time_s"].to_list()
    if len(hits):
        found_s = np.array([time_s for time_s, _ in contacts])
        marked_s = match.frames["time_s"].to_numpy()[hits["frame"]]
        apart_s = found_s - marked_s[:, None]
        nearest = np.abs(apart_s).argmin(1)
        nearest_s = found_s[nearest]
        hits_s = np.where(np.abs(nearest_s - marked_s) < LATE_LABEL_S, nearest_s, marked_s)
        # People labelled every hit, so one found after their last is the landing, or follows it.
        afterwards = [(time_s, name) for time_s, name in contacts if time_s > hits_s[-1] + 0.25]
        afterwards = [(t, name if name in ("net", "bounce") else "bounce") for t, name in afterwards]
        afterwards = afterwards[: 1 + (bool(afterwards) and afterwards[0][1] == "net")]
        contacts = [*zip(hits_s.tolist(), (f"{side}_hit" for side in hits["side"]), strict=True), *afterwards]
        serves_s = hits_s[hits["serve"].fill_null(False).to_numpy()].tolist()
    last_s, last = contacts[-1]
    # A last hit that no person vouches for may be a landing.
    end_s = last_s + (1.5 if last == "bounce" else 0.2) if len(hits) else last_s + (0.2 if last == "bounce" else -0.3)
    span_s = contacts[0][0] - (2.0 if serves_s else 0.2), end_s
    unlabelled = () if serves_s else ("serve",)
    return LabelledEvidence(evidence, contacts + [(time_s, "serve") for time_s in serves_s], span_s, unlabelled)


def varied(example: LabelledEvidence, rng: np.random.Generator) -> LabelledEvidence:
    """Mirrored at times, a little faster or slower, and with more faults than it had."""
    evidence, pace = example.evidence, rng.uniform(0.9, 1.15)
    view = next(filter(None, evidence.views.views))
    heights = evidence.boxes[..., 3:] - evidence.boxes[..., 1:2]
    ball, boxes = jitter(evidence.ball_px, 0.6, rng), evidence.boxes + heights * rng.normal(0, 0.04, (2, 2, 4))
    poses = evidence.poses + heights[..., None] * rng.normal(0, 0.04, evidence.poses.shape[1:])
    views = evidence.views
    if rng.random() < 0.5:
        ball, boxes, poses = ball.copy(), boxes[..., [2, 1, 0, 3]], poses[..., MIRRORED, :]
        for x in (ball[:, 0], boxes[..., 0], boxes[..., 2], poses[..., 0]):
            x[:] = view.camera.width_px - 1 - x
        views = Views(views.first_frames, [seen and _mirrored(seen) for seen in views.views])
    drop_people(boxes, poses, rng)
    kept, times_s = ~dropouts(len(ball), rng), evidence.times_s * pace
    evidence = Evidence(
        evidence.frames, times_s, evidence.tight, evidence.ball_s[kept] * pace, ball[kept], boxes, poses, views
    )
    return example.at_pace(pace, evidence)


def _mirrored(view: CourtView) -> CourtView:
    flipped = {name: -getattr(view.camera, name) for name in ("x_m", "yaw_rad", "roll_rad", "shift_x_px")}
    return replace(view, camera=replace(view.camera, **flipped))
