from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scored_matches import scored, tables

from rallysdk.analysis.score import score_match
from rallysdk.simulate.match import invent_match
from rallysdk.simulate.sightings import PLAYERS, sketch
from rallysdk.sports import BADMINTON, TENNIS
from rallysdk.timeline.points import POINTS

SPORTS = pytest.mark.parametrize("sport", [TENNIS, BADMINTON], ids=lambda sport: sport.name)
ACE, LONG_RETURN, LONG_THIRD = (1, "in"), (2, "out"), (3, "out")


def played(sport, script=None, seed=0, **options):
    return invent_match(sport, np.random.default_rng(seed), script=script, **options)


@pytest.mark.parametrize(
    ("sport", "format", "doubles"),
    [
        (TENNIS, "best of 3", False),
        (TENNIS, "no-ad, match tie-break", True),
        (BADMINTON, "3x21", True),
        (BADMINTON, "3x15", False),
    ],
)
def test_a_whole_match_is_scored_despite_missing_and_false_contacts(sport, format, doubles):
    match = played(sport, format=sport.scoring.read_format(format), doubles=doubles)
    result = scored(sport, sketch(match), doubles=doubles, wrong=0.05)
    assert result.points.schema == POINTS.schema
    assert result.points["score"][-1] == match.format.write(match.final)
    assert result.format in (match.format.name, None)
    assert result.rallies["winner"].count() == result.points["rally"].count()


def test_faults_lets_and_second_serves():
    match = played(TENNIS, seed=2)
    result, roles = scored(TENNIS, sketch(match)), [e.role for e in match.exchanges if e.role != "other"]
    assert {"fault", "let"} < set(roles)
    assert (result.rallies["role"] == pl.Series(roles)).mean() > 0.97
    assert (result.points["serve_number"] == 2).sum() == pytest.approx(roles.count("fault"), abs=2)
    assert result.points.filter(ending="double_fault")["serve_number"].unique().to_list() == [2]


@SPORTS
def test_the_next_serves_tell_who_won_a_point_whose_ending_was_lost(sport):
    rallies = sketch(played(sport, [LONG_RETURN] * 7))
    rallies[1] = [touch for touch in rallies[1] if touch.kind != "bounce" or touch.y_m > 0]
    points = scored(sport, rallies, score="0-0").points
    assert points["winner", "ending", "doubtful"].row(1) == ("Ann", None, False)


def test_a_point_that_nothing_settles_is_flagged():
    rallies = sketch(played(TENNIS, [ACE, LONG_THIRD]))
    result = scored(TENNIS, [rallies[0], rallies[1][:5]], score="0-0")
    assert result.points["doubtful"].to_list() == [False, True]
    assert "in doubt" in result.warnings[0]


def test_a_point_that_was_not_filmed_is_counted():
    rallies = sketch(played(BADMINTON, [LONG_RETURN] * 9))
    points = scored(BADMINTON, rallies[:4] + rallies[5:], score="0-0").points
    assert (points["rally"].is_null().arg_true().to_list(), points["score"][-1]) == ([4], "9-0")


def test_players_are_followed_across_ends_from_a_given_score():
    start = BADMINTON.scoring.starts("3x21", "21-9 9-21 10-9")[0].score
    rallies = sketch(played(BADMINTON, [LONG_RETURN, LONG_RETURN, LONG_THIRD], start=start))
    points = scored(BADMINTON, rallies, score="21-9 9-21 10-9").points
    assert points["set", "winner", "near_points"].rows() == [(3, "Ann", 10), (3, "Ann", 11), (3, "Bo", 12)]
    assert points["score"][-1] == "21-9 9-21 12-10"


@SPORTS
def test_players_in_like_kit_are_told_apart_by_the_rules(sport):
    match = played(sport, seed=2)
    result = scored(sport, [[replace(touch, lineup=(0, 1)) for touch in rally] for rally in sketch(match)])
    assert result.points["score"][-1] == match.format.write(match.final)


@SPORTS
def test_a_highlight_reel_has_winners_and_no_score(sport):
    rallies, rng = sketch(played(sport)), np.random.default_rng(0)
    result = scored(sport, [rally for rally in rallies if len(rally) > 3 and rng.random() < 0.35])
    assert (result.points["score"].count(), result.format) == (0, None)
    assert result.points["winner"].count() > 0.7 * len(result.points)
    assert "No score is kept" in result.warnings[0]


@SPORTS
def test_a_drill_or_a_few_points_have_no_score(sport):
    drill = sketch(played(sport, [LONG_RETURN]))[0]
    repeats = [[replace(touch, time_s=touch.time_s + 15 * count) for touch in drill] for count in range(30)]
    assert scored(sport, repeats).points["score"].count() == 0
    few = scored(sport, sketch(played(sport, [(4, "out")] * 3)))
    assert (few.points["winner", "score"].rows(), few.warnings) == ([("Ann", None)] * 3, [])


def test_a_warm_up_is_not_counted():
    match = played(BADMINTON)
    rallies = sketch(match)
    warm_up = [[replace(touch, time_s=touch.time_s - 20 * count) for touch in rallies[0]] for count in range(12, 0, -1)]
    later = [[replace(touch, time_s=touch.time_s + 300) for touch in rally] for rally in warm_up + rallies]
    result = scored(BADMINTON, later)
    assert result.points["score"][-1] == match.format.write(match.final)
    assert set(result.rallies["role"][:12]) == {"other"}


@SPORTS
def test_a_match_joined_midway_shows_only_what_the_play_pins_down(sport):
    match = played(sport, seed=2)
    result = scored(sport, sketch(match)[25:])
    assert result.points["set"].count() == 0
    last = match.exchanges[[e.role for e in match.exchanges][::-1].index("point") * -1 - 1].score
    assert result.points["near_points", "far_points"].row(-1) in (last.points, last.points[::-1])
    assert "--score" in result.warnings[0]


def test_no_play_gives_empty_tables():
    result = score_match(*tables(TENNIS, []), PLAYERS[:2], TENNIS, score="0-0")
    assert (len(result.rallies), len(result.points), result.warnings) == (0, 0, [])


def test_a_serve_that_contradicts_the_score_given_names_no_server():
    match = invent_match(TENNIS, np.random.default_rng(0), script=[(3, "in"), (4, "out")])
    found = scored(TENNIS, sketch(match), score="0-0, far serving")
    assert found.points.drop_nulls("rally")["server"].to_list() == [None, None]
    assert "do not follow from the score" in found.warnings[0]


def test_a_ball_that_seems_far_out_while_play_goes_on_has_no_call():
    (rally,) = sketch(invent_match(TENNIS, np.random.default_rng(0), script=[(6, "in")]))
    rally[5] = replace(rally[5], x_m=7.5)  # the third shot's bounce
    shots, _ = tables(TENNIS, [rally])
    assert shots["call"].to_list() == ["in", "in", None, "in", "in", "in"]
    assert shots["landing_x_m", "planar_speed_kmh", "null_reason"].row(2) == (None, None, "implausible")
