"""Run ONNX models: the shipped ones, checked against their manifest, or a user's own."""

import contextlib
import ctypes
import hashlib
import io
import json
import os
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rallysdk import models
from rallysdk.errors import ModelError

MODELS = Path(models.__file__).parent
CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
GPU_SIDE_STEP_PX = 192
GPU_SESSIONS = 16


class Model:
    """One network on one device. Safe to call from several threads."""

    def __init__(self, name: str, path: Path | None = None, *, device: str = "cpu") -> None:
        """The shipped model `name`, or the file at `path` in its place. `device` is `cpu` or `cuda`."""
        file = path or MODELS / f"{name}.onnx"
        try:
            content = file.read_bytes()
        except OSError as error:
            raise ModelError(f"The {name} model {file} cannot be read: {error.strerror}.") from error
        self.sha256 = hashlib.sha256(content).hexdigest()
        if path is None and self.sha256 != json.loads((MODELS / "manifest.json").read_bytes())[name]:
            raise ModelError(f"The {name} model {file} is damaged. Install rallysdk again.")
        try:
            self._session = _session(content, "cpu")
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise ModelError(
                f"{file} is not an ONNX model that can be loaded. Export it with `rally train`."
            ) from error
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        if self.metadata.get("model") != name:
            raise ModelError(f"{file} is not a {name} model. Make one with `rally train {name}`.")
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        # A CUDA session plans its convolutions anew whenever the input's shape changes, which takes far longer than
        # running them. So shapes are rounded up to a few, and each has a session of its own.
        self._session_for = lru_cache(GPU_SESSIONS)(lambda _: _session(content, device)) if device == "cuda" else None

    def __call__(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        session = self._session
        if self._session_for is not None:
            inputs = tuple(map(_padded, inputs))
            session = self._session_for(inputs[0].shape)
        return list(session.run(None, dict(zip(self._inputs, inputs, strict=True))))


def _padded(values: NDArray[Any]) -> NDArray[Any]:
    """RGB pictures, grown to the right and downwards with the grey that the networks take for nothing."""
    if values.dtype != np.uint8:
        return values
    extra = [(0, -side % GPU_SIDE_STEP_PX) for side in values.shape[-3:-1]]
    return np.pad(values, [*[(0, 0)] * (values.ndim - 3), *extra, (0, 0)], constant_values=115)


def choose_device(wanted: str) -> str:
    """`cpu` or `cuda`, for `auto`, `cpu` or `cuda`."""
    if wanted == "cpu" or (wanted == "auto" and not _cuda_works()):
        return "cpu"
    if not _cuda_works():
        raise ModelError(
            "CUDA cannot be used: it needs an NVIDIA GPU, its driver, and `pip install 'onnxruntime-gpu[cuda,cudnn]'`."
            " Use --device cpu to run without it."
        )
    return "cuda"


@cache
def _runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # only read during the import
    import onnxruntime

    onnxruntime.set_default_logger_severity(4)
    return onnxruntime


@cache
def _cuda_works() -> bool:
    """ONNX Runtime lists CUDA even when it cannot load, and then falls back quietly: only a trial tells."""
    if CUDA not in _runtime().get_available_providers():
        return False
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")  # no driver: spare the slow trial
        with contextlib.redirect_stdout(io.StringIO()):
            _runtime().preload_dlls()
            return CUDA in _session((MODELS / "ball.onnx").read_bytes(), "cuda").get_providers()
    except Exception:
        return False


def _session(content: bytes, device: str) -> Any:
    options = _runtime().SessionOptions()
    # Two stages run side by side, so each takes half of the cores, and waits without spinning.
    options.intra_op_num_threads = min(4, max(1, (os.cpu_count() or 1) // 2))
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers = [(CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}), CPU] if device == "cuda" else [CPU]
    return _runtime().InferenceSession(content, options, providers=providers)
