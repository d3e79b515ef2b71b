"""Find the sharp onsets in a recording's sound: hits, but also bounces, steps, voices and drums."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from rallysdk.arrays import Floats
from rallysdk.video.reader import Video
from rallysdk.video.sound import RATE_HZ, Sound

STEPS_A_SECOND = 100
WINDOW = np.hanning(RATE_HZ // STEPS_A_SECOND).astype(np.float32)
OCTAVES_HZ = (200, 400, 800, 1600, 3200, 6400, 12_800)
QUIET_POWER = 1e-7
"""A few times that of the rounding in 16-bit sound."""
BEFORE_STEPS = 4
APART_STEPS = 4
MIN_RISE_DB = 3.0


def sound_of(video: Video, until_s: float) -> Iterator[Floats]:
    """Mono blocks of whole steps, which follow the video's clock from zero. None for a video without sound."""
    starts = [(round(min(time_s, until_s) * STEPS_A_SECOND), time_s, stamp) for time_s, stamp in video.joins()]
    ends = [step for step, _, _ in starts[1:]] + [round(until_s * STEPS_A_SECOND)]
    with Sound(*(path for path, _, _ in video.chapters)) as sound:
        for (first, time_s, stamp), end in zip(starts, ends, strict=True) if sound.exists else ():
            on_step = stamp._replace(seconds=stamp.seconds + first / STEPS_A_SECOND - time_s)
            yield from (block.mean(0) for block in sound.read(on_step, (end - first) * len(WINDOW)))


def find_onsets(blocks: Iterable[Floats]) -> Iterator[tuple[float, float]]:
    """Each one's time, and its strength: the mean over the octaves of the rise in dB above the steps just before."""
    powers, first = np.zeros((0, len(OCTAVES_HZ) - 1)), 0
    for block in blocks:
        powers = np.concatenate([powers, _octave_powers(block)])
        if (decided := len(powers) - BEFORE_STEPS - 2 * APART_STEPS) > 0:
            before = sliding_window_view(powers[:-1], BEFORE_STEPS, axis=0).mean(-1)
            rises_db = 10 * np.log10(powers[BEFORE_STEPS:] / before).clip(0).mean(1)
            around = sliding_window_view(rises_db, 2 * APART_STEPS + 1)
            for step in np.flatnonzero((around.argmax(1) == APART_STEPS) & (around[:, APART_STEPS] > MIN_RISE_DB)):
                yield (first + step + BEFORE_STEPS + APART_STEPS) / STEPS_A_SECOND, around[step, APART_STEPS]
            powers, first = powers[decided:], first + decided


def _octave_powers(samples: Floats) -> Floats:
    """(steps, octaves)"""
    bins = np.array(OCTAVES_HZ) // STEPS_A_SECOND
    spectra = np.abs(rfft(samples.reshape(-1, len(WINDOW)) * WINDOW)[:, : bins[-1]]) ** 2
    return np.asarray(np.add.reduceat(spectra, bins[:-1], axis=1) / np.diff(bins) + QUIET_POWER)
