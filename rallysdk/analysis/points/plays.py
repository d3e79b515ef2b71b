"""What each stretch of play says by itself: who served from where, and how it probably ended."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import polars as pl

from rallysdk.arrays import Floats
from rallysdk.sports import Sport
from rallysdk.sports.scoring import TEAMS

Row = dict[str, Any]
BROKEN_RALLY_S = 4.0
"""Play that resumes this soon without a serve may be the same rally."""
MISLEADING = 0.03
"""How often a plain ending is not the true one, because a contact is missing or false."""
UNSEEN_SHOT_WINS = 0.4
ONE_BOUNCE_WINS = 0.6
"""A ball that lands in and is then lost from sight may yet have been returned."""
SECOND_BOUNCE_S = 1.6
"""A lone bounce this long after the hit may be the second, if the ball is one that plays on."""
SURE_HIT = 0.7
MIN_CALL_ERROR_M = 0.08
MAX_COURT_LOG_ODDS = 4.0


class Outcome(IntEnum):
    NEAR_WINS = 0
    """The near end, whoever is at it."""
    FAR_WINS = 1
    FAULT = 2
    LET = 3
    OTHER = 4
    """A knock-back, a warm-up, or no play at all."""


@dataclass(frozen=True)
class Play:
    """A rally, or the pieces of one that the tracker broke up."""

    rallies: list[Row]
    shots: list[Row]
    served: bool
    right: float
    """The probability that it was served from the server's right."""
    swapped: bool
    """Whether the team that starts near seems to be at the far end."""
    chances: Floats
    """The probability of each `Outcome`."""

    @property
    def first_end(self) -> int:
        return TEAMS.index(self.shots[0]["side"])


def read_plays(
    shots: pl.DataFrame, rallies: pl.DataFrame, events: pl.DataFrame, teams: Mapping[str, str], sport: Sport
) -> list[Play]:
    """`teams` has the end where each player starts."""
    by_rally = defaultdict(list)
    for shot in _with_contacts(shots, events).iter_rows(named=True):
        by_rally[shot["rally"]].append(shot)
    groups: list[tuple[list[Row], list[Row]]] = []
    for rally in rallies.sort("start_s").iter_rows(named=True):
        if not (own := by_rally[rally["rally"]]):
            continue
        if not (groups and _resumes(*groups[-1], own, sport)):
            groups.append(([], []))
        groups[-1][0].append(rally)
        groups[-1][1].extend(own)
    plays, swapped = [], False
    for pieces, own in groups:
        votes = Counter(teams[shot["player"]] != shot["side"] for shot in own if shot["player"] in teams)
        swapped = swapped if votes[True] == votes[False] else votes[True] > votes[False]
        served = own[0]["stroke"] == "serve"
        plays.append(
            Play(pieces, own, served, _from_right(own[0], served, sport), swapped, _chances(own, served, sport))
        )
    return plays


def _with_contacts(shots: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """Add the hit's `confidence`, the shot's `bounces` beyond the net, and whether the ball then `came_back`."""
    hit, bounce = pl.col("kind") == "hit", pl.col("kind") == "bounce"
    beyond = bounce & (pl.col("side") != pl.col("side").first())
    contacts = (
        events.sort("time_s", maintain_order=True)
        .with_columns(hit_time_s=pl.when(hit).then("time_s").forward_fill().over("rally"))
        .group_by("rally", "hit_time_s")
        .agg(pl.col("confidence").first(), bounces=beyond.sum(), came_back=beyond.any() & ~beyond.last())
    )
    joined = shots.join(contacts, on=["rally", "hit_time_s"], how="left").sort("hit_time_s")
    return joined.with_columns(pl.col("confidence").fill_null(1), pl.col("bounces").fill_null(0))


def _resumes(pieces: list[Row], so_far: list[Row], shots: list[Row], sport: Sport) -> bool:
    if shots[0]["stroke"] == "serve" or shots[0]["hit_time_s"] - pieces[-1]["end_s"] > BROKEN_RALLY_S:
        return False
    dead = abs(_unanswered_wins(so_far[-1], sport) - 0.5) > 0.4
    return not dead or len(shots) > 2 or shots[0]["hit_time_s"] - pieces[-1]["end_s"] < 1


def _from_right(first: Row, served: bool, sport: Sport) -> float:
    """By where the server stood and where the serve went; the receiver, too, stands to their own right."""
    unit_m = sport.court.singles_half_width_m * (1 if first["side"] == "near" else -1)
    stood, went = (first["hit_x_m"] or 0) / unit_m, (first["end_x_m"] or 0) / unit_m
    log_odds = (
        np.clip(25 * stood - 6 * went, -MAX_COURT_LOG_ODDS, MAX_COURT_LOG_ODDS) if served else np.tanh(5 * stood) / 2
    )
    return 1 / (1 + math.exp(-log_odds))


def _is_good(shot: Row, sport: Sport) -> float | None:
    """The probability that it landed in, if it was seen to come down."""
    if shot["call"] is None:
        return None
    if shot["call"] == "net":
        return 0.5 if shot["bounces"] else 0.0  # it may have clipped the net and gone over
    if shot["margin_m"] is None:
        return float(shot["call"] == "in")
    error_m = max(shot["landing_error_m"] or 0, MIN_CALL_ERROR_M)
    good = 0.5 + 0.5 * math.tanh(0.8 * shot["margin_m"] / error_m)
    late_s = SECOND_BOUNCE_S * (0.7 if shot["stroke"] == "serve" else 1)
    late = sport.ball.plays_on_after_bounce and shot["bounces"] == 1 and (shot["flight_s"] or 0) > late_s
    return max(good, 0.7 * late)


def _unanswered_wins(shot: Row, sport: Sport) -> float:
    """The probability that a rally's last seen shot won it."""
    if (good := _is_good(shot, sport)) is None:
        return UNSEEN_SHOT_WINS
    if shot["came_back"]:  # the return was missed
        return MISLEADING + good * (1 - UNSEEN_SHOT_WINS - MISLEADING)
    dead = shot["bounces"] > sport.ball.plays_on_after_bounce
    return MISLEADING + good * ((1 - MISLEADING if dead else ONE_BOUNCE_WINS) - MISLEADING)


def _chances(shots: list[Row], served: bool, sport: Sport) -> Floats:
    chances, last, count = np.zeros(len(Outcome)), shots[-1], len(shots)
    hitter, wins = TEAMS.index(last["side"]), _unanswered_wins(last, sport)
    if count > 1 and shots[-2]["side"] != last["side"] and (good := _is_good(shots[-2], sport)) is not None:
        wins += (1 - wins) * 0.8 * (1 - good)  # the last hit may have sent back a ball that was out
    if count > 1:
        false = max(0, 1 - last["confidence"] / SURE_HIT) * (1 if last["call"] is None else 0.3)
        earlier_wins = _unanswered_wins(shots[-2], sport)
        wins += false * ((earlier_wins if shots[-2]["side"] == last["side"] else 1 - earlier_wins) - wins)
    chances[[hitter, 1 - hitter]] = wins, 1 - wins
    fault, let = 0.0, 0.002
    if sport.serve_attempts > 1 and count <= 3:
        good = _is_good(shots[0], sport)
        missed = (0.5 if good is None else 0.03 + 0.95 * (1 - good)) if served else 0.1
        fault = missed * (1.0, 0.9, 0.3)[count - 1] if count == 1 or good is not None else 0.1 / count
        let = (0.06, 0.03, 0.005)[count - 1] * (5 if shots[0]["call"] == "net" and shots[0]["bounces"] else 1)
        if count == 1 and served:  # a serve that was good and is not seen to come back
            chances[[hitter, 1 - hitter]] = (0.98, 0.02) if last["bounces"] > 1 else (0.9, 0.1)
    other = (0.03 if count == 1 else 0.005) if served else 0.6 / count**3
    chances *= (1 - fault) * (1 - let) * (1 - other)
    chances[Outcome.FAULT :] = fault * (1 - other), (1 - fault) * let * (1 - other), other
    return chances
