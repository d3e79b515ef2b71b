"""The stroke recipe, on made-up tables in ShuttleSet's and Hawk-Eye's layouts."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from made_up_corpora import made_up_swings, write_rally_tables

pytest.importorskip("torch")

import rallysdk
from rallysdk.analysis.shots.strokes import stroke_logits
from rallysdk.analysis.shots.strokes.swings import Swings, mirrored
from rallysdk.inference import Model
from rallysdk.sports import BADMINTON
from rallysdk.training.strokes import clips, recipe, tables


@pytest.fixture
def corpus(tmp_path):
    return write_rally_tables(tmp_path)


def test_a_stroke_ends_at_the_receivers_feet(corpus):
    shots = tables.shuttleset(corpus)
    assert shots["rally"].n_unique() == 40
    assert shots["family", "end_kind", "end_y_m", "flight_s"][2:5].rows() == [
        ("smash", "next_hit", 4.0, 0.4),
        ("net", "next_hit", -2.0, 1.0),
        (None, "net", 0.0, None),
    ]


def test_a_ball_struck_at_the_net_before_its_bounce_is_no_groundstroke(corpus):
    families = tables.hawkeye(corpus, np.random.default_rng(0))["family"]
    expected = [{"serve"}, {"forehand", "backhand"}, {"volley"}]
    assert [set(families[number::3]) - {"overhead"} for number in range(3)] == expected


def test_a_left_handers_swing_is_learnt_in_a_mirror(stored_match):
    match = rallysdk.load(stored_match)
    labels = match.shots[1:2].select("side", frame=pl.col("hit_frame") + 2, clip=pl.lit("a"), family=pl.lit("forehand"))
    right, left = (clips.labelled_shots(match, labels.with_columns(hand=pl.lit(hand))) for hand in ("right", "left"))
    assert right["family"].to_list() == [None, "forehand", None]
    assert left["swings"].to_numpy()[1] == pytest.approx(mirrored(right["swings"].to_numpy()[1]), nan_ok=True)


def test_the_exported_network_names_a_held_out_match_and_the_hand(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "real_shots", made_up_swings)
    recipe.fit(corpus, out := tmp_path / "a.onnx", replace(recipe.SCHEDULE, steps=60, device="cpu"), copies=2)
    shots = tables.shuttleset(corpus, held_out=True).head(4).with_columns(call=pl.lit("in"))
    swings = shots.join(made_up_swings().filter(sport="badminton"), on="family", maintain_order="left")["swings"]
    left_handed = Swings(mirrored(swings.to_numpy()[:, 0]), shots["hit_x_m", "hit_y_m"].to_numpy())
    right, left = stroke_logits(shots, left_handed, BADMINTON, Model("strokes", out))
    assert [BADMINTON.strokes[best] for best in left.argmax(1)] == ["serve", "clear", "smash", "net"]
    assert (left.max(1) > right.max(1)).all()
