import numpy as np
import polars as pl
import pytest
from scored_matches import tables, timeline_of

from rallysdk.analysis.score import score_match
from rallysdk.simulate.match import invent_match
from rallysdk.simulate.sightings import PLAYERS as PEOPLE
from rallysdk.simulate.sightings import sketch
from rallysdk.sports import BADMINTON, TENNIS
from rallysdk.statistics.definitions import serving, winning
from rallysdk.statistics.match import STATISTICS, match_statistics, timing, totals
from rallysdk.timeline.points import POINTS

COLUMNS = ("serve_number", "shots", "ending", "winner_team", "break_point")
GAME = [
    (1, 1, "ace", "near", False),
    (2, 1, "double_fault", "far", False),
    (1, 6, "winner", "far", False),
    (2, 5, "net", "far", False),
    (1, 10, "out", "near", True),
    (1, 2, "winner", "far", True),
]
"""Ann is broken to 30."""


def game(pause_s=20):
    rows = [
        dict(zip(COLUMNS, row, strict=True)) | {"point": n, "server": "Ann", "server_team": "near"}
        for n, row in enumerate(GAME)
    ]
    start_s = pl.col("point") * (5.0 + pause_s)
    return POINTS.from_rows(rows).with_columns(start_s=start_s, serve_s=start_s, end_s=start_s + 5)


@pytest.mark.parametrize(
    ("player", "statistic", "count", "of"),
    [
        ("Ann", "first_serves_in", 4, 6),
        ("Ann", "first_serve_won", 2, 4),
        ("Ann", "second_serve_won", 0, 2),
        ("Ann", "aces", 1, 6),
        ("Ann", "double_faults", 1, 6),
        ("Ann", "break_points_saved", 1, 2),
        ("Bo", "break_points_converted", 1, 2),
        ("Bo", "return_points_won", 4, 6),
        ("Bo", "short_rallies_won", 3, 4),
        ("Ann", "long_rallies_won", 1, 1),
    ],
)
def test_a_service_game(player, statistic, count, of):
    figures = totals(pl.concat([serving(game(), TENNIS), winning(game(), {"near": "Ann", "far": "Bo"}, TENNIS)]))
    assert figures.filter(player=player, statistic=statistic)["count", "of"].rows() == [(count, of)]


def test_time_and_length():
    figures = dict(timing(game(), TENNIS)["statistic", "value"].rows())
    assert figures["rally_length"] == pytest.approx((1 + 0 + 6 + 4 + 9 + 2) / 6)
    assert (figures["work_to_rest"], figures["effective_time"]) == pytest.approx((0.25, 100 * 30 / 130))
    assert "work_to_rest" not in timing(game(pause_s=2), TENNIS)["statistic"]


def statistics(sport, rallies, doubles=False):
    shots, found = tables(sport, rallies, doubles=doubles)
    people = PEOPLE[: 4 if doubles else 2]
    scored = score_match(shots, found, people, sport)
    return match_statistics(timeline_of(sport, people, points=scored.points, shots=shots, rallies=scored.rallies))


def test_the_sets_of_a_doubles_match_add_up():
    match = invent_match(BADMINTON, np.random.default_rng(0), doubles=True)
    figures = statistics(BADMINTON, sketch(match), doubles=True)
    won = figures.filter(player="Ann / Cy", statistic="points_won")["count"].to_list()
    assert won == [sum(e.winner == 0 for e in match.exchanges), *(near for near, _ in match.final.sets)]
    assert set(figures.filter(statistic="service_points_won")["player"]) == {"Ann", "Bo", "Cy", "Di"}
    assert not figures["set", "player", "statistic"].is_duplicated().any()
    assert not {"aces", "break_points_saved"} & set(figures["statistic"])


def test_no_play_has_no_figures():
    figures = statistics(TENNIS, [])
    assert (figures.schema, len(figures)) == (STATISTICS.schema, 0)
