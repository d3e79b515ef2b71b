"""Decide how much of a score the rallies support: all of it, a part, or none."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from rallysdk.analysis.score.evidence import MergedRally, RallyResult
from rallysdk.analysis.score.graph import FormatGroup
from rallysdk.analysis.score.priors import at_first_games, at_scores, inside_a_set
from rallysdk.analysis.score.search import ScoreSearch, Step
from rallysdk.analysis.shots.outcome import SURE
from rallysdk.sports.scoring import LOVE, Format, Score, Start, only_format

MIN_RALLIES = 8
"""Fewer could follow the rules by chance."""
MATCH_LOG_ODDS = math.log(1000)
FROM_LOVE_LOG_ODDS = math.log(50)
"""More than the priors give where a late start fits as well, as 6-2 fits a 6-4 whose first two games were missed."""
WARM_UP_FIRST = 0.2
MISFIT_SURPRISE, MISFIT_STEPS = 25.0, 12
"""So much surprise in so few steps shows that the format is not the one played."""
MAX_SURPRISE = 6.0
"""Of one step, which a false contact can always cause."""
HANDSHAKE_S = 45.0
"""A serve this soon after the last point shows that it was not the last."""


@dataclass(frozen=True)
class DecodedScore:
    steps: list[Step]
    follows_rules: bool = False
    start: Score | None = None
    """None unless it is known where the count began."""
    format: Format | None = None
    """None unless it was given or is sure."""
    sets_known: bool = False
    """Whether no earlier set is missing from `start`."""
    counted: int | None = None
    """How many steps have a score, if no one format accounts for the rest."""
    start_given: bool = False
    """Whether `start` was given. Otherwise a first game of tennis may have been under way."""


def decode_score(
    rallies: Sequence[MergedRally], starts: Sequence[Start], *, score_given: bool, under_way: bool = False
) -> DecodedScore:
    """`starts` are all at one score, which without `score_given` is 0-0 and has to be borne out.
    No warm-up comes first if the match is known to be `under_way`.
    """
    if not rallies or (len(rallies) < MIN_RALLIES and not score_given):
        return DecodedScore(_without_rules(rallies))
    FormatGroup.limit_memory()
    formats, at_love = FormatGroup.of(dict.fromkeys(rules for rules, _ in starts)), starts[0].score[:3] == Score()[:3]
    warm_up = WARM_UP_FIRST * at_love * (len(rallies) >= MIN_RALLIES and not under_way)
    whole = ScoreSearch(rallies, at_scores(starts) if score_given else at_first_games(formats), warm_up=warm_up)
    steps, groups = whole.best_path()
    probs, begun = _by_format(groups), [step.before for step in steps if step.before]
    if score_given and begun:
        start = next(score for rules, score in starts if rules == begun[0].format)
        counted = None if only_format(starts) else _counted(steps, groups, start)
        return DecodedScore(
            steps, whole.log_odds > -MATCH_LOG_ODDS, start, _sure_format(probs), True, counted, start_given=True
        )
    joined = ScoreSearch(rallies, inside_a_set(formats), warm_up=0)
    if max(whole.log_odds, joined.log_odds) < MATCH_LOG_ODDS:
        return DecodedScore(_without_rules(rallies))
    from_love = whole.log_weight - joined.log_weight if begun else -math.inf
    if from_love > FROM_LOVE_LOG_ODDS:
        if _counted(steps, groups, Score(points=begun[0].score.points)) is not None:
            return DecodedScore(steps, True, counted=0)
        first_set = sum(prob for rules, prob in probs.items() if rules.sets_before == LOVE) >= SURE
        return DecodedScore(steps, True, Score(), _sure_format(probs) if first_set else None, first_set)
    late = joined.best_path()[0]
    # Even where it is the likelier, the start at 0-0 is not proved, and has no more say than the others.
    steps = _blended(steps, late, 0.5) if from_love > 0 else _blended(late, steps, float(expit(from_love)))
    return DecodedScore(steps, True, counted=None if _first_misfit(steps) is None else 0)


def _without_rules(rallies: Sequence[MergedRally]) -> list[Step]:
    """Without the rules nothing shows a let, and a rally that was kept is no knock-back."""
    steps = []
    for rally in rallies:
        probs = rally.weights[: RallyResult.LET] / rally.weights[: RallyResult.LET].sum()
        steps.append(Step(rally, RallyResult(int(probs.argmax())), float(probs.max()), None))
    return steps


def _blended(steps: Sequence[Step], others: Sequence[Step], weight: float) -> list[Step]:
    """With tallies only as sure as both paths make them, of which the other has that weight."""
    by_play, blended = {other.rally: other for other in others if other.rally}, []
    for step in steps:
        games, points = (1 - weight) * step.games_prob, (1 - weight) * step.points_prob
        if step.before and step.rally and (other := by_play[step.rally]).before:
            games += weight * other.games_prob * (other.before.score.games == step.before.score.games)
            points += weight * other.points_prob * (other.before.score.points == step.before.score.points)
        blended.append(replace(step, games_prob=games, points_prob=points))
    return blended


def _counted(steps: Sequence[Step], groups: Mapping[FormatGroup, float], start: Score) -> int | None:
    stops = [stop for stop in (_first_misfit(steps), _first_disagreement(steps, groups, start)) if stop is not None]
    return min(stops, default=None)


def _first_misfit(steps: Sequence[Step]) -> int | None:
    """The step from which the rules hold only by inventing points, or by overruling what was seen."""
    surprises = np.minimum([step.surprise for step in steps], MAX_SURPRISE)
    end = next((len(steps) - count for count, step in enumerate(reversed(steps)) if step.before), len(steps))
    for index, step in enumerate(steps[end:], end):
        if step.rally is None or step.rally.pause_s > HANDSHAKE_S:
            break
        surprises[index] = MAX_SURPRISE * step.rally.served
    sums = np.convolve(surprises, np.ones(MISFIT_STEPS))[MISFIT_STEPS - 1 :]
    return int(np.argmax(sums > MISFIT_SURPRISE)) if sums.max() > MISFIT_SURPRISE else None


def _first_disagreement(steps: Sequence[Step], groups: Mapping[FormatGroup, float], start: Score) -> int | None:
    """The step from which formats that fit alike count otherwise: 8-4 in a pro set may be 4-2 4-2 in short ones."""
    points = {
        index: step.before for index, step in enumerate(steps) if step.before and step.result <= RallyResult.FAR_WINS
    }
    winners = [steps[index].result ^ before.score.swapped for index, before in points.items()]

    def count(rules: Format) -> Iterator[str]:
        score = start
        for winner in winners:
            yield rules.write(score := rules.after(score, winner))

    likely = {group.formats[0]: prob for group, prob in groups.items() if prob > 0.002}
    if not points or len(likely) == 1:
        return None
    counts = zip(count(points[max(points)].format), *map(count, likely), strict=True)
    for index, (shown, *others) in zip(points, counts, strict=True):
        if sum(prob for prob, other in zip(likely.values(), others, strict=True) if other != shown) > 1 - SURE:
            return index
    return None


def _by_format(groups: Mapping[FormatGroup, float]) -> dict[Format, float]:
    probs = defaultdict[Format, float](float)
    for group, prob in groups.items():
        for rules in group.formats:
            probs[rules] += prob * rules.share / group.share
    return probs


def _sure_format(probs: Mapping[Format, float]) -> Format | None:
    """The narrowest one that is sure, with its variants."""
    sure = [rules for rules in probs if sum(probs.get(variant, 0) for variant in rules.variants()) >= SURE]
    return min((rules for rules in sure if not rules.house_rule), key=lambda rules: len(rules.variants()), default=None)
