"""From a corpus and the teacher to `pose.onnx`."""

import logging
from collections.abc import Collection
from pathlib import Path

import polars as pl

from rallysdk.errors import DataError
from rallysdk.inference import Model
from rallysdk.training.corpus import Corpus
from rallysdk.training.loop import Schedule, train
from rallysdk.training.pose.evaluation import evaluate
from rallysdk.training.pose.examples import Sampler
from rallysdk.training.pose.labels import label
from rallysdk.training.pose.network import build_network, export_model
from rallysdk.training.pose.objective import loss
from rallysdk.training.pose.teacher import Teacher
from rallysdk.vision.pose import PoseNetwork

SCHEDULE = Schedule(steps=12_000, batch_size=256, learning_rate=0.003, weight_decay=0.05, reuse=8)
HELD_OUT_VENUES = ("jakarta-red", "rotterdam", "club-grass")
LABELS = "poses_model_labelled.parquet"

log = logging.getLogger(__name__)


def fit(
    corpus: Corpus,
    out: Path,
    schedule: Schedule = SCHEDULE,
    *,
    teacher: Path | None = None,
    held_out: Collection[str] = HELD_OUT_VENUES,
    pretrained: bool = True,
) -> Path:
    """Train, and return the ONNX file in the folder `out`, where the labels and a checkpoint are kept for a rerun.

    `teacher` is needed only until the labels exist. The venues `held_out` are measured instead of trained on.
    """
    training, validation = split(_labels(corpus, out / LABELS, teacher), held_out)
    sampler = Sampler(corpus, training, threads=max(1, schedule.workers))
    network = build_network(pretrained=pretrained)
    train(network, sampler, loss, schedule, out / "pose.pt")
    path = out / "pose.onnx"
    export_model(network, path)
    if len(validation):
        agreement = evaluate(corpus, PoseNetwork(Model("pose", path)), validation)["all"]
        log.info("%.1f%% of joints agree with the teacher at the held-out venues", 100 * agreement)
    return path


def split(poses: pl.DataFrame, held_out: Collection[str] = HELD_OUT_VENUES) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The poses to train on, and those to validate on."""
    is_held_out = pl.col("venue").is_in(list(held_out))
    return poses.filter(~is_held_out), poses.filter(is_held_out)


def _labels(corpus: Corpus, cache: Path, teacher: Path | None) -> pl.DataFrame:
    if not cache.exists():
        if teacher is None:
            raise DataError(f"{cache} does not exist. Give the teacher, MediaPipe's pose_landmark_full.tflite.")
        log.info("Labelling poses with %s", teacher)
        poses = label(corpus, Teacher(teacher))
        cache.parent.mkdir(parents=True, exist_ok=True)
        poses.write_parquet(cache.with_suffix(".part"))
        cache.with_suffix(".part").replace(cache)
    return pl.read_parquet(cache, glob=False)
