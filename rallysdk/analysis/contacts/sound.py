"""What the sound says about each candidate hit.

A real hit is usually heard as an onset, which is late by the recording's offset and, if the microphone is at the
camera, by the time that sound takes to get there. Neither is known, nor whether the sound belongs to the picture at
all. So a candidate is judged under all these hypotheses, each weighted by how well it explains the other candidates.
"""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from rallysdk.arrays import Floats, Ints

SPEED_OF_SOUND_M_S = 343.0
STEP_S = 0.01
MAX_OFFSET_STEPS = 30
AROUND_S = 60.0
"""The candidates this near give the offset, since it can drift, or change at a cut."""
SAME_ONSET_S = 0.15
"""Those this near are left out, since they could claim the same onset."""
LOCAL_RATE_S = 2.0
"""The standard deviation of the window in which the other onsets are counted."""
FULL_STRENGTH_DB = 20.0
"""A stronger onset is no likelier to be a hit: it may only follow a gap in the sound."""
QUIET_WEIGHT = 2e-4
"""Added to every step, so that silence says nothing."""


@dataclass(frozen=True)
class SoundModel:
    """The numbers that `benchmarks/sound.py` fits."""

    strength_power: float = 2.0
    """An onset's weight is its strength to this power."""
    timing_error_s: float = 0.03
    """The standard deviation of a hit's time in the picture."""
    heard_share: float = 0.8
    """Of the real hits."""


FITTED = SoundModel()


def hit_log_ratios(
    onsets: pl.DataFrame, times_s: Floats, probabilities: Floats, distances_m: Floats, model: SoundModel = FITTED
) -> Floats:
    """For each candidate, the natural log of how much likelier the sound is if it is a real hit than if it is not.

    `onsets` are `OBSERVED_ONSETS`. The candidates come in any order, with their probabilities from the picture and
    their distances from the camera, which may be NaN.
    """
    log_ratios, order = np.zeros(len(times_s)), np.argsort(times_s)
    if onsets.is_empty() or not len(times_s):
        return log_ratios
    times_s = times_s[order]
    ratios = _ratios(onsets, _arrival_steps(times_s, distances_m[order]), model)
    changes: Floats = probabilities[order, None] * (ratios - 1)
    evidence: Floats = np.log1p(changes)
    edges = np.searchsorted(times_s, times_s[:, None] + (-AROUND_S, -SAME_ONSET_S, SAME_ONSET_S, AROUND_S))
    for candidate, own, (first, before, after, end) in zip(order, ratios, edges, strict=True):
        others: Floats = evidence[first:before].sum(0) + evidence[after:end].sum(0)
        # Unrelated sound, whose ratios are all one, is as likely beforehand as the other hypotheses together.
        weights = softmax(np.append(others, math.log(len(others))))
        log_ratios[candidate] = math.log(weights @ np.append(own, 1))
    return log_ratios


def _arrival_steps(times_s: Floats, distances_m: Floats) -> Ints:
    """(candidates, hypotheses): when each would be heard, at each offset, at the court and at the camera."""
    known = np.isfinite(distances_m)
    usual_m = float(np.median(distances_m[known])) if known.any() else 0.0
    travel_s: Floats = np.where(known, distances_m, usual_m) / SPEED_OF_SOUND_M_S
    offsets = np.arange(-MAX_OFFSET_STEPS, MAX_OFFSET_STEPS + 1)
    return np.hstack([_steps(heard_s)[:, None] + offsets for heard_s in (times_s, times_s + travel_s)]).clip(0)


def _ratios(onsets: pl.DataFrame, arrivals: Ints, model: SoundModel) -> Floats:
    """(candidates, hypotheses): likelihood ratios, from the onsets' weight at each arrival over its local mean.

    That averages one over the moments around, whatever the sound, so neither music nor a busy hall favours a hit.
    """
    weights = (onsets["strength_db"].to_numpy() / FULL_STRENGTH_DB).clip(0, 1) ** model.strength_power
    track = np.bincount(_steps(onsets["time_s"].to_numpy()), weights, arrivals.max() + 1) + QUIET_WEIGHT
    local, near = (gaussian_filter1d(track, s / STEP_S)[arrivals] for s in (LOCAL_RATE_S, model.timing_error_s))
    return np.asarray(1 + model.heard_share * (near / local - 1))


def _steps(times_s: Floats) -> Ints:
    return np.rint(times_s / STEP_S).astype(int)
