"""What the sound says about candidate hits."""

import numpy as np
import pytest

from rallysdk.analysis.contacts.sound import hit_log_ratios
from rallysdk.timeline.observations import OBSERVED_ONSETS

HITS_S = 1 + np.cumsum(np.random.default_rng(0).uniform(0.9, 1.6, 12))
DISTANCES_M = np.resize([6.0, 30.0], 12)
FALSE_S = HITS_S[2:4] + 0.45


def onsets(*times_s, strength_db=18.0):
    rows = ({"time_s": time_s, "strength_db": strength_db} for time_s in np.sort(np.hstack(times_s)))
    return OBSERVED_ONSETS.from_rows(rows)


def judged(heard, distances_m=DISTANCES_M):
    """The hits' log ratios, and those of two false candidates."""
    times_s, probabilities = np.r_[HITS_S, FALSE_S], np.r_[np.full(12, 0.9), 0.3, 0.3]
    return np.split(hit_log_ratios(heard, times_s, probabilities, np.r_[distances_m, 6, 30]), [12])


@pytest.mark.parametrize("offset_s", [-0.28, 0, 0.28])
@pytest.mark.parametrize("travel_s", [0, DISTANCES_M / 343], ids=["at the court", "at the camera"])
def test_real_hits_gain_and_false_ones_lose(offset_s, travel_s):
    real, false = judged(onsets(HITS_S + offset_s + travel_s))
    assert real.min() > 2
    assert false.max() < -1


@pytest.mark.parametrize("unknown", [slice(1), slice(None)])
def test_a_distance_may_be_unknown(unknown):
    distances_m = DISTANCES_M.copy()
    distances_m[unknown] = np.nan
    assert judged(onsets(HITS_S + 0.1), distances_m)[0].min() > 2


def test_an_onset_counts_for_less_among_many():
    others_s = np.arange(HITS_S[8], HITS_S[-1] + 2, 0.17)
    real, _ = judged(onsets(HITS_S, others_s))
    assert real[10] < real[2] - 1


def test_no_sound_says_nothing():
    assert not np.hstack(judged(OBSERVED_ONSETS.from_rows())).any()
    assert np.hstack(judged(onsets(500.0))) == pytest.approx(0, abs=1e-6)
    assert hit_log_ratios(onsets(1.0), *np.zeros((3, 0))).shape == (0,)


def test_hits_after_the_sound_has_stopped_lose_nothing():
    assert judged(onsets(HITS_S[:5]))[0][-2:] == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize(
    "sound",
    [
        pytest.param(lambda rng: rng.uniform(0, 20, 60), id="chatter"),
        pytest.param(lambda rng: np.arange(0, 20, rng.uniform(0.3, 0.6)), id="drums"),
    ],
)
def test_unrelated_sound_says_little(sound):
    """Some onsets meet hits by chance, but that is worth under a tenth of what a heard hit gains."""
    rng = np.random.default_rng(0)
    assert np.abs([np.hstack(judged(onsets(sound(rng)))) for _ in range(30)]).mean() < 0.2


@pytest.mark.parametrize("times_s", [[5.0], [5.0, 5.02]], ids=["alone", "with a twin"])
def test_a_candidate_does_not_vouch_for_itself(times_s):
    heard, ones = onsets(np.arange(0.1, 10, 0.7)), np.ones(len(times_s))
    unsure, sure = (hit_log_ratios(heard, np.array(times_s), share * ones, 10 * ones) for share in (0.04, 1))
    assert sure == pytest.approx(unsure)
    assert sure == pytest.approx(0, abs=0.1)


def test_a_long_match_may_change_its_offset():
    times_s = np.cumsum(np.random.default_rng(0).uniform(0.9, 3.6, 4800))
    heard = onsets(times_s + np.where(times_s < 5000, -0.1, 0.2))
    log_ratios = hit_log_ratios(heard, times_s, np.ones(4800), np.full(4800, 20.0))
    assert log_ratios[np.abs(times_s - 5000) > 10].min() > 2
