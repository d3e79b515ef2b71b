"""How near a model's joints come to labelled ones."""

import numpy as np
import polars as pl

from rallysdk.arrays import Bools
from rallysdk.errors import DataError
from rallysdk.sports.skeleton import JOINTS
from rallysdk.training.corpus import BOX, Corpus
from rallysdk.training.pose.table import boxes_of, by_frame, poses_of
from rallysdk.vision.backends import PoseEstimator

PARTS = ("shoulder", "elbow", "wrist", "knee", "ankle")
TOLERANCE_SHARE = 0.1


def evaluate(corpus: Corpus, estimator: PoseEstimator, poses: pl.DataFrame) -> dict[str, float]:
    """The share of joints within 10% of the box's height, for `all` of `PARTS` and for each, and the mean score of
    the joints that are right and wrong.
    """
    if poses.is_empty():
        raise DataError(f"{corpus.root} has no labelled poses to measure against.")
    frames = [(rows, estimator.estimate(frame, boxes_of(rows))) for frame, rows in by_frame(corpus, poses)]
    rows, found = pl.concat(rows for rows, _ in frames), np.concatenate([found for _, found in frames])
    truth, boxes = poses_of(rows), boxes_of(rows)
    offsets, heights = found[..., :2] - truth[..., :2], boxes[:, 3:] - boxes[:, 1:2]
    right = np.linalg.norm(offsets, axis=-1) / heights <= TOLERANCE_SHARE

    def labelled(*parts: str) -> Bools:
        return np.asarray((truth[..., 2] > 0.5) & [joint.endswith(parts) for joint in JOINTS])

    groups = {
        "all": right[labelled(*PARTS)],
        **{part: right[labelled(part)] for part in PARTS},
        "score_when_right": found[labelled(*PARTS) & right, 2],
        "score_when_wrong": found[labelled(*PARTS) & ~right, 2],
    }
    return {name: float(values.mean()) for name, values in groups.items() if len(values)}


def people_labelled(corpus: Corpus) -> pl.DataFrame:
    """`stills/people.csv`, a test set, as a table of poses. Hidden joints count; absent ones do not."""
    people = corpus.table("stills/people.csv").drop_nulls("nose_v")
    return people.select(
        *BOX,
        pl.col("^.*_[xy]$"),
        *((pl.col(f"{joint}_v") > 0).cast(pl.Float32).alias(f"{joint}_trust") for joint in JOINTS),
        file=pl.format("stills/{}", "image"),
        frame=0,
    )
