"""The match is Ann's three serves to Bo: Bo hits a winner, a return out, and a return into the net."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from corrected_matches import analysed_again, assert_same_tables, points
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from stored_copies import files, published

import rallysdk
from rallysdk import corrections as fix
from rallysdk.api.review import Review
from rallysdk.errors import CorrectionError, MatchFolderError
from rallysdk.sports import CORNER_NAMES, SPORTS


def test_a_changed_call_changes_the_ending_the_winner_and_the_score(review, hits):
    review.add(fix.SetScore(0, "0-0"))
    assert points(review, "winner", "ending", "score")[1] == ("Ann", "out", "0-0 15-15")
    review.add(fix.SetCall(hits[1][1] + 0.1, "in"))
    assert points(review, "winner", "ending", "score", "winner_corrected")[1] == ("Bo", "winner", "0-0 0-30", True)
    assert review.match.shots.filter("call_corrected")["call", "close", "margin_m"].rows() == [("in", False, None)]
    assert review.match.about.corrections == 2


def test_of_a_winner_and_a_last_call_the_later_decides(review, hits):
    review.add(fix.SetWinner(hits[1][1], "far"))
    review.add(fix.SetCall(hits[1][1], "out"))  # Bo's shot, from the far end
    assert points(review, "winner")[1] == ("Ann",)
    review.add(fix.SetWinner(hits[1][1], "far"))
    assert points(review, "winner")[1] == ("Bo",)


def test_confirming_a_hit_keeps_how_sure_the_winner_is(review, hits):
    before = review.match.points["confidence"].to_list()
    review.add(fix.AddEvent(hits[1][1], "hit", "far"))
    assert review.match.points["confidence"].to_list() == pytest.approx(before, abs=1e-3)


def test_an_out_call_ends_the_rally_there(review, hits):
    review.add(fix.SetStroke(hits[0][3], "volley"))
    review.add(fix.SetCall(hits[0][1], "out"))
    assert points(review, "shots", "winner", "ended_by")[0] == (2, "Ann", "Bo")
    assert review.match.events.filter(rally=1)["time_s"].max() < hits[0][2]
    assert review.unmatched == [(fix.SetStroke(hits[0][3], "volley"), "There is no shot at that time.")]


def test_a_serve_called_out_is_a_fault(review, hits):
    review.add(fix.SetCall(hits[0][0], "out"))
    assert review.match.rallies["shots", "role"].row(0) == (1, "fault")


def test_a_winner_stands_against_what_was_seen_and_invents_no_ending(review, hits):
    review.add(fix.SetWinner(hits[1][0], "far"))
    assert points(review, "winner", "confidence", "doubtful", "ending")[1] == ("Bo", 1, False, None)
    assert review.match.rallies["winner"][1] == "Bo"


def test_a_stroke_is_kept_and_a_first_shot_that_is_no_serve_has_no_server(review, hits):
    review.add(fix.SetStroke(hits[0][0], "forehand"))
    assert review.match.shots["stroke", "stroke_confidence", "stroke_corrected"].row(0) == ("forehand", 1, True)
    assert review.match.rallies["server"][0] is None


def test_a_stroke_corrected_to_or_from_a_serve_is_called_against_its_own_lines(review, hits):
    """Without its serve, the first rally opens with a deep return."""
    review.add(fix.DeleteEvent(hits[0][0], "hit"))
    for stroke, call in (("serve", "out"), ("backhand", "in")):
        review.add(fix.SetStroke(hits[0][1], stroke))
        assert review.match.shots["stroke", "call"].row(0) == (stroke, call)
    review.add(fix.SetStroke(hits[1][0], "overhead"))
    shot = review.match.shots.filter(rally=2).row(0, named=True)
    to_sideline_m = SPORTS["tennis"].court.singles_half_width_m - abs(shot["landing_x_m"])
    assert shot["margin_m"] == pytest.approx(min(to_sideline_m, shot["landing_y_m"]), abs=0.05)


def test_a_deleted_hit_and_an_added_one_pair_the_shots_again(review, hits):
    before = review.match.shots
    review.add(fix.DeleteEvent(hits[0][2], "hit"))
    assert review.match.shots.filter(rally=1)["player"].to_list() == ["Ann", "Bo", "Bo"]
    review.add(fix.AddEvent(np.float64(hits[0][2]) + 0.02, "hit", "near"))
    measured = "player", "hit_frame", "call", "end_kind", "landing_y_m", "launch_speed_kmh"
    assert_frame_equal(review.match.shots[measured], before[measured], rel_tol=0.02)
    assert review.match.events.filter(source="corrected")["kind", "side"].rows() == [("hit", "near")]


def test_a_deleted_bounce_stays_away_though_the_flight_shows_it(review):
    bounce = review.match.events.filter(kind="bounce").row(1, named=True)
    review.add(fix.DeleteEvent(bounce["time_s"], "bounce"))
    assert review.match.shots["end_kind", "call", "landing_x_m"].row(1) == ("next_hit", None, None)
    review.add(fix.AddEvent(bounce["time_s"], "bounce"))
    assert review.match.shots["landing_y_m"][1] == pytest.approx(bounce["y_m"], abs=0.05)


def test_an_event_that_is_there_already_is_not_doubled(review, hits):
    review.add(fix.AddEvent(hits[0][0], "hit", "near"))
    assert review.match.rallies["shots", "server"].row(0) == (4, "Ann")


def test_a_dropped_rally_goes_and_can_be_built_again(review, hits):
    review.add(fix.DropRally(hits[1][1]))
    assert review.match.rallies["rally", "start_s"].rows() == [(1, hits[0][0]), (2, hits[2][0])]
    review.add(fix.AddEvent(hits[1][0], "hit", "near"))
    review.add(fix.AddEvent(hits[1][1], "hit", "far"))
    assert review.match.shots.filter(rally=2)["player"].to_list() == ["Ann", "Bo"]


def test_a_hit_between_two_pieces_of_a_rally_joins_them(review, hits):
    review.add(fix.DropRally(hits[0][0]))
    review.add(fix.AddEvent(1.0, "hit", "near"))
    review.add(fix.AddEvent(hits[0][3], "hit", "near"))
    assert review.match.rallies["shots"].to_list() == [1, 1, 2, 2]
    review.add(fix.AddEvent(hits[0][1], "hit", "far"))
    assert review.match.rallies["shots"].to_list() == [3, 2, 2]


def test_in_slow_motion_times_are_those_of_the_video(folder, hits):
    analysed_again(folder, slowing=4.0)
    (review := Review(folder)).add(fix.SetCall(4 * hits[0][1], "net"))
    assert review.match.shots.filter("call_corrected")["hit_time_s"].to_list() == [4 * hits[0][1]]
    assert review.match.frames["time_s"][30] == pytest.approx(4)


@pytest.mark.parametrize("name", ["</script><b>", "=1+1", "戴資穎"])
def test_a_new_name_is_in_every_table(review, hits, name):
    review.add(fix.SetWinner(hits[0][0], "far"))
    review.add(fix.NamePlayers({review.seat("Bo"): name}))
    match = review.match
    for names in (match.players["player"], match.shots["player"], match.points["winner"], match.rallies["winner"]):
        assert set(names) == {"Ann", name}
    assert set(match.players["player", "tracked_as"].rows()) == {("Ann", None), (name, "Bo")}


def test_players_are_swapped_from_a_rally_on_and_only_if_they_need_it(review, hits):
    review.add(fix.SwapPlayers(hits[1][0], "far"))
    review.add(fix.SwapPlayers(hits[2][0], "far"))
    assert review.match.rallies["server"].to_list() == ["Ann", "Bo", "Bo"]
    assert review.match.players.filter(side="near")["player"].rle().struct.field("value").to_list() == ["Ann", "Bo"]


def test_the_other_hand_turns_forehands_into_backhands(review):
    before = review.match.shots.filter(player="Bo")["stroke"]
    review.add(fix.SetHand("far", "left"))
    turned = before.replace({"forehand": "backhand", "backhand": "forehand"})
    assert review.match.shots.filter(player="Bo")["stroke"].to_list() == turned.to_list() != before.to_list()
    assert review.match.about.players[1].hand == "left"


def test_a_server_named_in_a_score_outlasts_a_renaming(review):
    review.add(told := fix.SetScore(0, "2-0 0-0, ann serving"))
    review.add(fix.NamePlayers({"near": "Cy", "far": "Ann"}))
    assert review.corrections[0] == fix.SetScore(0, "2-0 0-0, near serving")
    assert points(review, "server", "score")[0] == ("Cy", "2-0 0-15")
    review.undo()
    review.undo(told)
    assert review.corrections == []


def test_after_a_change_of_ends_the_server_is_named_and_not_their_end(review, hits):
    review.add(fix.SwapPlayers(hits[0][0], "far"))  # Bo, who started far, now serves from the near end
    with pytest.raises(CorrectionError, match="'2-0 0-0, Bo serving'"):
        review.add(fix.SetScore(0, "2-0 0-0, near serving"))
    review.add(fix.SetScore(0, "2-0 0-0, Bo serving"))
    assert points(review, "server", "score")[0] == ("Bo", "2-0 15-0")


def test_the_score_counts_on_from_where_it_is_set(review, hits):
    review.add(fix.SetScore(0, "0-0"))
    review.add(fix.SetScore(hits[2][0], "6-4 2-1 30-0"))
    assert points(review, "score", "score_corrected") == [
        ("0-0 0-15", True),
        ("0-0 15-15", False),
        ("6-4 2-1 40-0", True),
    ]


def test_a_moved_court_moves_positions_calls_and_speeds_and_undoing_it_restores_them(folder):
    shares, before = [], published(folder)
    review = Review(folder, progress=shares.append)
    old = review.match
    camera, court = old.courts.row(-1, named=True), SPORTS["tennis"].court
    corners = {name: np.array([camera[f"{name}_x"], camera[f"{name}_y"]]) for name in CORNER_NAMES}
    middle_x = (corners["far_left"][0] + corners["far_right"][0]) / 2
    wider = {
        name: (middle_x + 1.3 * (x - middle_x), y + 25 * name.startswith("near")) for name, (x, y) in corners.items()
    }
    review.add(fix.MoveCourt(3.0, wider))
    new = review.match
    assert new.courts["near_left_x"][-1] == pytest.approx(wider["near_left"][0], abs=1) and new.courts["corrected"][-1]
    assert new.shots["hit_x_m"][1] == pytest.approx(old.shots["hit_x_m"][1] / 1.3, rel=0.1)
    assert new.players["x_m"].abs().mean() < 0.85 * old.players["x_m"].abs().mean() < court.doubles_half_width_m
    assert new.shots["planar_speed_kmh"][0] < 0.98 * old.shots["planar_speed_kmh"][0]
    assert (old.shots.filter(rally=2)["call"][-1], new.shots.filter(rally=2)["call"][-1]) == ("out", "in")
    assert shares == sorted(shares) and shares[-1] == 1
    review.undo()
    assert published(folder) == before


@pytest.mark.parametrize(
    ("correction", "cause"),
    [
        (fix.SetCall(9.5, "in"), "no shot at that time"),
        (fix.SetCall(900, "in"), "outside the video"),
        (fix.SetCall(float("nan"), "in"), "not a correction"),
        (fix.SetCall(2.6, "let"), "not a correction"),
        (fix.SetStroke(2.6, "smash"), "no tennis stroke"),
        (fix.SetStroke(3.4, "serve"), "first shot"),
        (fix.AddEvent(3.0, "hit"), "needs the side"),
        (fix.AddEvent(3.41, "bounce"), "that very time"),
        (fix.NamePlayers({"near": " Bo "}), "name of their own"),
        (fix.NamePlayers({"near": "A\nn"}), "line break"),
        (fix.SetHand("far2", "left"), "no 'far2' player"),
        (fix.SetScore(0, "7-1"), "not the score"),
        (fix.SetScore(0, "1-0, Cy serving"), "not one of the players"),
        (fix.MoveCourt(3, dict.fromkeys(CORNER_NAMES, (1, 1))), "do not fit"),
        ("out", "not a correction"),
    ],
)
def test_what_does_not_fit_is_refused_and_changes_nothing(folder, review, correction, cause):
    before = files(folder)
    with pytest.raises(CorrectionError, match=cause):
        review.add(correction)
    assert files(folder) == before


def test_a_folder_without_a_match_is_not_made(tmp_path):
    with pytest.raises(MatchFolderError, match="no finished match"):
        Review(tmp_path / "typo")
    assert not any(tmp_path.iterdir())


times_s, ends = (
    st.sampled_from([2.6, 3.1, 3.4, 4.7, 6.0, 7.0, 9.0, 12.8, 13.4, 13.8, 16.5]),
    st.sampled_from(["near", "far"]),
)
kinds = st.sampled_from(["hit", "bounce", "net"])
any_correction = st.one_of(
    st.builds(fix.AddEvent, times_s, kinds, ends),
    st.builds(fix.DeleteEvent, times_s, kinds),
    st.builds(fix.SetCall, times_s),
    st.builds(fix.SetWinner, times_s),
    st.builds(fix.DropRally, times_s),
    st.builds(fix.SwapPlayers, times_s, ends),
    st.builds(fix.SetScore, times_s, st.sampled_from(["0-0", "6-0 5-0 40-0"])),
)


@settings(max_examples=10, phases=[Phase.generate])  # shrinking would take minutes
@given(st.lists(any_correction, min_size=5, max_size=8))
def test_any_corrections_give_what_an_analysis_gives_and_undo_gives_back_the_tables(
    uncorrected, tmp_path_factory, told
):
    folder = Path(shutil.copytree(uncorrected, tmp_path_factory.mktemp("any") / "match"))
    review, states = Review(folder), [published(folder)]
    for correction in told:
        try:
            review.add(correction)
        except CorrectionError:
            continue
        states.append(published(folder))
    assert_same_tables(review.match, analysed_again(folder))
    while states.pop() and states:
        review.undo()
        assert published(folder) == states[-1]
    assert review.corrections == []


def test_a_later_swap_overrules_one_further_on_in_the_same_rally(review, hits):
    before = review.match.shots["player"].to_list()
    review.add(fix.SwapPlayers(hits[0][2], "far"))
    review.add(fix.SwapPlayers(hits[0][0], "near"))
    assert review.match.shots["player"].to_list() == before


def test_a_part_takes_no_score_or_names_that_were_meant_for_another(stored_match, short_film, analyzer, tmp_path):
    review = Review(folder := shutil.copytree(stored_match, tmp_path / "match"))
    first_s, second_s, _ = review.match.shots["hit_time_s"]
    review.add(fix.SetScore(first_s, "6-4 2-1", "best of 3"))
    review.add(fix.NamePlayers({"near": "Anne"}))
    review.add(fix.SetStroke(second_s, "volley"))

    part = analyzer.analyze(short_film[1], out=folder, start_s=second_s - 0.6, near="Cy", far="Di", force=True)
    assert [entry.index for entry in part.about.unmatched] == [0, 1]
    assert part.shots["player", "stroke"].row(0) == ("Di", "volley")
    assert part.points["score"].to_list() == [None]
    review.add(fix.NamePlayers({"far": "Dee"}))
    review.add(hand := fix.SetHand("far", "left"))
    review.undo(hand)
    assert [player.name for player in review.match.about.players] == ["Cy", "Dee"]

    whole = analyzer.analyze(short_film[1], out=folder, start_s=0, near="Ann", far="Bo", force=True)
    assert [player.name for player in whole.about.players] == ["Anne", "Bo"]
    assert [entry.index for entry in whole.about.unmatched] == [3]


def test_a_real_return_whose_serve_is_cut_off_is_not_called_out(real_corpus, analyzer, tmp_path):
    """It is a good net shot, which would be short as a serve."""
    match = analyzer.analyze(real_corpus / "clips/badminton-odense-15.mp4", out=tmp_path / "match", start_s=0.66)
    assert match.shots["side", "call"].rows() in ([("near", None)], [("near", "in")])
    Review(tmp_path / "match").add(fix.SetStroke(match.shots["hit_time_s"][0], "net"))
    assert rallysdk.load(tmp_path / "match").shots["call"].to_list() == ["in"]
