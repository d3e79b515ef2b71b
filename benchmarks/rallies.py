"""Who won each real point, and whether the stated probabilities hold: rallies.py CORPUS [SPLIT] [--folds]

With `--folds`, each half of the training venues is scored by a rally network that is trained without it. That needs
the `train` extra, and takes about an hour.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl

import rallysdk
from rallysdk.analysis.rallies import decoder
from rallysdk.analysis.shots import builder
from rallysdk.inference import Model
from rallysdk.training.corpus import Corpus

FIRST_FOLD = (
    "turin",
    "odense",
    "darkhall",
    "paris",
    "montecarlo",
    "jakarta-dark",
    "jakarta-red",
    "club-grass",
    "london",
    "madrid",
)
BANDS = 0.7, 0.9, 0.97


def read(corpus: Corpus, clips: pl.DataFrame) -> Iterator[dict]:
    """A clip holds one point. The tables name no doubtful winner, so the likelier one comes from `outcome`."""
    analyzer = rallysdk.Analyzer(rallysdk.Settings(device="cpu"))
    for truth in clips.join(corpus.table("points.csv"), on="clip").drop_nulls("winner").to_dicts():
        with mock.patch.object(builder, "outcome", wraps=builder.outcome) as weighed:
            match = analyzer.analyze(corpus.clip_path(truth["clip"]))
        if weighed.called:
            chances = builder.outcome(*weighed.call_args.args)
        named, last = match.points["winner_team"].drop_nulls().to_list(), match.shots.tail(1)
        yield {
            "sport": truth["sport"],
            "confidence": match.points["confidence"].last() or 0.5,
            "likelier": weighed.called and bool(chances.near_wins > chances.far_wins) == (truth["winner"] == "near"),
            "right": named == [truth["winner"]],
            "wrong": named not in ([], [truth["winner"]]),
            "call": truth["ending"] and last["call"].to_list() == [truth["ending"]],
        }


def train_without(corpus: Corpus, venues: list[str], folder: Path) -> Model:
    from rallysdk.training import loop
    from rallysdk.training.rallies import model, recipe

    sampler = recipe.gather(corpus, np.random.default_rng(0), recipe.REPLAYED_RALLIES, venues)
    network = model.RallyNet(sampler.feature_count)
    loop.train(network, sampler, model.loss, recipe.SCHEDULE, folder / "checkpoint.pt")
    model.export_model(network, sampler.feature_count, folder / "rallies.onnx")
    return Model("rallies", folder / "rallies.onnx")


def by_folds(corpus: Corpus, clips: pl.DataFrame) -> Iterator[dict]:
    for fold in clips.with_columns(first=pl.col("venue").is_in(FIRST_FOLD)).partition_by("first"):
        with tempfile.TemporaryDirectory() as folder:
            held_out = train_without(corpus, fold["venue"].to_list(), Path(folder))
        decoder.rally_model = lambda model=held_out: model
        yield from read(corpus, fold)


def main(root: str, split: str = "train") -> None:
    corpus = Corpus(Path(root))
    points = pl.DataFrame((by_folds if "--folds" in sys.argv else read)(corpus, corpus.clips(split)))
    print(points.group_by("sport").agg(pl.len(), pl.col("right", "wrong", "call").sum()))
    band = pl.col("confidence").cut(BANDS, left_closed=True).alias("band")
    print(points.group_by(band).agg(pl.len(), pl.mean("confidence"), pl.sum("likelier")).sort("confidence"))


if __name__ == "__main__":
    main(*(argument for argument in sys.argv[1:] if argument != "--folds"))
