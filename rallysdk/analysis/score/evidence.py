"""What each rally shows by itself: who served from where, and how it probably ended."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, fields
from enum import IntEnum

import numpy as np
import polars as pl

from rallysdk.analysis.shots.outcome import SURE
from rallysdk.arrays import Floats
from rallysdk.sports import Sport
from rallysdk.sports.scoring import TEAMS

BROKEN_RALLY_S = 4.0
"""Play that resumes this soon without a serve may be the same rally."""
MISLEADING = 0.005
"""No result is less likely than this, so that the score can overrule a rally that was misread."""
LETS = 0.06, 0.03, 0.005
"""Where a second serve is allowed: the shares of lets among rallies of one, two and three hits."""
WRONG_SERVER = 0.01
CENTRAL = 0.17
"""Of the court's half width."""
MAX_COURT_LOG_ODDS = 4.0


class RallyResult(IntEnum):
    NEAR_WINS = 0
    """The near end, whoever is at it."""
    FAR_WINS = 1
    FAULT = 2
    LET = 3
    OTHER = 4
    """A knock-back, a warm-up, or no play at all."""


@dataclass(frozen=True)
class RallyPiece:
    """A row of the rallies table, with its `Outcome`."""

    rally: int
    start_frame: int
    start_s: float
    end_frame: int
    end_s: float
    near_wins: float
    far_wins: float
    fault: float
    no_play: float


@dataclass(frozen=True)
class ShotEvidence:
    """A row of the shots table."""

    rally: int
    hit_time_s: float
    side: str
    player: str | None
    stroke: str | None
    call: str | None
    call_corrected: bool
    close: bool | None
    hit_x_m: float | None
    end_x_m: float | None


@dataclass(frozen=True, eq=False)
class MergedRally:
    """A rally, or the pieces of one that the tracker broke up."""

    pieces: list[RallyPiece]
    shots: list[ShotEvidence]
    first_serves: float
    """The probability that its first hit came from the server's end."""
    right: float
    """The probability that it was served from the server's right."""
    swapped: bool
    """Whether the team that starts near seems to be at the far end."""
    probs: Floats
    """The probability of each `RallyResult`, by what was seen."""
    pause_s: float
    """Since the rally before; infinite for the first."""
    corrected: RallyResult | None = None
    """The result, if a correction settles it."""
    winner_given: bool = False
    """Whether that named the winner. The point then goes to whoever is seen at that end, whatever the rules expect."""

    @property
    def weights(self) -> Floats:
        """The probabilities, given any correction."""
        return self.probs if self.corrected is None else np.eye(len(RallyResult))[self.corrected]

    @property
    def served(self) -> bool:
        return self.shots[0].stroke == "serve"

    @property
    def first_end(self) -> int:
        return TEAMS.index(self.shots[0].side)


def merge_rallies(
    shots: pl.DataFrame,
    pieces: pl.DataFrame,
    teams: Mapping[str, str],
    sport: Sport,
    winners: Mapping[int, str] = {},
) -> list[MergedRally]:
    """`teams` has the end where each player starts, and `winners` the end that is known to have won, by rally."""
    by_rally = defaultdict(list)
    for shot in _records(ShotEvidence, shots.sort("hit_time_s")):
        by_rally[shot.rally].append(shot)
    groups: list[tuple[list[RallyPiece], list[ShotEvidence]]] = []
    for piece in _records(RallyPiece, pieces.sort("start_s")):
        if not (own := by_rally[piece.rally]):
            continue
        if not (groups and _resumes(*groups[-1], own)):
            groups.append(([], []))
        groups[-1][0].append(piece)
        groups[-1][1].extend(own)
    rallies, swapped = list[MergedRally](), False
    for group, own in groups:
        votes = Counter(teams[shot.player] != shot.side for shot in own if shot.player and shot.player in teams)
        swapped = swapped if votes[True] == votes[False] else votes[True] > votes[False]
        pause_s = group[0].start_s - rallies[-1].pieces[-1].end_s if rallies else math.inf
        given = [RallyResult(TEAMS.index(winners[piece.rally])) for piece in group if piece.rally in winners]
        probs, corrected = _result_probs(own, group[-1], sport), given[-1] if given else _by_corrected_call(own, sport)
        rallies.append(MergedRally(group, own, *_serve(own[0], sport), swapped, probs, pause_s, corrected, bool(given)))
    return rallies


def _records[Record: (RallyPiece, ShotEvidence)](kind: type[Record], table: pl.DataFrame) -> list[Record]:
    return [kind(*row) for row in table.select(field.name for field in fields(kind)).rows()]


def _by_corrected_call(shots: list[ShotEvidence], sport: Sport) -> RallyResult | None:
    """A coach who calls the last shot has seen how the rally ended."""
    last = shots[-1]
    if not last.call_corrected:
        return None
    if last.call != "in" and last.stroke == "serve" and sport.serve_attempts > 1:
        return RallyResult.FAULT
    return RallyResult(TEAMS.index(last.side) ^ (last.call != "in"))


def _resumes(pieces: list[RallyPiece], so_far: list[ShotEvidence], shots: list[ShotEvidence]) -> bool:
    if shots[0].stroke == "serve" or shots[0].hit_time_s - pieces[-1].end_s > BROKEN_RALLY_S:
        return False
    if so_far[-1].call_corrected and so_far[-1].call != "in":
        return False
    return max(pieces[-1].near_wins, pieces[-1].far_wins) < SURE and pieces[-1].fault < 0.5


def _serve(first: ShotEvidence, sport: Sport) -> tuple[float, float]:
    """The probabilities that the first hit came from the server's end, and that the serve came from their right.

    Without a serve, a hit from beside the centre line may yet be one; any other is likelier the return.
    """
    unit_m = sport.court.singles_half_width_m * (1 if first.side == "near" else -1)
    stood, went = (first.hit_x_m or 0) / unit_m, (first.end_x_m or 0) / unit_m
    right = 1 / (1 + math.exp(-np.clip(25 * stood - 6 * went, -MAX_COURT_LOG_ODDS, MAX_COURT_LOG_ODDS)))
    if first.stroke == "serve":
        return 1 - WRONG_SERVER, right
    if 0 < abs(stood) < CENTRAL:
        return 0.75, 0.25 + right / 2
    return 0.4 if stood else 0.5, 0.5 + 0.12 * math.tanh(5 * stood)  # the receiver, too, stands to their own right


def _result_probs(shots: list[ShotEvidence], last: RallyPiece, sport: Sport) -> Floats:
    probs, count = np.array([last.near_wins, last.far_wins, last.fault, 0, last.no_play]), len(shots)
    if sport.serve_attempts > 1 and count <= len(LETS):
        let = LETS[count - 1] * (probs[RallyResult.FAULT] < 0.5)
        probs = (1 - let) * probs + let * np.eye(len(RallyResult))[RallyResult.LET]
    possible = (np.arange(len(RallyResult)) != RallyResult.FAULT) | (sport.serve_attempts > 1 and count <= len(LETS))
    probs += MISLEADING * possible
    return np.asarray(probs / probs.sum())
