"""Where each shot starts and ends and how long it takes, with the shots around it, as the stroke network reads them."""

import numpy as np
import polars as pl

from rallysdk.arrays import Floats
from rallysdk.sports import Sport

NEIGHBOURS = (2, 1, 0, -1)
"""How many shots earlier each one that the network reads is."""


def between_feet(shots: pl.DataFrame, feet_m: Floats) -> pl.DataFrame:
    """Each shot starts at `feet_m`, and one that was returned ends at the next."""
    for axis, values in zip("xy", feet_m.T, strict=True):
        following = pl.col(f"hit_{axis}_m").shift(-1).over("rally")
        shots = shots.with_columns(pl.Series(f"hit_{axis}_m", values, nan_to_null=True))
        shots = shots.with_columns(end=pl.when(end_kind="next_hit").then(following))
        shots = shots.with_columns(pl.coalesce("end", f"end_{axis}_m").alias(f"end_{axis}_m")).drop("end")
    # A netted shuttle may be seen only when it reaches the floor, which says nothing of its pace.
    netted = pl.col("call") == "net"
    return shots.with_columns(
        flight_s=pl.when(netted, end_kind="bounce").then(None).otherwise("flight_s"),
        end_kind=pl.when(netted).then(pl.lit("net")).otherwise("end_kind"),
        end_y_m=pl.when(netted).then(0).otherwise("end_y_m"),
    )


def flight_features(shots: pl.DataFrame, sport: Sport) -> Floats:
    """(shots, count), the same from either end of the court. Each value comes with whether it is known."""
    forwards = pl.when(side="near").then(1).otherwise(-1) / sport.court.half_length_m
    x0, y0, x1, y1 = (pl.col(f"{at}_{axis}_m") * forwards for at in ("hit", "end") for axis in "xy")
    flight_s = pl.col("flight_s").clip(0.1, 3)
    start = [4.5 * (y0 + 0.6).clip(-0.6, 0.6), *(pl.col("end_kind") == kind for kind in ("bounce", "net"))]
    flight = [
        4.5 * x0,
        4.5 * x1.clip(-0.6, 0.6),
        4.5 * (y1 - 0.6).clip(-0.75, 0.6),
        2.5 * flight_s.log(),
        2.5 * (((x1 - x0) ** 2 + (y1 - y0) ** 2).sqrt().clip(0.1, 2.4) / flight_s / 1.35).log(),
    ]
    if "backhand" in sport.strokes:  # such strokes are not named after their flight
        flight = [pl.lit(None)] * len(flight)
    own = shots.select("rally", *(value.cast(pl.Float32).alias(str(n)) for n, value in enumerate(start + flight)))
    around = [own.select(pl.exclude("rally").shift(earlier).over("rally")) for earlier in NEIGHBOURS]
    values = np.hstack([table.to_numpy() for table in around])
    return np.hstack([np.nan_to_num(values), np.isfinite(values)]).astype(np.float32)
