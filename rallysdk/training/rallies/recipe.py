"""`rally train rallies`: gather the examples, and train the rally network on them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from rallysdk.analysis.contacts.detection import EventNetwork
from rallysdk.inference import Model, manifest
from rallysdk.training.corpus import Corpus
from rallysdk.training.events import clips, replays
from rallysdk.training.loop import Schedule
from rallysdk.training.rallies import contacts, real, recordings
from rallysdk.training.rallies.examples import from_recording
from rallysdk.training.rallies.labels import Example
from rallysdk.training.rallies.model import RallyNet, RallySampler, export_model, loss
from rallysdk.training.rallies.recordings import Episode
from rallysdk.training.run import TrainingRun

SCHEDULE = Schedule(steps=4_500, batch_size=24, learning_rate=0.003, weight_decay=0.3)
REPLAYED_RALLIES = 9_000
"""Of each sport."""


def gather(corpus: Corpus, rng: np.random.Generator, rallies: int, without: Sequence[str] = ()) -> RallySampler:
    """The clips of the venues in `without` are left out."""
    scorer, filmed, as_contacts = EventNetwork(Model("events")), list[Example](), list[Example]()
    for replayed in (replays.tennis_rallies, replays.badminton_rallies):
        episodes = [recordings.episode(*replay, rng) for replay in replayed(corpus, rallies, rng)]
        for _ in range(1 + rallies // 200):
            as_contacts += contacts.from_match(episodes[0].rally.sport, rng)
        for _ in episodes:
            as_contacts += contacts.from_episodes(_drawn(episodes, rng), rng)
            for _ in range(3):
                filmed += from_recording(recordings.record(_drawn(episodes, rng), rng), scorer, rng)

    def labelled(recorded: Iterator[recordings.Recording]) -> list[Example]:
        return [example for one in recorded for example in from_recording(one, scorer, rng)]

    found = filter(None, (real.labelled_clip(corpus, *clip) for clip in clips.observed(corpus, without)))
    of_clips = labelled(clip.varied(rng) for clip in found for _ in range(1 + rallies // 270))
    of_tracks = labelled(real.tracks(corpus, rng, 1 + rallies // 4000))
    return RallySampler([(0.7, filmed), (0.15, as_contacts), (0.12, of_clips), (0.03, of_tracks)])


def _drawn(episodes: Sequence[Episode], rng: np.random.Generator) -> list[Episode]:
    """A rally, at times followed by a knock or by another rally; or those alone."""
    first, second = (episodes[int(index)] for index in rng.integers(len(episodes), size=2))
    after = [recordings.knock(first.rally.sport, rng)] if rng.random() < 0.25 else []
    after += [second] * (rng.random() < 0.2)
    return after if after and rng.random() < 0.15 else [first, *after]


def fit(corpus: Corpus, out: Path, schedule: Schedule = SCHEDULE, *, force: bool = False) -> None:
    run = TrainingRun(out, "a rallies model", schedule, force=force)
    sampler = gather(corpus, np.random.default_rng(schedule.seed), REPLAYED_RALLIES)
    network = RallyNet(sampler.feature_count)
    run.train(network, sampler, loss, data=(corpus.digest(), manifest()))
    with run.writing() as draft:
        export_model(network, sampler.feature_count, draft)
