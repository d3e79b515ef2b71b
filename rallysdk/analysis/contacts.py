"""Find the moments when the ball may have met a racket, the ground or the net."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.signal import find_peaks

from rallysdk.analysis.curves import continued, corner
from rallysdk.analysis.features import RATE_HZ, Evidence, features
from rallysdk.arrays import Floats
from rallysdk.inference import Model

SCORES = ("far_hit", "near_hit", "bounce", "net", "serve")
"""The event model's independent outputs. `serve` says that a hit at that moment starts a rally."""
MIN_SCORE = 0.04
"""Low, because the rules of the game choose among the candidates afterwards."""
SUPPRESSION_S = 1 / 3
SEEN_WITHIN_S = 0.06


class EventScorer(Protocol):
    def score(self, evidence: Evidence) -> tuple[Floats, Floats]:
        """Times at `RATE_HZ` through the evidence, and (times, 5) scores from 0 to 1 in the order of `SCORES`."""
        ...


class EventNetwork:
    """Each moment's scores come from the 25 steps around it."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def score(self, evidence: Evidence) -> tuple[Floats, Floats]:
        times_s, values = features(evidence)
        return times_s, self._model(values[None])[0][0]


@dataclass(frozen=True)
class Contact:
    time_s: float
    frame: int
    kind: str
    side: str | None
    """Of a hit; that of other contacts follows from their place."""
    confidence: float
    serve_score: float
    ball_px: Floats
    """NaN if the ball was lost on both sides of it."""
    doubt_px: float
    seen: bool


def find_contacts(evidence: Evidence, scorer: EventScorer) -> list[Contact]:
    """In order of time; none where no court is in view."""
    if not len(evidence.ball_s):
        return []
    (times_s, scores), contacts = scorer.score(evidence), []
    for column, name in enumerate(SCORES[:-1]):
        side, _, kind = name.rpartition("_")
        for step, time_s in _peaks(times_s, scores[:, column]):
            time_s, pixel, doubt_px = _placed(evidence.ball_s, evidence.ball_px, time_s)
            frame = int(evidence.frames[np.abs(evidence.times_s - time_s).argmin()])
            if evidence.views.at(frame):
                serve = float(scores[max(0, step - 2) : step + 3, -1].max() / scores[step, column])
                seen = bool(np.abs(evidence.ball_s - time_s).min() < SEEN_WITHIN_S)
                confidence = float(scores[step, column])
                if kind == "hit":  # one turn of the track is one contact, so a likelier one of another kind outbids it
                    confidence *= confidence / float(scores[max(0, step - 1) : step + 2, 2:4].max(initial=confidence))
                contacts.append(
                    Contact(time_s, frame, kind, side or None, confidence, min(serve, 1), pixel, doubt_px, seen)
                )
    return sorted(contacts, key=lambda contact: contact.time_s)


def _peaks(times_s: Floats, scores: Floats) -> Iterator[tuple[int, float]]:
    """Each local best that suppresses its neighbours, with its time between the steps."""
    for step in find_peaks(np.pad(scores, 1), height=MIN_SCORE, distance=SUPPRESSION_S * RATE_HZ)[0] - 1:
        around = slice(max(0, step - 2), step + 3)
        yield int(step), float(np.average(times_s[around], weights=scores[around] ** 2))


def _placed(ball_s: Floats, ball_px: Floats, time_s: float) -> tuple[float, Floats, float]:
    """The contact's time and pixel, and how many pixels that may be off."""
    if turn := corner(ball_s, ball_px, time_s, 1 / RATE_HZ):
        return turn
    nearest = int(np.abs(ball_s - time_s).argmin())
    away_s = time_s - ball_s[nearest]
    if abs(away_s) > 0.2:
        return time_s, np.full(2, np.nan), np.nan
    side = slice(None, nearest + 1) if away_s > 0 else slice(None, nearest - 1 if nearest else None, -1)
    pixel, later = continued(ball_s[side], ball_px[side], np.array([time_s, time_s + 1 / RATE_HZ]))
    return time_s, pixel, float(np.linalg.norm(later - pixel))
