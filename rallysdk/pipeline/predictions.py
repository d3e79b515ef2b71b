"""What the slow part of an analysis finds. It is stored apart from the corrections, and they never change it."""

from typing import Self

import polars as pl
from msgspec import Struct

from rallysdk.analysis.shots.shot import FittedRally, FittedShot
from rallysdk.analysis.tracking.ball_track import Sightings
from rallysdk.timeline.packing import pack, unpack
from rallysdk.timeline.timeline import Player


class Predictions(Struct, rename={"rallies": "played", "at_hits": "bodies", "refitted": "reread"}):
    players: list[Player]
    doubles: bool | None
    """None if it is tracked as singles, but may be doubles."""
    warnings: list[str]
    sightings: Sightings
    rallies: list[FittedRally]
    at_hits: pl.DataFrame
    """The rows of `PLAYERS` around the hits, those that corrections added included."""
    refitted: dict[str, FittedShot] = {}
    """The shots that corrections have made, by a digest of their contacts, so that each is fitted once."""

    def players_at(self, frames: set[int], players: pl.LazyFrame) -> pl.DataFrame:
        """The rows of `players` at those frames. Each is read once, since the table is large."""
        if missing := frames - set(self.at_hits["frame"].to_list()):
            wanted = pl.col("frame").is_between(min(missing), max(missing)) & pl.col("frame").is_in(missing)
            rows = players.filter(wanted).collect(engine="streaming")
            self.at_hits = pl.concat([self.at_hits, rows.with_columns(match_id=pl.lit(None, pl.String))])
        return self.at_hits.filter(pl.col("frame").is_in(frames))

    def encode(self) -> bytes:
        return pack(self)

    @classmethod
    def decode(cls, content: bytes) -> Self:
        return unpack(content, cls)
