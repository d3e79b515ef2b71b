"""Each player's strokes over a season, and how often they missed: python examples/season_query.py DIR"""

import sys

import polars as pl

import rallysdk

strokes = (
    rallysdk.Season(sys.argv[1])
    .shots.drop_nulls(["player", "stroke"])
    .group_by("sport", "player", "stroke")
    .agg(
        matches=pl.col("match").n_unique(),
        shots=pl.len(),
        missed=pl.col("call").is_in(["out", "net"]).sum(),
        median_kmh=pl.col("launch_speed_kmh").median().round(),
    )
    .sort("sport", "player", "stroke")
)
with pl.Config(tbl_rows=-1):
    print(strokes.collect())
