"""Keep each player's identity through cuts, crossings and changes of ends, by the colours of their kit."""

import numpy as np
import polars as pl

from rallysdk.arrays import Bools, Floats
from rallysdk.timeline.schemas import BOX

KIT_WEIGHTS = np.array([0.5, 1, 1, 0.35, 0.7, 0.7])
"""Lightness changes with sun and shade, and shorts are harder to see than shirts."""
ALIKE = 16.0
"""Kits nearer than this cannot be told apart."""
CHANGE_OF_ENDS_COST = 6.0
"""In keyframes of clear evidence."""
FIRST_KEYFRAMES = 50
OPPONENT_SHARE = 0.12
"""Someone is alone unless the other end has this share of their likeness, at the same moments."""


def identify(players: pl.DataFrame, *, doubles: bool) -> tuple[pl.DataFrame, list[float]]:
    """Add `team` (`near` or `far`, by where it starts) and `member` (0, or 1 in doubles) to the rows that
    `choose_players` gives. Also returns the moments at which players in like kit may have been swapped.
    """
    kits = players["kit"].to_numpy() * KIT_WEIGHTS
    players = players.with_columns(colour=pl.Series(kits, dtype=pl.Array(pl.Float64, 6)))
    colours = [pl.col("colour").arr.get(part).mean().alias(f"colour{part}") for part in range(6)]
    ends = players.group_by("time_s", "side", maintain_order=True).agg(pl.col("run").min(), *colours)
    both = ends.filter(side="near").join(ends.filter(side="far"), on="time_s", maintain_order="left")
    contrast = both.select(pl.col(f"colour{part}") - pl.col(f"colour{part}_right") for part in range(6)).to_numpy()
    # Ends can only have changed where someone was lost from sight or crossed the net. A bystander may stand in
    # for a while, so the two ends need not change at one moment; where they do, like kit leaves real doubt.
    renewed = both.select((pl.col("run", "run_right").diff() != 0).fill_null(False))
    breaks, may_change = renewed.min_horizontal().to_numpy(), renewed.max_horizontal().to_numpy()
    times_s, swapped, doubtful_s = both["time_s"].to_numpy(), np.zeros(len(both), bool), []
    if len(both):
        unbroken = np.cumsum(breaks)[:FIRST_KEYFRAMES] == 0
        early = contrast[:FIRST_KEYFRAMES][unbroken]
        first = np.median(early, axis=0)
        if np.linalg.norm(first) < ALIKE:
            doubtful_s = times_s[breaks].tolist()
        else:
            swapped = _changes_of_ends(np.clip(contrast @ first / (first @ first) + 0.15, -1, 1), may_change)
    # A run belongs to one team throughout: the one that is at its end for most of it.
    latest = np.searchsorted(times_s, players["time_s"].to_numpy(), "right")
    at_other_end = pl.lit(pl.Series(np.append(False, swapped)[latest])).alias("swapped")
    starts_near = (pl.col("side") == "near") != (pl.col("swapped").mean().over("run") > 0.5)
    players = players.with_columns(at_other_end).with_columns(
        team=pl.when(starts_near).then(pl.lit("near")).otherwise(pl.lit("far"))
    )
    members: dict[int, int] = {}
    for _, team in players.group_by("team") if doubles else ():
        doubtful_s += _tell_partners_apart(team, members)
    players = players.with_columns(member=pl.col("run").replace_strict(members, default=0, return_dtype=pl.Int8))
    single = players.sort("likeness").unique(["frame", "team", "member"], keep="last").sort("frame", "team", "member")
    return single.drop("colour", "swapped"), sorted(doubtful_s)


def is_alone(players: pl.DataFrame) -> bool:
    """Whether the two ends are hardly ever played from at once. `players` has at most one row an end and frame."""
    both = players.filter(side="far").join(players.filter(side="near"), on="frame", suffix="_near")
    left, top, right, bottom = map(pl.col, BOX)
    near_left, near_top, near_right, _ = (pl.col(f"{edge}_near") for edge in BOX)
    across = (right.clip(near_left, near_right) - left.clip(near_left, near_right)) / (right - left)
    covered = across * (bottom.clip(near_top) - top.clip(near_top)) / (bottom - top)
    # From a low camera, the near player's head can pass for a whole person at the far end.
    together = both.select(pl.min_horizontal(pl.col("likeness") * (1 - 0.7 * covered), "likeness_near").sum()).item()
    return bool(together < OPPONENT_SHARE * (players["likeness"].sum() - together))


def as_one_player(players: pl.DataFrame) -> pl.DataFrame:
    """Like `identify`, for someone who is alone: they are one player at either end, and a passer-by is none."""
    likeliest = pl.col("likeness").rank("ordinal", descending=True).over("frame") == 1
    own = players.with_columns(likeliest=likeliest).filter("likeliest", pl.col("likeliest").mean().over("run") > 0.5)
    return own.drop("likeliest").with_columns(team=pl.col("side").first(), member=0)


def _changes_of_ends(as_at_first: Floats, breaks: Bools) -> Bools:
    """For each keyframe, whether ends are swapped: the best two-state path through the evidence (-1 to 1)."""
    lead, leads = np.inf, []  # how far the best unswapped path is ahead of the best swapped one
    for evidence, may_change in zip(as_at_first.tolist(), breaks.tolist(), strict=True):
        leads.append(lead)
        lead = (min(max(lead, -CHANGE_OF_ENDS_COST), CHANGE_OF_ENDS_COST) if may_change else lead) + evidence
    swapped, state = np.zeros(len(breaks), bool), lead < 0
    for index in reversed(range(len(breaks))):
        swapped[index] = state
        if breaks[index] and abs(leads[index]) > CHANGE_OF_ENDS_COST:
            state = leads[index] < 0
    return swapped


def _tell_partners_apart(team: pl.DataFrame, members: dict[int, int]) -> list[float]:
    """Give each of the team's runs a member, the one on the left first. Returns the moments of doubt."""
    sums, counts, busy_until_s, doubtful_s = np.zeros((2, 6)), np.zeros(2), np.full(2, -np.inf), []
    for (number,), run in team.sort("time_s", "x_m").group_by("run", maintain_order=True):
        start_s, colours = run["time_s"][0], run["colour"].to_numpy()
        known = sums / np.maximum(counts, 1)[:, None]
        if not counts.all() and (busy_until_s[0] >= start_s or not counts[0]):
            member = int(counts[0] > 0)
        elif (busy_until_s < start_s).all():
            member = int(np.where(counts > 0, np.linalg.norm(known - colours.mean(0), axis=1), 2 * ALIKE).argmin())
            doubtful_s += [start_s] * bool(np.linalg.norm(known[0] - known[1]) < ALIKE)
        else:
            member = int(busy_until_s.argmin())
        members[number] = member
        sums[member], counts[member] = sums[member] + colours.sum(0), counts[member] + len(colours)
        busy_until_s[member] = max(busy_until_s[member], run["time_s"][-1])
    return doubtful_s
