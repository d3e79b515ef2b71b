"""Whole legal matches: who serves from where, and the faults, lets, knock-backs and pauses."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, repeat
from random import Random

import numpy as np

from rallysdk.simulate.repertoires import REPERTOIRES
from rallysdk.simulate.shots import Leg, Script, ShotMaker, SimulatedShot, player_at
from rallysdk.simulate.styles import style_of
from rallysdk.sports import Sport
from rallysdk.sports.scoring import Format, Pause, Score

LET_SHARE = 0.02
KNOCK_BACK_SHARE = 0.3
PAUSES_S = {"point": (12, 28), "fault": (7, 12), "let": (7, 12), "other": (2, 6)}
"""Before a point, after a fault or a let, and before a knock-back."""
CHANGE_OF_ENDS_S = 75.0
BREAKS_S = {Pause.NONE: (0, 0), Pause.WALK: (5, 25), Pause.REST: (35, 110)}
"""On top of the pause, where the format rules on it."""
ODD_BREAK_SHARES = {Pause.NONE: 0.01, Pause.WALK: 0.1, Pause.REST: 0.1}
"""Rests that the rules do not allow, and those that they allow but are not taken."""


@dataclass(frozen=True)
class Exchange:
    """One rally of a match, which need not end a point."""

    role: str
    """`point`, `fault`, `let`, or `other` for a knock-back."""
    score: Score
    """Before it."""
    winner: int | None
    """The team."""
    lineup: tuple[int, ...]
    """The players at the near end and then the far one, each from the camera's left: team + 2 × partner."""
    pause_s: float
    """Before it."""
    shots: list[SimulatedShot]

    @property
    def duration_s(self) -> float:
        return self.shots[-1].legs[-1].end_s


@dataclass(frozen=True)
class SimulatedMatch:
    sport: Sport
    format: Format
    doubles: bool
    exchanges: list[Exchange]
    final: Score


def play_points(maker: ShotMaker, rules: Format, score: Score, scripts: Iterable[Script | None]) -> Iterator[Exchange]:
    """One point for each of `scripts`, until the match is over. A point without a script may have faults and lets."""
    sport, rng = maker.sport, maker.rng
    for script in scripts:
        if rules.is_over(score):
            return
        from_right = rules.from_right(score)
        from_right = rng.random() < 0.5 if from_right is None else from_right
        lineup, pause_s = _lineup(rules, score, from_right, maker.doubles), rng.uniform(*PAUSES_S["point"])
        toward = -1 if score.server ^ score.swapped else 1
        from_x, from_y, from_z = REPERTOIRES[sport.name].serve_from_m
        serve_m = from_x * (toward if from_right else -toward), -toward * from_y, from_z
        for attempt, serve in enumerate(("serve", "second serve")[: sport.serve_attempts], 1):
            if not script and sport.serve_attempts > 1 and rng.random() < LET_SHARE:
                shots, _ = maker.rally(serve, serve_m, lineup, Script(1, "in"))
                yield Exchange("let", score, None, lineup, pause_s, shots)
                pause_s = rng.uniform(*PAUSES_S["let"])
            shots, good = maker.rally(serve, serve_m, lineup, script)
            next_pause_s = rng.uniform(*PAUSES_S["fault"])
            if script or good or len(shots) > 1 or attempt == sport.serve_attempts:
                break
            yield Exchange("fault", score, None, lineup, pause_s, shots)
            pause_s = next_pause_s
        winner = shots[-1].player % 2 ^ (not good)
        yield Exchange("point", score, winner, lineup, pause_s, shots)
        score = rules.after(score, winner)


def invent_match(
    sport: Sport,
    rng: np.random.Generator,
    *,
    format: Format | None = None,
    start: Score | None = None,
    doubles: bool = False,
    script: Iterable[tuple[int, str]] | None = None,
) -> SimulatedMatch:
    """Play to the end of the match, with its breaks and knock-backs, or just the points of `script`."""
    rules, seed = format or sport.scoring.formats[0], int(rng.integers(2**32))
    styles = [style_of(f"{seed} {player}", sport) for player in range(4 if doubles else 2)]
    maker = ShotMaker(sport, styles, Random(seed), clear_of_lines=script is not None)
    scripts = repeat(None) if script is None else map(Script._make, script)
    played = list(play_points(maker, rules, start or Score(), scripts))
    exchanges = played[:1]
    for last, exchange in pairwise(played):
        break_s = 0.0
        if last.role == "point":
            break_s = _break_s(rules.pause(exchange.score), last.score.swapped != exchange.score.swapped, rng)
            if script is None and rng.random() < KNOCK_BACK_SHARE:
                exchanges.append(_knock_back(sport, last, rng))
        exchanges.append(replace(exchange, pause_s=exchange.pause_s + break_s))
    assert played[-1].winner is not None
    return SimulatedMatch(sport, rules, doubles, exchanges, rules.after(played[-1].score, played[-1].winner))


def _break_s(pause: Pause, changes_ends: bool, rng: np.random.Generator) -> float:
    if pause == Pause.UNRULED:
        return CHANGE_OF_ENDS_S * changes_ends
    if rng.random() < ODD_BREAK_SHARES[pause]:
        pause = Pause.WALK if pause == Pause.REST else Pause.REST
    return rng.uniform(*BREAKS_S[pause])


def _lineup(rules: Format, score: Score, from_right: bool, doubles: bool) -> tuple[int, ...]:
    lineup: list[int] = []
    for end in (0, 1):
        team = end ^ score.swapped
        on_right = rules.serving_partner(score) ^ (not from_right) if team == score.server else score.partners[team]
        on_left = on_right if end else 1 - on_right  # the far pair's right is the camera's left
        lineup += [team + 2 * on_left, team + 2 * (1 - on_left)] if doubles else [team]
    return tuple(lineup)


def _knock_back(sport: Sport, after: Exchange, rng: np.random.Generator) -> Exchange:
    """The dead ball is patted to the other end."""
    x_m, y_m, _ = after.shots[-1].legs[0].to_m
    x_m, y_m = x_m / 2, math.copysign(0.7 * sport.court.half_length_m, y_m or rng.normal())
    flight = Leg(0, 1.5, (x_m, y_m, 1.0), (rng.uniform(-2, 2), -0.7 * y_m, 0), 2.8, "bounce")
    shot = SimulatedShot(player_at(after.lineup, x_m, y_m), "knock-back", (x_m, y_m), [flight])
    return Exchange("other", after.score, None, after.lineup, rng.uniform(*PAUSES_S["other"]), [shot])
