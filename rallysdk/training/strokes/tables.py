"""ShuttleSet's and Hawk-Eye's rallies, made to look like our own shots table, with each shot's true `family`."""

import numpy as np
import polars as pl

from rallysdk.analysis.shots.strokes.swings import IN_FRONT_M
from rallysdk.sports import BADMINTON
from rallysdk.training.corpus import Corpus

HELD_OUT_EVERY = 6
"""Matches whose number is a multiple of this are kept for measuring."""
FAMILIES = {
    "serve": ("short service", "long service"),
    "clear": ("clear",),
    "drop": ("drop", "passive drop"),
    "smash": ("smash", "wrist smash"),
    "drive": ("drive", "driven flight", "back-court drive", "defensive return drive"),
    "lift": ("lob", "defensive return lob"),
    "net": ("net shot", "return net", "cross-court net shot"),
    "push": ("push", "rush"),
}
FAMILY = {stroke: family for family, strokes in FAMILIES.items() for stroke in strokes}
FALL_S = {
    "smash": 0.08,
    "drive": 0.15,
    "push": 0.25,
    "drop": 0.15,
    "net": 0.25,
    "serve": 0.3,
    "lift": 0.4,
    "clear": 0.4,
}
"""About how much longer a shuttle flies if it is left to land."""
OVERHEAD_M = 2.3
FOREHAND_SHARE = 0.58
LOBBED_VOLLEYS, LOBBED_BOUNCES = 0.25, 0.015
"""These shares count as overheads, of which the table has too few to learn from."""
VOLLEY_ZONE_M = 9.0
"""Further from the net, Hawk-Eye more likely lost the bounce before."""
MISSED_BOUNCES, FALSE_BOUNCES = 0.08, 0.15
"""The training clips have 1% and 3 of 11. A low camera misses more."""


def shuttleset(corpus: Corpus, *, held_out: bool = False) -> pl.DataFrame:
    """A returned shot ends at the receiver's feet. The source does not time a rally's last flight."""
    strokes = corpus.table("tables/shuttleset_strokes.csv.gz")
    strokes = strokes.join(corpus.table("tables/shuttleset_matches.csv.gz"), on="match", maintain_order="left")
    strokes = strokes.filter((pl.col("match") % HELD_OUT_EVERY == 0) == held_out)
    strokes = strokes.with_columns(rally=pl.struct("match", "set", "rally").rle_id())

    def following(column: str) -> pl.Expr:
        return pl.col(column).shift(-1).over("rally")

    returned, netted = following("frame").is_not_null(), pl.col("ending").is_in(["net", "short of net"])
    flight_s = (following("frame") - pl.col("frame")) / pl.col("fps")
    return strokes.select(
        "rally",
        "side",
        family=pl.col("stroke").replace_strict(FAMILY, default=None),
        hit_x_m="player_x",
        hit_y_m="player_y",
        end_kind=pl.when(returned)
        .then(pl.lit("next_hit"))
        .when(netted)
        .then(pl.lit("net"))
        .otherwise(pl.lit("bounce")),
        end_x_m=pl.when(returned).then(following("player_x")).otherwise("landing_x"),
        end_y_m=pl.when(returned).then(following("player_y")).when(netted).then(0).otherwise("landing_y"),
        flight_s=pl.when(flight_s.is_between(0.1, 3)).then(flight_s),
    )


def with_last_flights(shots: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Most of ShuttleSet's last flights borrow a time from a like stroke. Drag makes the way to the net quicker."""
    order, fall, pace = (pl.Series(rng.normal(0, sigma, len(shots))) for sigma in (0.2, 0.4, 0.2))
    depth_m, drag_m = pl.col("hit_y_m").abs(), BADMINTON.ball.drag_length_m
    like_s, like_m = (
        value.forward_fill().over("family", order_by=depth_m + order)
        for value in (pl.col("flight_s"), pl.when(end_kind="next_hit").then(pl.col("end_y_m").abs()))
    )
    to_net = ((depth_m / drag_m).exp() - 1) / (((depth_m + like_m - 1).clip(depth_m) / drag_m).exp() - 1)
    fall_s = pl.col("family").replace_strict(FALL_S, default=None) * fall.exp()
    last_s = pl.when(end_kind="net").then(like_s * to_net * pace.exp()).otherwise(like_s + fall_s)
    timed = pl.Series(rng.random(len(shots)) < 0.75)
    return shots.with_columns(flight_s=pl.when(end_kind="next_hit").then("flight_s").when(timed).then(last_s))


def hawkeye(corpus: Corpus, rng: np.random.Generator) -> pl.DataFrame:
    """With some bounces missed or imagined. The source does not know the wing, so that is drawn."""
    shots = corpus.table("tables/hawkeye_shots.csv.gz").with_columns(rally=pl.struct("match", "point").rle_id())
    bounced, chance = pl.col("bounce_x").is_not_null(), pl.Series(rng.random(len(shots)))
    volleyed = ~bounced.shift() & (pl.col("hit_x").abs() < VOLLEY_ZONE_M)
    lobbed = pl.when(volleyed).then(LOBBED_VOLLEYS).otherwise(LOBBED_BOUNCES)
    families: dict[str, pl.Expr | pl.Series] = {
        "serve": pl.col("shot") == 1,
        "overhead": (pl.col("hit_z") > OVERHEAD_M) | (lobbed > pl.Series(rng.random(len(shots)))),
        "volley": volleyed,
        "forehand": pl.Series(rng.random(len(shots)) < FOREHAND_SHARE),
        "backhand": pl.lit(True),
    }
    shots = shots.select(
        "rally",
        family=pl.coalesce(pl.when(condition).then(pl.lit(name)) for name, condition in families.items()),
        side=pl.when(pl.col("hit_x") < 0).then(pl.lit("near")).otherwise(pl.lit("far")),
        hit_y_m=pl.col("hit_x") + IN_FRONT_M * pl.col("hit_x").sign() + pl.Series(rng.normal(0, 0.7, len(shots))),
        end_kind=pl.when(pl.when(bounced).then(chance > MISSED_BOUNCES).otherwise(chance < FALSE_BOUNCES))
        .then(pl.lit("bounce"))
        .when(~pl.col("rally").is_last_distinct())
        .then(pl.lit("next_hit"))
        .otherwise(pl.lit("net")),
        **dict.fromkeys(("hit_x_m", "end_x_m", "end_y_m", "flight_s"), pl.lit(None, pl.Float64)),
    )
    # Doubles has far more play at the net than these singles, so such rallies count several times.
    at_net = shots.filter(pl.col("family").is_in(["volley", "overhead"]).any().over("rally"))
    return pl.concat([shots, *[at_net] * 4])


def as_tracked(shots: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """With noise, unseen places and rallies cut in two, and mirrored at times."""

    def noise(sigma: float) -> pl.Series:
        return pl.Series(rng.normal(0, sigma, len(shots)))

    def sometimes(share: float) -> pl.Series:
        return pl.Series(rng.random(len(shots)) < share)

    mirror = pl.Series(rng.choice([-1, 1], len(shots))).gather(shots["rally"].rle_id())
    shots = shots.with_columns(
        *((pl.col(f"{at}_x_m") + noise(0.15)) * mirror for at in ("hit", "end")),
        *(pl.col(f"{at}_y_m") + noise(0.3) for at in ("hit", "end")),
        flight_s=pl.col("flight_s") + noise(0.03),
        rally=pl.col("rally").rle_id() + pl.Series(np.cumsum(sometimes(0.08).to_numpy())),
    )
    cut_short = pl.col("rally").is_last_distinct() & (pl.col("end_kind") == "next_hit")
    seen = ~(cut_short | sometimes(0.03) | (pl.col("rally").is_last_distinct() & sometimes(0.2)))
    return shots.with_columns(
        pl.when(seen).then(pl.col("end_kind", "end_x_m", "end_y_m", "flight_s")).name.keep(),
        pl.when(~sometimes(0.02)).then(pl.col("hit_x_m", "hit_y_m")).name.keep(),
    )
