"""How often strokes and hands are right, and whether their confidences hold: strokes.py CORPUS [RESULTS] [--split test]

The training clips are named by networks that are fitted again without their venue, and other clips by the shipped one.
RESULTS holds a match folder for each clip; those that are missing are analysed into it. Needs the `train` extra.
"""

import argparse
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import rallysdk
from rallysdk.analysis.shots.strokes import name_strokes, stroke_logits, strokes_model
from rallysdk.analysis.shots.strokes.swings import POINTS, Swings
from rallysdk.inference import Model
from rallysdk.sports import BADMINTON, SPORTS
from rallysdk.training.corpus import Corpus
from rallysdk.training.run import TrainingRun
from rallysdk.training.strokes.clips import stroke_labels, views_of, with_labels
from rallysdk.training.strokes.recipe import COPIES, SCHEDULE, StrokeSampler, learn, real_shots
from rallysdk.training.strokes.tables import shuttleset

FOLDS = 4
TOURNAMENTS = {
    "odense": "denmark",
    "bangkok": "thailand|finals 2020",
    "kualalumpur": "malaysia",
    "jakarta-red": "indonesia",
    "melbourne": "australian",
    "rolandgarros": "roland",
}
"""The matches of the tables that were played at a clip's venue."""


@dataclass(frozen=True)
class CorpusWithout(Corpus):
    venues: list[str]

    def table(self, name: str) -> pl.DataFrame:
        table, played = super().table(name), "(?i)" + "|".join(TOURNAMENTS.get(venue, venue) for venue in self.venues)
        if name == "clips.csv":
            return table.filter(~pl.col("venue").is_in(self.venues))
        column = {"tables/shuttleset_matches.csv.gz": "tournament", "tables/hawkeye_shots.csv.gz": "match"}.get(name)
        return table.filter(~pl.col(column).str.contains(played)) if column else table


def named(match: rallysdk.Match, labels: pl.DataFrame, model: Model) -> pl.DataFrame:
    """Each of a clip's labels, with its shot's `stroke`, `stroke_confidence`, `player` and `found_hand`, and the
    stroke that is named when the hands are `given`.
    """
    tables = match.shots, match.events, match.timeline.players, views_of(match)
    name = partial(name_strokes, *tables, sport=SPORTS[labels["sport"][0]], model=model)
    shots, hands = name()
    shots = with_labels(shots, labels)
    given = name(hands=dict(shots["player", "hand"].drop_nulls().rows())).shots["stroke"]
    hand = pl.col("player").replace_strict(hands, default=None, return_dtype=pl.String)
    shots = shots.select("frame", "stroke", "stroke_confidence", "player", found_hand=hand, given=given)
    return labels.join(shots.unique("frame", keep="first"), on="frame", how="left")


def show(rows: pl.DataFrame) -> None:
    right, confidence = pl.col("stroke") == pl.col("family"), pl.col("stroke_confidence")
    counts = {"count": pl.len(), "right": right.sum(), "wrong": (~right).sum(), "null or missed": right.null_count()}
    counts["right, given the hand"] = (pl.col("given") == pl.col("family")).sum()
    hand = pl.col("found_hand") == pl.col("hand")
    band = confidence.bin_intervals([0.7, 0.9, 0.98], labels=["to 0.7", "to 0.9", "to 0.98", "above"])
    people, tennis = rows.drop_nulls(["player", "hand"]).unique(["clip", "player"]), rows.filter(sport="tennis")
    for table in (
        rows.group_by("sport", "view").agg(**counts),
        *(tennis.group_by(column).agg(**counts) for column in ("side", "hand", "family")),
        rows.drop_nulls("stroke").group_by("sport", band).agg(pl.len(), stated=confidence.mean(), right=right.mean()),
        people.group_by("sport", "hand").agg(right=hand.sum(), wrong=(~hand).sum(), null=hand.null_count()),
    ):
        print(table.sort(table.columns[:2]))


def on_shuttleset(corpus: Corpus) -> None:
    shots = shuttleset(corpus, held_out=True).with_columns(call=pl.lit(None, pl.String))
    unseen = Swings(np.full((len(shots), 3, len(POINTS), 3), np.nan), shots["hit_x_m", "hit_y_m"].to_numpy())
    found = pl.Series(BADMINTON.strokes).gather(stroke_logits(shots, unseen, BADMINTON, strokes_model())[0].argmax(1))
    print(f"ShuttleSet's held-out matches: {(found == shots['family']).mean():.3f} of {shots['family'].count()}")


def main(corpus: Corpus, results: Path, scratch: Path, split: str) -> None:
    def analysed(video: Path) -> rallysdk.Match:
        folder = results / video.stem
        return rallysdk.load(folder) if (folder / "match.json").exists() else rallysdk.analyze(video, out=folder)

    labels = stroke_labels(corpus, split).join(corpus.clips(split)["clip", "view"], on="clip", maintain_order="left")
    models = dict.fromkeys(labels.sort("sport", "venue")["venue"], strokes_model())
    for fold in range(FOLDS if split == "train" else 0):
        rest, out = CorpusWithout(corpus.root, list(models)[fold::FOLDS]), scratch / f"{fold}.onnx"
        run = TrainingRun(out, "a strokes model", SCHEDULE)
        learn(run, StrokeSampler(rest, real_shots(rest, analysed), SCHEDULE.seed, COPIES))
        models |= dict.fromkeys(rest.venues, Model("strokes", out))
    clips = labels.group_by("clip", "venue", maintain_order=True)
    show(pl.concat(named(analysed(corpus.clip_path(clip)), own, models[venue]) for (clip, venue), own in clips))
    on_shuttleset(corpus)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("results", type=Path, nargs="?")
    parser.add_argument("--split", default="train")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(Corpus(arguments.corpus), arguments.results or Path(temporary), Path(temporary), arguments.split)
