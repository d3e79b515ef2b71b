from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallysdk.errors import SettingsError
from rallysdk.sports import BADMINTON, TENNIS
from rallysdk.sports.scoring import Score

POINTS = st.randoms(use_true_random=True)


def course(rules, random):
    """Every score of a close match."""
    scores = [Score(server=random.randrange(2))]
    while not rules.is_over(scores[-1]):
        scores.append(rules.after(scores[-1], random.randrange(2)))
    return scores


def after(sport, format, score, winners):
    rules, state = sport.scoring.starts(format, score)[0]
    for winner in winners:
        state = rules.after(state, "nf".index(winner))
    return rules, state


@pytest.mark.parametrize(
    ("sport", "format", "score", "winners", "expected", "server", "swapped"),
    [
        pytest.param(TENNIS, None, "0-0", "nnf", "0-0 30-15", 0, False, id="points"),
        pytest.param(TENNIS, None, "0-0", "nnnn", "1-0", 1, True, id="first game"),
        pytest.param(TENNIS, None, "1-0 deuce", "nff", "1-0 40-AD", 0, False, id="advantage"),
        pytest.param(TENNIS, "no-ad", "1-0 deuce", "f", "1-1", 1, False, id="deciding point"),
        pytest.param(TENNIS, None, "5-4 40-0", "n", "6-4", 1, False, id="even set"),
        pytest.param(TENNIS, None, "5-5 40-0", "n", "6-5", 1, True, id="two clear games"),
        pytest.param(TENNIS, None, "6-6", "nfnfnf", "6-6 3-3", 1, True, id="tie-break"),
        pytest.param(TENNIS, None, "6-6", "nnnnnnn", "7-6", 1, False, id="its opener receives next"),
        pytest.param(TENNIS, "match tie-break", "6-4 4-6 9-9", "nn", "6-4 4-6 11-9", 0, True, id="match tie-break"),
        pytest.param(BADMINTON, None, "20-20", "nf", "21-21", 1, False, id="two clear points"),
        pytest.param(BADMINTON, None, "29-29", "f", "29-30", 1, True, id="cap"),
        pytest.param(BADMINTON, "3x15", "20-20", "n", "21-20", 0, True, id="cap of 3x15"),
        pytest.param(BADMINTON, None, "10-9", "n", "11-9", 0, False, id="interval"),
        pytest.param(BADMINTON, None, "21-9 9-21 10-9", "nff", "21-9 9-21 11-11", 1, True, id="decider"),
        pytest.param(BADMINTON, "3x15", "15-9 9-15 7-2", "n", "15-9 9-15 8-2", 0, True, id="decider of 3x15"),
    ],
)
def test_the_rules(sport, format, score, winners, expected, server, swapped):
    rules, state = after(sport, format, score, winners)
    assert (rules.write(state), state.server, state.swapped) == (expected, server, swapped)


@given(st.sampled_from(TENNIS.scoring.formats), POINTS)
def test_any_tennis_match_keeps_to_the_rules(rules, random):
    scores = course(rules, random)
    assert max(scores[-1].sets_won) == rules.best_of // 2 + 1
    for number, (lost, won) in enumerate(map(sorted, scores[-1].sets), 1):
        if rules.match_tie_break and number == rules.best_of:
            assert won == max(10, lost + 2)
        else:
            assert (won, lost) in [(7, 6), (7, 5)] or (won == 6 and lost <= 4)
    games = [score for score in scores[:-1] if score.points == (0, 0)]
    assert all(rules.from_right(game) for game in games)
    for game, following in pairwise(games):
        assert game.server != following.server
        if game.games != (6, 6):
            assert (game.swapped != following.swapped) == (sum(game.games) % 2 == 0)
    first_set = [(game.server, rules.serving_partner(game)) for game in games if not game.sets]
    assert len(set(first_set[:4])) == 4
    assert first_set[4:] == first_set[:-4]
    assert not rules.no_ad or all(max(s.points) < 4 for s in scores if s.games != (6, 6) and len(s.sets) < 2)


@given(st.sampled_from(BADMINTON.scoring.formats), POINTS)
def test_any_badminton_match_keeps_to_the_rules(rules, random):
    scores = course(rules, random)
    assert all(won == min(rules.cap, max(rules.target, lost + 2)) for lost, won in map(sorted, scores[-1].sets))
    assert sum(a.swapped != b.swapped for a, b in pairwise(scores[:-1])) == {2: 1, 3: 3}[len(scores[-1].sets)]
    for score, following in pairwise(scores):
        if following.points != (0, 0):
            assert following.points[following.server] == score.points[following.server] + 1
            if following.server == score.server:
                assert rules.serving_partner(following) == rules.serving_partner(score)
                assert rules.from_right(following) != rules.from_right(score)


@given(st.sampled_from([(sport, rules) for sport in (TENNIS, BADMINTON) for rules in sport.scoring.formats]), POINTS)
def test_what_is_written_can_be_read(game, random):
    sport, rules = game
    for score in course(rules, random)[:-1:5]:
        read_rules, read = sport.scoring.starts(rules.name, rules.write(score))[0]
        assert (read_rules, read.sets, read.games, rules.write(read)) == (rules, *score[:2], rules.write(score))


@pytest.mark.parametrize(
    ("format", "score", "name", "written", "servers"),
    [
        ("Best of five sets", "7-6(4), 3:2, 15 all", "best of 5", "7-6 3-2 15-15", [0, 1]),
        (
            "bo3 no ad with a super tiebreak",
            "love-30 far serving",
            "best of 3, no-ad, match tie-break",
            "0-0 0-30",
            [1],
        ),
        ("advantage", "6 – 4 ad-40, near to serve", "best of 3", "6-4 0-0 AD-40", [0]),
        (None, "6-4 6-4 1-0", "best of 5", "6-4 6-4 1-0", [0, 1]),
    ],
)
def test_a_coachs_spellings(format, score, name, written, servers):
    starts = TENNIS.scoring.starts(format, score)
    assert [(rules.name, rules.write(state), state.server) for rules, state in starts] == [
        (name, written, s) for s in servers
    ]


@pytest.mark.parametrize(
    ("sport", "format", "score"),
    [
        *((TENNIS, format, None) for format in ("", "3x21", "best of 4", "best of 3 best of 5")),
        *((TENNIS, "best of 3", score) for score in ("", "6-4 6-4", "8-2", "3-2 25-0", "AD-AD", "AD-15", "winning")),
        (TENNIS, "no-ad", "AD-40"),
        *((BADMINTON, None, score) for score in ("31-30", "25-3", "5-3 2-1", "21-3 21-3", "AD-40", "3")),
    ],
)
def test_what_cannot_be_played_is_refused_with_an_example(sport, format, score):
    with pytest.raises(SettingsError, match="Write it like"):
        sport.scoring.starts(format, score)
