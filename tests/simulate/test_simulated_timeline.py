from functools import cache

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rallysdk
from rallysdk.simulate.styles import style_of
from rallysdk.simulate.timeline import simulated_timeline, store_timeline
from rallysdk.sports import SPORTS
from rallysdk.timeline.schemas import TABLES

MATCHES = [(sport, doubles) for sport in SPORTS for doubles in (False, True)]


@cache
def short(sport, doubles):
    return rallysdk.Match(simulated_timeline(sport, doubles=doubles, points=30))


@pytest.mark.parametrize(("sport", "doubles"), MATCHES)
def test_a_whole_match_is_scored_to_its_end(sport, doubles):
    match = rallysdk.Match(simulated_timeline(sport, doubles=doubles, seed=1, per_frame=False))
    sets = [tuple(map(int, pair.split("-"))) for pair in match.points["score"][-1].split()]
    won = sum(near > far for near, far in sets)
    assert max(won, len(sets) - won) == 2
    assert match.points["rally"].null_count() == 0
    assert 0 < match.shots["close"].sum() < 0.1 * len(match.shots)
    assert 0 < match.shots["launch_speed_kmh"].null_count() < 0.3 * len(match.shots)
    assert match.about.source.simulated
    assert match.frames.is_empty()


@pytest.mark.parametrize(("sport", "doubles"), MATCHES)
def test_the_tables_agree(sport, doubles):
    match = short(sport, doubles)
    assert match.frames["frame"].to_list() == list(range(match.about.source.frames))
    assert len(match.points) == 30
    hits = match.shots.join(match.players, left_on=["hit_frame", "player"], right_on=["frame", "player"])
    assert len(hits) > 0.95 * len(match.shots)
    assert (hits["side"] == hits["side_right"]).all()
    assert np.hypot(hits["x_m"] - hits["hit_x_m"], hits["y_m"] - hits["hit_y_m"]).max() < 0.2
    heads = hits["pose"].to_numpy()[:, 0]
    assert ((hits["box_top"] < pl.Series(heads[:, 1])) & (pl.Series(heads[:, 1]) < hits["box_bottom"])).all()
    bounces = match.events.filter(kind="bounce").join(match.frames.drop_nulls("ball_x"), on="frame")
    off_px = np.hypot(bounces["ball_x"] - bounces["ball_x_right"], bounces["ball_y"] - bounces["ball_y_right"])
    assert off_px.median() < 6


def test_it_is_stored_whole_and_repeats(tmp_path):
    stored = rallysdk.load(store_timeline(simulated_timeline("tennis", points=30), tmp_path / "match"))
    assert stored.about == short("tennis", False).about
    for table in TABLES:
        assert_frame_equal(getattr(stored, table.name), getattr(short("tennis", False), table.name))


def test_pauses_fill_the_duration():
    timeline = simulated_timeline("badminton", points=10, duration_s=900, per_frame=False)
    assert timeline.about.source.duration_s == 900
    assert timeline.rallies.collect()["end_s"][-1] == pytest.approx(896)


def test_a_style_shows_in_the_shots():
    style = style_of("Ann", SPORTS["tennis"])
    shots = simulated_timeline("tennis", format="best of 5", per_frame=False).shots.filter(player="Ann").collect()
    wings = shots.filter(pl.col("stroke").is_in(["forehand", "backhand"]))
    errors = wings.group_by("stroke").agg(pl.col("call").is_in(["out", "net"]).mean()).sort("call")
    assert errors["stroke"][-1] == style.weak_stroke
    thirds = shots.filter(stroke="serve", call="in")["end_x_m"].abs() * 3 // 4.115
    assert ("t", "body", "wide")[int(thirds.mode()[0])] == style.favourite_serve
