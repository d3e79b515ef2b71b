"""The pose model: a small network that learns from MediaPipe's labels of the corpus's players."""

from rallysdk.training.pose.evaluation import evaluate
from rallysdk.training.pose.examples import Sampler
from rallysdk.training.pose.network import build_network, export_model
from rallysdk.training.pose.objective import loss
from rallysdk.training.pose.recipe import SCHEDULE, fit, split

__all__ = ["SCHEDULE", "Sampler", "build_network", "evaluate", "export_model", "fit", "loss", "split"]
