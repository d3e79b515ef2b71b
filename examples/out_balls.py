"""Who hit how many balls out, and by how much: python examples/out_balls.py match.mp4"""

import sys

import polars as pl

import rallysdk

match = rallysdk.analyze(sys.argv[1])
called = match.shots.drop_nulls("call")
print(
    called.group_by("player")
    .agg(
        called=pl.len(),
        out=(pl.col("call") == "out").sum(),
        worst_miss_m=-pl.col("margin_m").filter(pl.col("call") == "out").min(),
    )
    .sort("player")
)
