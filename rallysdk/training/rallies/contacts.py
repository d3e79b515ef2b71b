"""Examples with no track of the ball, as when a corrected rally is weighed again."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rallysdk.analysis.rallies.grammar import kind_at
from rallysdk.analysis.rallies.moments import Moments
from rallysdk.analysis.rallies.rally import ENDS
from rallysdk.geometry.view import CourtView
from rallysdk.simulate.cameras import broadcast_camera
from rallysdk.simulate.match import Exchange, invent_match
from rallysdk.simulate.sightings import Touch, as_contacts, sketch
from rallysdk.sports import Sport
from rallysdk.training.rallies.labels import Example, TrueRally, true_labels
from rallysdk.training.rallies.recordings import Episode


def from_episodes(episodes: Sequence[Episode], rng: np.random.Generator) -> Iterator[Example]:
    """With a pause or a cut after each. The video may end anywhere."""
    doubles, start_s, cuts_s = rng.random() < 0.2, rng.uniform(-1, 10), [-1.0]
    touches, rallies = list[Touch](), list[TrueRally]()
    for episode in episodes:
        contacts = episode.rally.contacts
        last = max(index for index, contact in enumerate(contacts) if contact.kind == "hit")
        first = rng.integers(last + 1) if start_s < cuts_s[-1] and rng.random() < 0.3 else 0
        start_s += max(0, cuts_s[-1] + rng.uniform(0.1, 1) - start_s - contacts[first].time_s)
        for index, contact in [*enumerate(contacts)][first : last + 1 + rng.geometric(0.4)]:
            kind = "serve" if index == 0 and episode.start == "serve" else contact.kind
            x_m, y_m, _ = contact.position_m.tolist()
            touches.append(Touch(start_s + contact.time_s, kind, x_m, y_m, (0, 1)))
        rallies += episode.truth(start_s, doubles=doubles)
        if rng.random() < 0.4:
            cuts_s.append(touches[-1].time_s + rng.uniform(0.2, 1.5))
            start_s = cuts_s[-1] - 60  # far enough back that the next starts at the cut
        else:
            start_s += episode.rally.duration_s + rng.uniform(0, 8)
    shown = touches[: rng.integers(len(touches)) + 1] if rng.random() < 0.3 else touches
    return _example(episodes[0].rally.sport, shown, rallies, cuts_s, rng, doubles=doubles)


def from_match(sport: Sport, rng: np.random.Generator) -> Iterator[Example]:
    """A simulated match, with its faults and knocks, two exchanges at a time."""
    match = invent_match(sport, rng, doubles=rng.random() < 0.3)
    exchanges = list(zip(match.exchanges, sketch(match), strict=True))
    for pair in (exchanges[start : start + 2] for start in range(0, len(exchanges), 2)):
        rallies = [_truth(exchange, touches) for exchange, touches in pair if exchange.role != "other"]
        touches = [touch for _, own in pair for touch in own]
        yield from _example(sport, touches, rallies, [0], rng, doubles=match.doubles)


def _truth(exchange: Exchange, touches: list[Touch]) -> TrueRally:
    last = exchange.shots[-1]
    good = exchange.role == "let" or exchange.winner == last.player % 2
    ending = "in" if good else "net" if last.legs[0].ends == "net" else "out"
    contacts = [(t.time_s, kind_at(t.kind.replace("serve", "hit"), ENDS[int(t.y_m > 0)])) for t in touches]
    return TrueRally(contacts, True, (ending,))


def _example(
    sport: Sport,
    touches: list[Touch],
    rallies: list[TrueRally],
    cuts_s: list[float],
    rng: np.random.Generator,
    *,
    doubles: bool,
) -> Iterator[Example]:
    found = as_contacts(touches, CourtView(sport, broadcast_camera(sport.court)), rng, wrong=rng.uniform(0, 0.08))
    takes = [max(0, bisect(cuts_s, placed.time_s) - 1) for placed in found]
    found = [
        replace(c, take=take, since_cut_s=max(0, c.time_s - cuts_s[take])) for c, take in zip(found, takes, strict=True)
    ]
    if len(moments := Moments.of(found)):
        features = moments.features(sport, None, doubles=doubles).astype(np.float16)
        yield Example(features, moments.possible(sport), true_labels(moments, rallies))
