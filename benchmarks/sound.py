"""How well the sound tells real hits from false ones, on the training and wild clips that have sound, and the numbers
of `SoundModel` that suit them best: sound.py CORPUS FOLDER

The clips' match folders are kept in FOLDER for the next run.
"""

import itertools
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

import rallysdk
from rallysdk.analysis.contacts.detection import MIN_SCORE, EventNetwork
from rallysdk.analysis.contacts.sound import SoundModel, hit_log_ratios
from rallysdk.analysis.tracking.roster import make_roster
from rallysdk.inference import Model
from rallysdk.pipeline.observed_video import ObservedVideo
from rallysdk.pipeline.segment import SegmentAnalyzer
from rallysdk.timeline.observations import (
    OBSERVED_BALLS,
    OBSERVED_ONSETS,
    OBSERVED_PEOPLE,
    OBSERVED_POSES,
    Observations,
)
from rallysdk.training.corpus import Corpus
from rallysdk.video.reader import Video
from rallysdk.video.sound import RATE_HZ
from rallysdk.vision.onsets import find_onsets, sound_of

CHOICES = (1.5, 2.0, 2.5, 3.0), (0.015, 0.02, 0.03, 0.04), (0.7, 0.8, 0.9, 0.95)
MODELS = list(itertools.starmap(SoundModel, itertools.product(*CHOICES)))
WITHIN_S = 0.2


@dataclass(frozen=True)
class Clip:
    venue: str
    samples: np.ndarray
    onsets: pl.DataFrame
    candidates: pl.DataFrame

    def judged(self, model: SoundModel, onsets: pl.DataFrame | None = None) -> pl.DataFrame:
        given = (column.to_numpy() for column in self.candidates["time_s", "probability", "distance_m"])
        log_ratios = hit_log_ratios(self.onsets if onsets is None else onsets, *given, model)
        return self.candidates.with_columns(log_ratio=log_ratios)


def candidates(match: rallysdk.Match, seen: Observations, labels: pl.DataFrame) -> pl.DataFrame:
    """The candidate hits, and the bounces as a check that is left out of the fit. Without labels, a hit is real or
    false if both its probability and the rallies say so.
    """
    video, rows = ObservedVideo.of(seen, match.about.source, None), []
    roster = make_roster(seen.read(OBSERVED_PEOPLE), video.clock, video.views, {})
    analyzer = SegmentAnalyzer(video.clock, video.views, video.size, roster, EventNetwork(Model("events")))
    whole = analyzer.analyze(0, len(video.clock) - 1, seen.read(OBSERVED_BALLS), seen.read(OBSERVED_POSES))
    for placed in whole.contacts:
        contact, time_s = placed.contact, placed.time_s
        distance_m = np.linalg.norm(video.views.at(contact.frame).camera.position_m - (placed.x_m, placed.y_m, 0))
        played_s = match.shots.filter(side=placed.side)["hit_time_s"]
        if len(labels):
            played_s = video.clock["time_s"].gather(labels.filter(side=placed.side)["frame"])
        played = ((played_s - time_s).abs() < WITHIN_S).any()
        if contact.kind == "hit":
            known = len(labels) or played == (contact.confidence > 0.5)
            rows.append((time_s, contact.confidence, distance_m, ("real" if played else "false") if known else None))
        elif contact.kind == "bounce" and contact.confidence > 0.5:
            rows.append((time_s, MIN_SCORE, distance_m, "bounce"))
    schema = {"time_s": float, "probability": float, "distance_m": float, "truth": str}
    return pl.DataFrame(rows, schema, orient="row")


def clips(corpus: Corpus, folder: Path) -> Iterator[Clip]:
    analyzer, labels = rallysdk.Analyzer(rallysdk.Settings(device="cpu")), corpus.table("hits_model_labelled.csv")
    for clip in pl.concat([corpus.clips(), corpus.clips("wild")]).to_dicts():
        path, out = corpus.clip_path(clip["clip"]), folder / clip["clip"]
        if blocks := list(sound_of(Video(path), clip["frames"] / clip["fps"])):
            match = analyzer.analyze(path, out=out)
            seen = Observations(next(out.glob("observations/*")))
            if len(found := candidates(match, seen, labels.filter(clip=clip["clip"]))):
                group = "amateur" if clip["view"] == "amateur" else f"broadcast {clip['sport']}"
                yield Clip(
                    clip["venue"], np.concatenate(blocks), seen.onsets(), found.with_columns(group=pl.lit(group))
                )


def best(scores: np.ndarray) -> SoundModel:
    return MODELS[scores.sum(0).argmax()]


def score(judged: pl.DataFrame) -> float:
    """The log likelihood of the truth, from even odds."""
    signs = judged["truth"].replace_strict({"real": 1, "false": -1}, default=0).to_numpy()
    return -np.logaddexp(0, -signs * judged["log_ratio"].to_numpy()).sum()


def music(count: int, rng: np.random.Generator) -> np.ndarray:
    """Drums and plucked notes, on the half beats of 80 to 160 beats a minute."""
    since_s = np.arange(round(RATE_HZ * 30 / rng.uniform(80, 160))) / RATE_HZ
    notes = [
        np.sin(2 * np.pi * 220 * 2 ** (rng.integers(24) / 12) * since_s) * np.exp(-since_s / 0.2)
        + (1 if beat % 2 else 0.3) * rng.normal(size=len(since_s)) * np.exp(-since_s / 0.03)
        for beat in range(count // len(since_s) + 1)
    ]
    return np.concatenate(notes)[:count]


def mixed(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Both equally loud."""
    return own + other * own.std() / other.std()


def onsets_in(samples: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame(list(find_onsets([samples])), OBSERVED_ONSETS.schema, orient="row")


def show(name: str, judged: pl.DataFrame) -> None:
    real, false, bounces = (judged.filter(truth=kind)["log_ratio"].to_numpy() for kind in ("real", "false", "bounce"))
    print(f"{name}: {len(real)} real {real.mean():+.2f}, {(real < -1).mean():.1%} under -1", end="")
    for kind, others in (("false", false), ("bounces", bounces)):
        area = (1 + np.sign(real[:, None] - others).mean()) / 2
        print(f"; {len(others)} {kind} {others.mean():+.2f}, AUC {area:.2f}", end="")
    print()


def main(root: Path, folder: Path) -> None:
    heard, rng = list(clips(Corpus(root), folder)), np.random.default_rng(0)
    scores = np.array([[score(clip.judged(model)) for model in MODELS] for clip in heard])
    venues = np.array([clip.venue for clip in heard])
    print(f"{len(heard)} clips of {len(set(venues))} venues: {best(scores)}")
    fits = [(clip, best(scores[venues != clip.venue])) for clip in heard]
    show("Own sound", judged := pl.concat(clip.judged(model) for clip, model in fits))
    for (group,), rows in judged.sort("group").group_by("group", maintain_order=True):
        show(f"  {group}", rows)

    def another(clip: Clip) -> np.ndarray:
        return np.resize(heard[rng.choice(np.flatnonzero(venues != clip.venue))].samples, len(clip.samples))

    sounds = {
        "Another venue's sound": another,
        "Music": lambda clip: 0.1 * music(len(clip.samples), rng),
        "Own sound under another venue's": lambda clip: mixed(clip.samples, another(clip)),
        "Own sound under music": lambda clip: mixed(clip.samples, music(len(clip.samples), rng)),
    }
    for name, sound in sounds.items():
        show(name, pl.concat(clip.judged(model, onsets_in(sound(clip))) for clip, model in fits * 5))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
