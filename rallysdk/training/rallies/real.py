"""Real play with known hits: the training clips, and the tables of tennis tracks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from rallysdk.analysis.contacts.features import Evidence
from rallysdk.analysis.rallies.rally import ENDINGS
from rallysdk.api.match import Match
from rallysdk.training.corpus import Corpus
from rallysdk.training.events import clips, examples
from rallysdk.training.events.examples import LabelledEvidence
from rallysdk.training.rallies.labels import TrueRally
from rallysdk.training.rallies.recordings import Recording, between

HIT_TABLES = "events.csv", "flights.csv", "hits_model_labelled.csv"
SURE_HIT = 0.95


@dataclass(frozen=True)
class LabelledClip:
    """A clip of one rally. Its `hits` are labelled to the end of their span."""

    hits: LabelledEvidence
    served: bool | None
    endings: tuple[str, ...]
    doubles: bool

    def varied(self, rng: np.random.Generator) -> Recording:
        """With more faults, and mostly cut short. What came after a cut then says that play went on."""
        hits = clips.varied(self.hits, rng)
        evidence, end_s = hits.evidence, min(hits.labelled_s[1], hits.evidence.times_s[-1])
        first_s = rng.uniform(0, max(0, end_s - 2)) if rng.random() < 0.4 else 0
        last_s = rng.uniform(first_s + 1, max(first_s + 1, end_s)) if rng.random() < 0.45 else end_s
        evidence, rally = between(evidence, first_s, last_s), TrueRally(hits.contacts, self.served, self.endings)
        return Recording(evidence, np.zeros(len(evidence.frames), int), [rally], self.doubles)


def labelled_clip(corpus: Corpus, clip: str, evidence: Evidence, match: Match) -> LabelledClip | None:
    """By the corpus's labels. A broadcast without labelled hits takes those that the shipped models find."""
    point = next(iter(corpus.table("points.csv").filter(clip=clip).to_dicts()), {})
    marked = pl.concat([corpus.table(name).filter(clip=clip) for name in HIT_TABLES], how="diagonal_relaxed")
    marked, end_s = marked.filter(pl.col("kind").ne_missing("bounce")).drop_nulls("side").sort("frame"), np.inf
    if len(marked):
        times_s, sides = match.frames["time_s"].gather(marked["frame"]), marked["side"]
        served = bool(marked["serve"][0])
    elif len(match.rallies) == 1 and corpus.clips().filter(clip=clip)["view"].item() == "broadcast":
        shots, confidence = match.shots, match.events.filter(kind="hit")["confidence"][-1]
        if len(shots) > 1 and shots["call"][-1] is None and confidence < SURE_HIT:
            shots, end_s = shots[:-1], np.inf if point.get("ending") else shots["hit_time_s"][-1] - 0.1
        times_s, sides, served = shots["hit_time_s"], shots["side"], None
    else:
        return None
    ending, won = point.get("ending"), point.get("winner") == sides[-1]
    endings = (ending,) if ending and won == (ending == "in") else ENDINGS
    hits = LabelledEvidence(evidence, list(zip(times_s, sides + "_hit", strict=True)), (-np.inf, end_s))
    return LabelledClip(hits, served, endings, match.about.doubles)


def tracks(corpus: Corpus, rng: np.random.Generator, copies: int) -> Iterator[Recording]:
    """Each holds one whole rally, and its tracker's own faults. No court is given, so the last call is unknown."""
    for track in (*examples.tennis_tracks(corpus, held_out=False), *examples.roland_garros_tracks(corpus)):
        for varied in (examples.varied(track, rng) for _ in range(copies)):
            hits = [(time_s, name) for time_s, name in varied.contacts if name.endswith("hit")]
            takes = np.zeros(len(varied.evidence.frames), int)
            yield Recording(varied.evidence, takes, [TrueRally(hits, None, ENDINGS[:3])])
