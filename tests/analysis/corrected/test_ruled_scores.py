"""Corrected winners and scores in whole matches, where the rules have a say of their own."""

import numpy as np
import polars as pl
import pytest

from rallysdk.analysis.corrected.players import _exchange
from rallysdk.analysis.score import score_match
from rallysdk.simulate.timeline import simulated_timeline
from rallysdk.sports import SPORTS


@pytest.fixture(scope="module", params=SPORTS)
def rescored(request):
    timeline, sport = simulated_timeline(request.param, points=60, per_frame=False), SPORTS[request.param]
    shots, near_won = timeline.shots.collect(), (pl.col("side") == "near") == (pl.col("call") == "in")
    fault = (pl.col("shot") == 1) & (pl.col("call") != "in") & (sport.serve_attempts > 1)
    outcomes = (
        shots.group_by("rally")
        .last()
        .select("rally", near_wins=near_won & ~fault, far_wins=~near_won & ~fault, fault=fault, no_play=False)
    )
    outcomes = outcomes.with_columns(pl.exclude("rally").cast(float).fill_null(1 / 3))
    tables = shots, timeline.rallies.collect().join(outcomes, on="rally", maintain_order="left")

    def score(**rulings):
        given = {"format": timeline.about.format, "score": "0-0"}
        return score_match(*tables, timeline.about.players, sport, **given, **rulings).points

    return sport, shots, score


def test_a_winner_stands_though_the_serves_speak_against_it(rescored):
    _, shots, score = rescored
    ends = dict(
        shots.group_by("rally").agg(pl.col("side").filter(pl.col("player") == "Ann").first()).drop_nulls().rows()
    )
    lost = score().filter(pl.col("rally").is_in(list(ends)), winner="Bea")["rally"].to_list()
    chosen = np.random.default_rng(0).choice(lost, 8, replace=False).tolist()
    ruled = score(winners={rally: ends[rally] for rally in chosen}).filter("winner_corrected")
    assert ruled["rally"].to_list() == sorted(chosen)
    assert set(ruled["winner", "doubtful"].rows()) == {("Ann", False)}


def test_a_score_set_midway_leaves_the_earlier_points_alone(rescored):
    sport, _, score = rescored
    before = score()
    at = before.filter(pl.col("point") > 20, serve_number=1).drop_nulls("rally").row(0, named=True)
    after = score(scores={at["rally"]: sport.scoring.starts(None, "0-0")})
    assert after[: at["point"] - 1].equals(before[: at["point"] - 1])
    assert after.filter("score_corrected")["rally", "near_points", "far_points"].rows() == [(at["rally"], 0, 0)]


def test_in_doubles_opponents_swap_with_their_partners_and_partners_alone():
    everyone = ["near", "near2", "far", "far2"]
    assert _exchange("near", "far2", everyone) == {"near": "far2", "far2": "near", "near2": "far", "far": "near2"}
    assert _exchange("far", "far2", everyone) == {"far": "far2", "far2": "far"}
