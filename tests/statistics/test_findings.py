from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scored_matches import timeline_of

from rallysdk.simulate.timeline import simulated_timeline
from rallysdk.sports import BADMINTON, TENNIS
from rallysdk.statistics.findings import match_findings
from rallysdk.statistics.match import MatchStatistics
from rallysdk.timeline.points import POINTS
from rallysdk.timeline.schemas import RALLIES, SHOTS
from rallysdk.timeline.timeline import Player

PEOPLE = Player("Ana", "near"), Player("Mei", "far")


def findings(replies, doubtful=False):
    """In each point Mei hits to a depth, and Ana's stroke goes out or is not seen to end the point."""
    shots, points = [], []
    for n, (depth, stroke, missed) in enumerate(replies, 1):
        shot = {"rally": n, "call": "in"}
        shots.append(shot | {"hit_frame": 2 * n, "shot": 1, "player": "Mei", "depth": depth})
        shots.append(shot | {"hit_frame": 2 * n + 1, "shot": 2, "player": "Ana", "stroke": stroke})
        ending = {"ending": "out" if n % 2 else "net", "ended_by": "Ana", "winner_team": "far"} if missed else {}
        points.append({"point": n, "rally": n, "shots": 2, "doubtful": doubtful and missed} | ending)
    rallies = RALLIES.from_rows({"rally": p["rally"], "point": p["point"], "role": "point"} for p in points)
    return match_findings(
        MatchStatistics.of(
            timeline_of(TENNIS, PEOPLE, points=POINTS.from_rows(points), shots=SHOTS.from_rows(shots), rallies=rallies),
        )
    )


def replies(depth, stroke, missed, of):
    return [(depth, stroke, n < missed) for n in range(of)]


def test_errors_on_deep_balls_are_found_with_their_shots():
    found = findings(replies("deep", "backhand", 14, 20) + replies("short", "backhand", 2, 40))
    (deep,) = [finding for finding in found if "deep balls" in finding.headline]
    assert (deep.player, deep.headline) == ("Ana", "14 of 16 backhand errors came on deep balls")
    assert deep.detail.startswith("Missed 70% of 20 deep balls, against 5% (2 of 40) of shorter ones. Returns, and")
    assert deep.samples["hit_frame"].to_list() == list(range(3, 30, 2))


WEAK_BACKHAND = replies(None, "backhand", 20, 40) + replies(None, "forehand", 2, 40)


@pytest.mark.parametrize(
    ("played", "doubtful", "said"),
    [
        pytest.param(WEAK_BACKHAND, False, ["Missed 20 of 40 backhands"], id="plain"),
        pytest.param(WEAK_BACKHAND + replies(None, None, 30, 30), False, ["Missed 20 of 40 backhands"], id="unnamed"),
        pytest.param(WEAK_BACKHAND, True, [], id="only-doubtful-points-show-it"),
        pytest.param(replies(None, "backhand", 7, 7) + replies(None, "forehand", 0, 40), False, [], id="too-few"),
        pytest.param(replies(None, "backhand", 12, 40) + replies(None, "forehand", 7, 40), False, [], id="chance"),
    ],
)
def test_a_weak_stroke(played, doubtful, said):
    assert [finding.headline for finding in findings(played, doubtful) if "hands" in finding.headline] == said


def test_chance_seldom_makes_a_pattern():
    rng, fooled = np.random.default_rng(0), 0
    for _ in range(20):
        depths, strokes = rng.choice(["short", "mid", "deep"], 200), rng.choice(TENNIS.strokes[1:], 200)
        found = findings(zip(depths.tolist(), strokes.tolist(), (rng.random(200) < 0.2).tolist(), strict=True))
        fooled += any(word in finding.headline for finding in found for word in (*TENNIS.strokes, "deep"))
    assert fooled <= 2


def test_records_fill_in_and_a_short_clip_has_nothing():
    assert [finding.headline for finding in findings(replies(None, None, 10, 10))][-2:] == [
        "Won 10 points in a row",
        "The longest rally had 2 hits",
    ]
    assert findings(replies("deep", "backhand", 3, 3)) == []


@pytest.mark.parametrize(("sport", "said"), [(TENNIS, True), (BADMINTON, False)], ids=["tennis", "badminton"])
def test_where_a_receiver_stood_is_no_finding_about_the_serve(sport, said):
    timeline = simulated_timeline(sport, points=50, per_frame=False)
    central = replace(timeline, shots=timeline.shots.with_columns(end_x_m=pl.lit(0.1)))
    assert any("to the T" in finding.headline for finding in match_findings(MatchStatistics.of(central))) == said
