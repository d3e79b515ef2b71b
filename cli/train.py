import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from rallysdk.cli.options import DeviceOption, ForceOption
from rallysdk.errors import ModelError

if TYPE_CHECKING:
    from rallysdk.training.loop import Schedule

app = typer.Typer(help="Train a model, and export it as ONNX. An interrupted run carries on.", no_args_is_help=True)

CorpusArgument = Annotated[Path, typer.Argument(help="A folder in the corpus layout.")]
Out = Annotated[Path | None, typer.Option(help="The ONNX file to write.", show_default="runs/MODEL.onnx")]


@dataclass(frozen=True)
class RunOptions:
    """The options that every recipe takes."""

    steps: Annotated[int | None, typer.Option(min=1, help="How many batches to learn from.")] = None
    minutes: Annotated[float | None, typer.Option(min=0.01, help="Train for this long instead.")] = None
    rate: Annotated[float | None, typer.Option(min=0, help="The highest learning rate.")] = None
    seed: int = 0
    workers: Annotated[int, typer.Option(min=0, help="Processes that prepare examples.")] = 0
    device: DeviceOption = "auto"
    force: ForceOption = False

    def schedule(self, usual: "Schedule") -> "Schedule":
        return replace(
            usual,
            steps=self.steps or (10**9 if self.minutes else usual.steps),
            minutes=self.minutes or math.inf,
            learning_rate=self.rate or usual.learning_rate,
            seed=self.seed,
            workers=self.workers,
            device=self.device,
        )


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show the fields of the command's first parameter, a `RunOptions`, as options after its own."""
    (_, *own), shared = signature(command).parameters.values(), signature(RunOptions).parameters

    def expanded(**given: Any) -> None:
        command(RunOptions(**{name: given.pop(name) for name in shared}), **given)

    vars(expanded)["__signature__"], expanded.__doc__ = Signature([*own, *shared.values()]), command.__doc__
    return expanded


@app.callback()
def prepare() -> None:
    if not all(map(find_spec, ("torch", "timm", "onnxscript"))):
        raise ModelError("Training needs torch and timm. In the rallysdk folder, run: pip install '.[train]'")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("rallysdk").setLevel(logging.INFO)
    logging.getLogger("timm").setLevel(logging.ERROR)


@app.command("ball")
@with_run_options
def ball(
    run: RunOptions,
    data: Annotated[Path, typer.Argument(help="A corpus, or TrackNet CSV or CVAT XML files beside their videos.")],
    out: Out = None,
    start: Annotated[str, typer.Option(help="auto (the shipped weights if they fit), imagenet, or a file.")] = "auto",
    backbone: Annotated[str | None, typer.Option(help="A timm MobileNet or EfficientNet.")] = None,
    detail: Annotated[bool, typer.Option(help="Add a full-resolution branch.")] = False,
    wide_decoder: Annotated[bool, typer.Option(help="Use a wider, deeper decoder.")] = False,
    stage: Annotated[Literal["both", "search", "tight"], typer.Option(help="The stage to train for.")] = "both",
) -> None:
    """The ball and shuttle network, from your own labels."""
    from rallysdk.training.ball.network import BallOptions
    from rallysdk.training.ball.recipe import SCHEDULE, fit

    options = BallOptions(backbone or BallOptions.backbone, detail, wide_decoder, stage)
    fit(data, out := out or Path("runs/ball.onnx"), run.schedule(SCHEDULE), options, start=start, force=run.force)
    typer.echo(f"Model: {out}. Use it with `rally analyze VIDEO --ball-model {out}`.")


@app.command("pose")
@with_run_options
def pose(
    run: RunOptions,
    corpus: CorpusArgument,
    teacher: Annotated[Path | None, typer.Option(help="MediaPipe's pose_landmark_full.tflite.")] = None,
    out: Annotated[Path, typer.Option(help="The folder for the labels and the model.")] = Path("runs/pose"),
) -> None:
    """The pose network, from a teacher's labels."""
    from rallysdk.training.corpus import Corpus
    from rallysdk.training.pose.recipe import SCHEDULE, fit

    typer.echo(f"Model: {fit(Corpus(corpus), out, run.schedule(SCHEDULE), teacher=teacher, force=run.force)}")


@app.command("players")
@with_run_options
def players(
    run: RunOptions,
    corpus: CorpusArgument,
    yolo: Annotated[
        str | None,
        typer.Option(metavar="START", help="Train a one-class YOLO instead, from yolo11n, a .pt file or a .yaml."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The file to write.", show_default="runs/players.onnx, or .pt for YOLO")
    ] = None,
) -> None:
    """The person detector, from boxes."""
    from rallysdk.training import players as own
    from rallysdk.training import yolo as tuned
    from rallysdk.training.corpus import Corpus

    schedule = run.schedule(own.SCHEDULE if yolo is None else tuned.SCHEDULE)
    if yolo is None:
        own.fit(Corpus(corpus), out := out or Path("runs/players.onnx"), schedule, force=run.force)
        typer.echo(f"Model: {out}")
        return
    score = tuned.fit(Corpus(corpus), yolo, out := out or Path("runs/players.pt"), schedule, force=run.force)
    typer.echo(f"Held out {', '.join(score.venues)}: precision {score.precision:.2f}, recall {score.recall:.2f}.")
    typer.echo(f"Model: {out}. Use it with `rally analyze VIDEO --yolo {out}`.")


@app.command()
def quantize(
    kind: Annotated[Literal["ball", "players"], typer.Argument(help="Which model it is.")],
    model: Annotated[Path, typer.Argument(help="The ONNX file that `rally train` wrote.")],
    videos: Annotated[list[Path], typer.Argument(help="Varied clips that start with play.")],
    force: ForceOption = False,
) -> None:
    """Write quicker copies of a model: 8-bit for the CPU, and 16-bit for the GPU."""
    from rallysdk.training.quantize import write_quantized

    typer.echo("For the CPU: {}. For the GPU: {}.".format(*write_quantized(kind, model, videos, force=force)))


@with_run_options
def from_corpus(run: RunOptions, context: typer.Context, corpus: CorpusArgument, out: Out = None) -> None:
    from rallysdk.training.corpus import Corpus

    recipe = import_module(f"rallysdk.training.{RECIPES[context.info_name or ''][0]}")
    out = out or Path(f"runs/{context.info_name}.onnx")
    recipe.fit(Corpus(corpus), out, run.schedule(recipe.SCHEDULE), force=run.force)
    typer.echo(f"Model: {out}")


RECIPES = {
    "court": ("court", "The court's landmarks, from stills and drawn courts."),
    "events": ("events.model", "Hits, bounces and net contacts, from tracks and replayed rallies."),
    "rallies": ("rallies.recipe", "Which contacts make up rallies, and how those end, from replayed and real play."),
    "strokes": ("strokes.recipe", "Strokes and hands, from tables of rallies and the labelled clips' swings."),
}
for name, (_, summary) in RECIPES.items():
    app.command(name, help=summary)(from_corpus)
