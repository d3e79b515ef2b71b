from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallysdk.errors import QueryError
from rallysdk.simulate.timeline import simulated_timeline
from rallysdk.timeline.spans import LEAD_S, TAIL_S, Span, merged
from rallysdk.video_export.selection import Selection, read_numbers


@pytest.fixture(scope="module")
def match():
    return simulated_timeline("tennis", names=["Zoë Ng, Jr", "戴資穎"], points=120, per_frame=False)


def shots_of(match, **conditions):
    chosen = pl.DataFrame([clip[:2] for clip in Selection(**conditions).clips(match)], ["rally", "shot"], orient="row")
    return match.shots.collect().join(chosen.cast(pl.Int32), on=["rally", "shot"], maintain_order="left")


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({}, [1, 2, 3]),
        ({"rallies": 2}, [2]),
        ({"rallies": [3, 1]}, [1, 3]),
        ({"rallies": "3; 1, 1"}, [1, 3]),
        ({"rallies": " 2 – 9 "}, [2, 3]),
        ({"rallies": "2 TO 1"}, [1, 2]),
        ({"length": "5"}, [2]),
        ({"length": "5+"}, [2, 3]),
        ({"length": "2-5", "rallies": "2-"}, [2]),
        ({"length": "9 +"}, []),
    ],
)
def test_rallies_of_2_5_and_8_shots_by_number_or_length(match, conditions, expected):
    three = replace(match, rallies=match.rallies.head(3).with_columns(shots=pl.Series([2, 5, 8])))
    assert [(clip.rally, clip.shot) for clip in Selection(**conditions).clips(three)] == [(n, None) for n in expected]


def test_a_shots_clip_runs_from_before_its_hit_to_after_its_end(match):
    shots = shots_of(match, player=" ZOË  ng, jr", stroke="Backhand, SERVE")
    assert set(shots["player", "stroke"].rows()) == {("Zoë Ng, Jr", "backhand"), ("Zoë Ng, Jr", "serve")}
    shot = shots.drop_nulls("flight_s").row(5, named=True)
    (span,) = (
        clip.span for clip in Selection(shot["rally"], player=shot["player"]).clips(match) if clip.shot == shot["shot"]
    )
    assert span == pytest.approx(
        (shot["hit_time_s"] - LEAD_S, shot["hit_time_s"] + shot["flight_s"] + TAIL_S), abs=0.01
    )


@pytest.mark.parametrize(
    ("outcome", "endings"),
    [
        ("winner", ["winner", "ace"]),
        ("ACE", ["ace"]),
        ("double fault", ["double_fault"]),
        ("error", ["out", "net", "double_fault"]),
    ],
)
def test_an_ending_gives_one_shot_for_each_point_that_ended_so(match, outcome, endings):
    points = match.points.filter(pl.col("ending").is_in(endings)).collect()
    assert shots_of(match, outcome=outcome)["rally", "player"].rows() == points["rally", "ended_by"].rows() != []
    rallies = Selection(outcome=outcome, whole_rallies=True).clips(match)
    assert [clip[:2] for clip in rallies] == [(rally, None) for rally in points["rally"]]


def test_in_doubles_either_partner_stands_for_the_pair_that_won():
    match = simulated_timeline("badminton", names=["A", "B", "C", "D"], points=12, per_frame=False)
    won = match.points.filter(winner_team="near").collect()["rally"].drop_nulls().to_list()
    assert [[clip.rally for clip in Selection(won_by=name).clips(match)] for name in "ab"] == [won, won]


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"player": "Ann"}, "no player 'Ann'. Choose from Zoë Ng, Jr, 戴資穎"),
        ({"won_by": "Ann"}, "no player 'Ann'"),
        ({"stroke": ["serve", "smash"]}, "no stroke 'smash'. Choose from serve, forehand"),
        ({"outcome": "wide"}, "no outcome 'wide'. Choose from winner, in"),
        ({"rallies": "1,900"}, "no rally 900: its rallies go from 1 to"),
        ({"rallies": 0}, "no rally 0"),
        ({"rallies": "1.5"}, "not a list of numbers"),
        ({"length": ""}, "not a list of numbers"),
    ],
)
def test_what_the_match_does_not_have_is_named(match, conditions, message):
    with pytest.raises(QueryError, match=message):
        Selection(**conditions).clips(match)


@given(st.text("0123456789,;-–+. to٣²") | st.text())
def test_any_text_is_numbers_or_a_clear_error(text):
    try:
        assert all(0 <= low <= high for low, high in read_numbers(text))
    except QueryError as error:
        assert repr(text) in str(error)


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 9))))
def test_merged_spans_cover_the_same_time_once(starts_and_lengths):
    spans = [Span(start, start + length) for start, length in starts_and_lengths]
    assert [t for span in merged(spans) for t in range(*span)] == sorted({t for span in spans for t in range(*span)})
