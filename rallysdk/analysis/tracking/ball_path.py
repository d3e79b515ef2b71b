"""Choose the ball among each frame's candidates, by the best path through them all.

This is a Viterbi search. A path is rewarded for each candidate that it takes, by the candidate's score, and penalised
for each departure from steady flight. A contact and a fresh start each have a fixed cost.
Lengths are in pixels at 720p, and steps in 1/30 s.
"""

import math
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.special import logit

from rallysdk.arrays import Bools, Floats, Ints

STEP_S = 1 / 30
EVEN_SCORE = 0.2
"""A candidate of this score has neither a reward nor a cost."""
START_COST = 5.0
CONTACT_COST = 0.9
GAP_COST = 0.3
"""For each step without a candidate."""
MAX_GAP_STEPS = 7.5
MAX_SPEED_PX = 170.0
LEAP_PX = 75.0
"""Each such length in a step that follows no steady flight costs one more."""
USUAL_CHANGE_PX = 3.5
USUAL_CHANGE_SHARE = 0.5
"""From step to step, steady flight changes the velocity by about that many pixels plus this share of itself."""
BEAM_WIDTH = 3
"""How many hypotheses are kept for each candidate."""
STILL_RADIUS_PX = 3.0
STILL_COST = 2.5


@dataclass(frozen=True)
class Candidates:
    """In order of time."""

    times_s: Floats
    pixels: Floats
    scores: Floats
    costs: Floats
    """A cost for being somewhere that the ball in play seldom is."""
    takes: Ints
    """The number of the camera shot: no path crosses a cut."""


class _Hypothesis(NamedTuple):
    value: float
    candidate: int
    velocity: complex | None
    before: "_Hypothesis | None"


_value = attrgetter("value")


def best_runs(candidates: Candidates) -> list[Ints]:
    """The chosen candidates' indices, as unbroken runs."""
    steps, takes = (candidates.times_s / STEP_S).tolist(), candidates.takes.tolist()
    places = (candidates.pixels @ (1, 1j)).tolist()
    rewards = (
        logit(candidates.scores.clip(max=0.9))
        - logit(EVEN_SCORE)
        - candidates.costs
        - STILL_COST * _is_still(candidates)
    )
    hypotheses: list[list[_Hypothesis]] = []
    finished, oldest, settled = _Hypothesis(0.0, -1, None, None), 0, 0
    for index, (step, place, reward) in enumerate(zip(steps, places, rewards.tolist(), strict=True)):
        while steps[settled] < step:
            finished = max(finished, hypotheses[settled][0], key=_value)
            settled += 1
        while step - steps[oldest] > MAX_GAP_STEPS or takes[oldest] != takes[index]:
            oldest += 1
        beam = [_Hypothesis(finished.value - START_COST + reward, index, None, finished)]
        for earlier in range(oldest, settled):
            elapsed = step - steps[earlier]
            velocity = (place - places[earlier]) / elapsed
            if abs(velocity) < MAX_SPEED_PX and hypotheses[earlier][0].value > finished.value - START_COST:
                options = [(h.value - turn_cost(h.velocity, velocity, elapsed), h) for h in hypotheses[earlier]]
                value, before = max(options, key=lambda option: option[0])
                beam.append(_Hypothesis(value + reward - GAP_COST * max(0, elapsed - 1.3), index, velocity, before))
        hypotheses.append(sorted(beam, key=_value, reverse=True)[:BEAM_WIDTH])
    last = max([finished, *(beam[0] for beam in hypotheses[settled:])], key=_value)
    runs: list[list[int]] = [[]]
    while last.before is not None:
        runs[-1].append(last.candidate)
        if last.velocity is None:
            runs.append([])
        last = last.before
    return [np.array(run[::-1]) for run in runs[-2::-1]]


def turn_cost(before: complex | None, after: complex, elapsed_steps: float) -> float:
    leap = abs(after) * math.sqrt(elapsed_steps) / LEAP_PX
    if before is None:
        return leap
    usual_change = USUAL_CHANGE_PX + USUAL_CHANGE_SHARE * max(abs(before), abs(after))
    return min((abs(after - before) / usual_change) ** 2 * math.sqrt(elapsed_steps), CONTACT_COST + leap)


def _is_still(candidates: Candidates) -> Bools:
    """Those whose place also holds a candidate at several other moments: a logo, or a spare ball."""
    points = np.column_stack([candidates.pixels / STILL_RADIUS_PX, candidates.times_s / 2.5])
    pairs = KDTree(points).query_pairs(1, p=np.inf, output_type="ndarray")
    apart = np.abs(np.diff(candidates.times_s[pairs]))[:, 0] > 0.4
    return np.bincount(pairs[apart].ravel(), minlength=len(points)) >= 4
