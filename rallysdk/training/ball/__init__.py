"""Train and score the ball network. Names load on first use, since labels and scores need no torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rallysdk.training.ball.export import export_model as export_model
    from rallysdk.training.ball.labels import LabelledVideo as LabelledVideo
    from rallysdk.training.ball.labels import read_labels as read_labels
    from rallysdk.training.ball.objective import loss as loss
    from rallysdk.training.ball.options import Options as Options
    from rallysdk.training.ball.recipe import SCHEDULE as SCHEDULE
    from rallysdk.training.ball.recipe import fit as fit
    from rallysdk.training.ball.sampler import BallSampler as BallSampler
    from rallysdk.training.ball.scoring import BallScore as BallScore
    from rallysdk.training.ball.scoring import score_ball as score_ball
    from rallysdk.training.ball.weights import build_network as build_network
    from rallysdk.training.ball.weights import load_network as load_network

_MODULES = {
    "export_model": "export",
    "LabelledVideo": "labels",
    "read_labels": "labels",
    "loss": "objective",
    "Options": "options",
    "SCHEDULE": "recipe",
    "fit": "recipe",
    "BallSampler": "sampler",
    "BallScore": "scoring",
    "score_ball": "scoring",
    "build_network": "weights",
    "load_network": "weights",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
