"""Decide how much of a score the plays support: all of it, a part, or none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rallysdk.analysis.points.graph import ScoreGraph
from rallysdk.analysis.points.plays import Outcome, Play
from rallysdk.analysis.points.search import Search, Step
from rallysdk.sports.scoring import Format, Score, Start

SURE = 0.9
MIN_PLAYS = 8
"""Fewer could follow the rules by chance."""
MATCH_LOG_ODDS = math.log(1000)
FROM_LOVE_LOG_ODDS = math.log(20)
WARM_UP_FIRST = 0.2


@dataclass(frozen=True)
class Verdict:
    steps: list[Step]
    follows_rules: bool = False
    start: Score | None = None
    """None unless the whole score is known."""
    format: Format | None = None
    """None unless it was given or is sure."""


def judge(plays: Sequence[Play], starts: Sequence[Start], *, score_given: bool, under_way: bool = False) -> Verdict:
    """`starts` are all at one score, which without `score_given` is 0-0 and has to be borne out.
    No warm-up comes first if the match is known to be `under_way`.
    """
    if not plays or (len(plays) < MIN_PLAYS and not score_given):
        return Verdict(_each_alone(plays))
    graph, at_love = ScoreGraph(rules for rules, _ in starts), starts[0].score._replace(server=0) == Score()
    warm_up = WARM_UP_FIRST * at_love * (len(plays) >= MIN_PLAYS and not under_way)
    whole = Search(plays, graph, dict.fromkeys(starts, 1.0), warm_up=warm_up)
    steps, formats = whole.course()
    begun = [step.before for step in steps if step.before]
    if score_given and begun:
        start = next(score for rules, score in starts if rules == begun[0].format)
        return Verdict(steps, whole.log_odds > -MATCH_LOG_ODDS, start, _sure_format(formats))
    joined = Search(plays, graph, _midway(graph.formats), warm_up=0)
    if max(whole.log_odds, joined.log_odds) < MATCH_LOG_ODDS:
        return Verdict(_each_alone(plays))
    if whole.log_odds - joined.log_odds > _needed_log_odds(steps):
        return Verdict(steps, True, Score(), _sure_format(formats))
    steps, formats = joined.course(with_tallies=True)
    return Verdict(steps, True, None, _sure_format(formats))


def _each_alone(plays: Sequence[Play]) -> list[Step]:
    """Without the rules nothing shows a let, and a play that was kept is no knock-back."""
    steps = []
    for play in plays:
        chances = play.weights[: Outcome.LET] / play.weights[: Outcome.LET].sum()
        steps.append(Step(play, Outcome(chances.argmax()), float(chances.max()), None))
    return steps


def _midway(formats: Sequence[Format]) -> dict[Start, float]:
    """Any score of a first or a third set."""
    return {
        Start(rules, Score(sets, games, points, server)): 1.0
        for rules in formats
        for sets in ((), ((0, 1), (1, 0)))
        for games, points in rules.tallies()
        for server in (0, 1)
    }


def _needed_log_odds(steps: Sequence[Step]) -> float:
    """For a start at 0-0 against any other. Until a set ends, only a warm-up can show where the counting began."""
    for step in reversed(steps):
        if step.before and step.outcome <= Outcome.FAR_WINS:
            rules, score = step.before
            final = rules.after(score, step.outcome ^ score.swapped)
            return 0 if rules.is_over(final) else FROM_LOVE_LOG_ODDS if final.sets else 2 * MATCH_LOG_ODDS
    return math.inf


def _sure_format(chances: dict[Format, float]) -> Format | None:
    return next((rules for rules, chance in chances.items() if chance >= SURE), None)
