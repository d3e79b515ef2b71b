"""Who probably won a rally: the decoder's reading of its end, with the line calls that the flights then measured."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.special import stdtr

from rallysdk.analysis.rallies.rally import ENDINGS, ENDS, Rally
from rallysdk.analysis.shots.flight.measures import INTERVAL
from rallysdk.analysis.shots.shot import Shot
from rallysdk.sports import Sport

IN, OUT, NET, UNSEEN = range(len(ENDINGS))
SURE = 0.9
FREEDOM = 4
"""Degrees of freedom of the errors of real line calls, which have heavier tails than a Gaussian."""
FLIGHT_ODDS = 20.0
"""The weight, as evidence, of what a fitted flight shows."""
SENT_BACK_ODDS = 2.0
"""A rally stops after one more hit this much more often if the ball was out than if it was in."""


@dataclass(frozen=True)
class Outcome:
    """Probabilities that add up to 1."""

    near_wins: float
    far_wins: float
    fault: float
    """A serve that missed, where a second one is allowed."""
    no_play: float


OUTCOME_COLUMNS = [field.name for field in fields(Outcome)]


def outcome(rally: Rally, shots: Sequence[Shot], sport: Sport) -> Outcome:
    """`shots` are those of the rally's contacts."""
    assert rally.endings is not None
    endings, last = rally.endings + 1e-9, ENDS.index(shots[-1].side)
    trust = next((touch.contact.confidence for touch in rally.shots[-1].touches), 0)
    if np.isnan(trust):  # only the flight shows it
        played, trust = endings.sum(), FLIGHT_ODDS / (1 + FLIGHT_ODDS)
        if shots[-1].call == "net":
            endings *= 1 - trust
            endings[last, NET] += trust * played
        else:
            endings[last, [IN, OUT, UNSEEN]] *= FLIGHT_ODDS
            endings *= played / endings.sum()
    if (good := _landed_in(shots[-1])) is not None:
        own = endings[last]
        landed = own[[IN, UNSEEN, OUT]] + 1e-6
        measured = landed.sum() * np.append(good * landed[:2] / landed[:2].sum(), 1 - good)
        own[[IN, UNSEEN, OUT]] = trust * measured + (1 - trust) * landed
    if len(shots) > 1 and (good := _landed_in(shots[-2])) is not None:
        before, played = ENDS.index(shots[-2].side), endings.sum()
        was_out = SENT_BACK_ODDS * (1 - good) / (SENT_BACK_ODDS * (1 - good) + good)
        endings[before, OUT] /= FLIGHT_ODDS  # the measured call takes the place of the decoder's rough one
        endings *= (1 - was_out) * played / endings.sum()
        endings[before, OUT] += was_out * played
    missed, fault = endings[:, OUT] + endings[:, NET], 0.0
    if sport.serve_attempts > 1 and shots[0].stroke == "serve" and len(shots) <= 2:
        server = ENDS.index(shots[0].side)
        fault, missed[server] = missed[server], 0
    near_wins, far_wins = endings[:, IN] + missed[::-1] + endings[:, UNSEEN].sum() / 2
    return Outcome(near_wins, far_wins, fault, max(0.0, 1 - float(endings.sum())))


def with_inferred_call(last: Shot, rally: Rally) -> Shot:
    """A last shot that was not seen to come down gets a call, without a margin, if its fate is sure."""
    assert rally.endings is not None
    own = rally.endings[ENDS.index(last.side), :UNSEEN]
    inferred = last.call is None and not rally.shots[-1].touches and own.max() >= SURE
    return replace(last, call=ENDINGS[own.argmax()]) if inferred else last


def _landed_in(shot: Shot) -> float | None:
    """The probability by its measured landing, if it has one beyond the net, or by a correction."""
    if shot.call_corrected:
        return float(shot.call == "in")
    if shot.margin_m is None or shot.landing_error_m is None:
        return 0.5 if shot.call is None and shot.landing_x_m is not None else None
    return float(stdtr(FREEDOM, INTERVAL * shot.margin_m / max(shot.landing_error_m, 1e-3)))
