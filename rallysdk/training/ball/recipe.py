"""From a user's labels to an ONNX model."""

import hashlib
import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import torch

from rallysdk.errors import OutputError
from rallysdk.spreadsheet import read_rows
from rallysdk.training.ball.export import export_model
from rallysdk.training.ball.labels import LabelledVideo, read_labels
from rallysdk.training.ball.network import BallNet
from rallysdk.training.ball.objective import loss
from rallysdk.training.ball.options import Options
from rallysdk.training.ball.sampler import BallSampler
from rallysdk.training.ball.snippets import cut_stills, cut_videos
from rallysdk.training.ball.weights import build_network, load_network, save_weights
from rallysdk.training.loop import Schedule, train

SCHEDULE = Schedule(steps=3000, batch_size=32, learning_rate=0.0002)
"""For fine-tuning. From ImageNet, take a rate of 0.003 and 15,000 steps or more."""
STILL_WINDOWS = {"amateur": 40, "other": 5}

Start = Path | Literal["auto", "imagenet"]

log = logging.getLogger(__name__)


def fit(
    data: Path, out: Path, schedule: Schedule = SCHEDULE, options: Options | None = None, *, start: Start = "auto"
) -> None:
    """Train on the labels in `data`. Write the ONNX model `out`, and its weights beside it as .safetensors.

    `start` is such a weights file, or `imagenet`, or `auto`: the shipped weights if they fit `options`, else ImageNet.
    An interrupted run leaves a checkpoint in a folder beside `out`, from which the same call carries on.
    """
    options, videos = options or Options(), read_labels(data)
    if out.is_dir() or out.suffix == ".safetensors":
        raise OutputError(f"{out} cannot be the model. Give a file name that ends in .onnx.")
    work = out.with_name(f"{out.name}.training")
    checkpoint, scratch = work / f"{_fingerprint(videos, options, start, schedule)}.pt", work / "snippets"
    try:
        scratch.mkdir(parents=True, exist_ok=True)
        network = _starting_network(options, start, seed=schedule.seed)
        log.info("Cutting examples from %d videos", len(videos))
        snippets = cut_videos(videos, scratch, seed=schedule.seed, threads=max(1, schedule.workers))
        snippets += cut_stills(still_windows(data), scratch, seed=schedule.seed)
        train(network, BallSampler(snippets, options.stage), loss, schedule, checkpoint)
        export_model(network, out)
        save_weights(network, out.with_suffix(".safetensors"))
        checkpoint.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"{out.parent} cannot be written to: {error.strerror}. Training needs up to 9 GB.") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        if work.is_dir() and not any(work.iterdir()):
            work.rmdir()


def still_windows(data: Path) -> dict[Path, int]:
    """How many backgrounds to cut from each of a corpus's training stills."""
    table = data / "stills" / "courts.csv"
    rows = [row.cells for row in read_rows(table, ("image", "split"))] if table.exists() else []
    return {
        table.parent / row["image"]: STILL_WINDOWS.get(row.get("view", ""), STILL_WINDOWS["other"])
        for row in rows
        if row["split"].lower() == "train"
    }


def _starting_network(options: Options, start: Start, *, seed: int) -> BallNet:
    torch.manual_seed(seed)
    if isinstance(start, Path):
        return load_network(options, start)
    if start == "auto" and replace(options, detail=False, stage="both") == Options():
        return load_network(options)
    return build_network(options, pretrained=True)


def _fingerprint(videos: Sequence[LabelledVideo], options: Options, start: Start, schedule: Schedule) -> str:
    """Names a run by what it learns from, so that no other run's checkpoint is taken up."""
    labels = [(video.video.name, video.labels.write_csv()) for video in videos]
    return hashlib.sha256(repr((labels, options, start, schedule.seed)).encode()).hexdigest()[:16]
