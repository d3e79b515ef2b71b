"""The stroke recipe, on a made-up table in ShuttleSet's layout."""

from dataclasses import replace

import polars as pl
import pytest

pytest.importorskip("torch")

from rallysdk.analysis.strokes.flights import by_flight
from rallysdk.inference import Model
from rallysdk.training import strokes
from rallysdk.training.corpus import Corpus

RALLY = [
    (0, "near", "long service", -2.5, None),
    (40, "far", "clear", 6.0, None),
    (80, "near", "wrist smash", -5.5, None),
    (90, "far", "return net", 4.0, None),
    (115, "near", "unknown", -2.0, "net"),
]


@pytest.fixture
def corpus(tmp_path):
    rows = [(match, rally, *stroke) for match in (5, 6) for rally in range(40) for stroke in RALLY]
    table = pl.DataFrame(rows, ["match", "rally", "frame", "side", "stroke", "player_y", "ending"], orient="row")
    (tmp_path / "tables").mkdir()
    table = table.with_columns(set=1, player_x=0.5, landing_x=1.0, landing_y=1.0)
    table.write_csv(tmp_path / "tables/shuttleset_strokes.csv.gz", compression="gzip")
    matches = pl.DataFrame({"match": [5, 6], "fps": 25})
    matches.write_csv(tmp_path / "tables/shuttleset_matches.csv.gz", compression="gzip")
    return Corpus(tmp_path)


def test_a_stroke_ends_at_the_receivers_feet(corpus):
    shots = strokes.shuttleset(corpus)
    assert shots["rally"].n_unique() == 40
    assert shots["family", "end_kind", "end_y_m", "flight_s"][2:5].rows() == [
        ("smash", "next_hit", 4.0, 0.4),
        ("net", "next_hit", -2.0, 1.0),
        (None, "net", 0.0, None),
    ]


def test_the_exported_network_names_a_held_out_match(corpus, tmp_path):
    strokes.fit(corpus, out := tmp_path / "a.onnx", replace(strokes.SCHEDULE, steps=60, device="cpu"), copies=2)
    shots = strokes.shuttleset(corpus, held_out=True).with_columns(call=pl.lit("in"))
    chances = by_flight(shots, Model("strokes", out))
    assert [chances.columns[best] for best in chances.to_numpy().argmax(1)[:4]] == ["serve", "clear", "smash", "net"]
