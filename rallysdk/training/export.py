"""Write a trained network as the ONNX file that analysis runs."""

import contextlib
import io
import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from rallysdk.inference import GREY


def centred(planes: Tensor) -> Tensor:
    """For export: bytes less `GREY`, in the one step that a quantized model can leave out."""
    inputs = planes, torch.tensor(1.0), torch.tensor(GREY, dtype=torch.uint8)
    return torch.onnx.ops.symbolic("DequantizeLinear", inputs, dtype=torch.float32, shape=planes.shape)


def export(
    network: nn.Module,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    path: Path,
    *,
    free_axes: Sequence[int],
    metadata: Mapping[str, str] | None = None,
) -> None:
    """`inputs` are examples by name, whose `free_axes` may have any length later (and must exceed 1 here)."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        program = torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_shapes=tuple(dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC) for _ in inputs),
            opset_version=18,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with the paths of the machine that trained
    onnx.helper.set_model_props(model, dict(metadata or {}))
    onnx.save(model, path)
