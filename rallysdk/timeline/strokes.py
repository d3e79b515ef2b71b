"""The columns of the shots table that say how a shot was played and where it went."""

from typing import Literal

import polars as pl

from rallysdk.timeline.table import Column

Hand = Literal["left", "right"]

STROKE_COLUMNS = {
    "stroke": Column(pl.String, "One of the sport's stroke families; null if unsure"),
    "stroke_confidence": Column(pl.Float32, "How sure the stroke is, 0 to 1; null with it"),
    "stroke_corrected": Column(pl.Boolean, "Whether a correction gave the stroke"),
    "direction": Column(pl.String, "`cross`, `straight` or `middle`; null if it was netted or its end is unknown"),
    "depth": Column(pl.String, "`short`, `mid` or `deep`; null likewise, and for a tennis serve or volleyed ball"),
}
