"""Run ONNX models: the shipped ones, checked against their manifest, or a user's own."""

import contextlib
import ctypes
import hashlib
import io
import json
import os
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from rallysdk import models
from rallysdk.errors import ModelError, os_errors_as
from rallysdk.libraries import import_failure

MODELS = Path(models.__file__).parent
TENSORRT, CUDA, CPU = "TensorrtExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider"
CUDA_PROVIDER = CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}
PRECISIONS = {"cpu": "int8", "cuda": "fp16"}
"""Where a shipped model has a quantized copy in the device's quickest precision, that is run."""
GREY = 115
"""The byte that the picture networks take for nothing."""
GPU_SIDE_STEP_PX = 192
GPU_SESSIONS = 16
GPU_BUILD = "pip install --force-reinstall --no-deps onnxruntime-gpu"
CUDA_LIBRARIES = "pip install 'onnxruntime-gpu[cuda,cudnn]'"
GPU_NEEDS = "A GPU needs compute capability 7.5 or more, and a driver for CUDA 13 (580 or newer)."


class Model:
    """One network on one device. Safe to call from several threads."""

    def __init__(self, name: str, path: Path | None = None, *, device: str = "cpu", threads: int | None = None) -> None:
        """The shipped model `name`, or the file at `path` in its place. `device` is `cpu` or `cuda`."""
        hashes, quantized = manifest(), f"{name}.{PRECISIONS[device]}"
        file = path or MODELS / f"{quantized if quantized in hashes else name}.onnx"
        with os_errors_as(ModelError, f"The {name} model {file} cannot be read"):
            self._content = file.read_bytes()
        self.sha256 = hashlib.sha256(self._content).hexdigest()
        if path is None and self.sha256 != hashes[file.stem]:
            raise ModelError(f"The {name} model {file} is damaged. Install rallysdk again.")
        try:
            self._session = _session(self._content, [CPU], threads)
        except ModelError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise ModelError(
                f"{file} is not an ONNX model that can be loaded. Export it with `rally train`."
            ) from error
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        if self.metadata.get("model") != name:
            raise ModelError(f"{file} is not a {name} model. Make one with `rally train {name}`.")
        (self._input,) = self._session.get_inputs()
        # A CUDA session plans its convolutions anew whenever the input's shape changes, which takes far longer than
        # running them. So shapes are rounded up to a few, and each has a session of its own.
        self._session_for = lru_cache(GPU_SESSIONS)(self._gpu_session) if device == "cuda" else None

    def __call__(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        if self._session_for is None:
            return list(self._session.run(None, {self._input.name: values}))
        values = self._padded(values)
        try:
            return list(self._session_for(values.shape).run(None, {self._input.name: values}))
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise ModelError(
                f"The GPU stopped working, or is out of memory ({error}). Run `rally doctor`, or use --device cpu."
            ) from error

    def _padded(self, values: NDArray[Any]) -> NDArray[Any]:
        """Pictures, grown to the right and downwards."""
        if values.dtype != np.uint8:
            return values
        sides = zip(values.shape[1:], self._input.shape[1:], strict=True)
        extra = [(0, 0 if isinstance(declared, int) else -side % GPU_SIDE_STEP_PX) for side, declared in sides]
        return np.pad(values, [(0, 0), *extra], constant_values=GREY)

    def _gpu_session(self, shape: tuple[int, ...]) -> Any:
        providers: list[Any] = [CUDA_PROVIDER, CPU]
        if tensorrt := tensorrt_version():
            # An engine fits only the versions that built it, and ONNX Runtime does not notice when they change.
            built_by = f"onnxruntime-{runtime().__version__}-tensorrt-{tensorrt}"
            sides = "x".join(map(str, shape))
            engines = user_cache_path("rallysdk", appauthor=False) / built_by / self.sha256[:16] / sides
            engines.mkdir(parents=True, exist_ok=True)
            options = {"trt_fp16_enable": True, "trt_engine_cache_enable": True, "trt_engine_cache_path": str(engines)}
            providers.insert(0, (TENSORRT, options))
        session = _session(self._content, providers, threads=1)
        if CUDA not in session.get_providers():  # ONNX Runtime falls back to the CPU with no more than a warning
            raise RuntimeError("CUDA did not load")
        return session


def manifest() -> dict[str, str]:
    """Each shipped file's SHA-256, by its name without `.onnx`."""
    return dict(json.loads((MODELS / "manifest.json").read_bytes()))


def choose_device(wanted: str) -> str:
    """`cpu` or `cuda`, for `auto`, `cpu` or `cuda`."""
    if wanted == "cpu" or (wanted == "auto" and cuda_obstacle()):
        return "cpu"
    if obstacle := cuda_obstacle():
        raise ModelError(f"CUDA cannot be used: {obstacle} Use --device cpu to run without it.")
    return "cuda"


@cache
def cuda_obstacle() -> str | None:
    """Why CUDA cannot be used, and the cure. ONNX Runtime lists it even when it cannot load: only a trial tells."""
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return f"there is no NVIDIA driver on this computer. {GPU_NEEDS}"
    if CUDA not in runtime().get_available_providers():
        return f"this ONNX Runtime is the CPU build, which `{GPU_BUILD}` replaces."
    with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(Exception):
        runtime().preload_dlls()
        trial = _session((MODELS / "ball.onnx").read_bytes(), [CUDA_PROVIDER, CPU], threads=1)
        # cuDNN may be loaded only by the first convolution.
        trial.run(None, {trial.get_inputs()[0].name: np.zeros((1, 12, 64, 64), np.uint8)})
        if CUDA in trial.get_providers():
            return None
    return f"there is no usable GPU, or CUDA's libraries are missing, which `{CUDA_LIBRARIES}` adds. {GPU_NEEDS}"


@cache
def tensorrt_version() -> str | None:
    """None unless ONNX Runtime can use it."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(Exception):
        tensorrt = import_module("tensorrt")  # which loads its libraries
        if TENSORRT in _session((MODELS / "strokes.onnx").read_bytes(), [TENSORRT, CPU], threads=1).get_providers():
            return str(tensorrt.__version__)
    return None


@cache
def runtime() -> Any:
    """The `onnxruntime` module, silent and without telemetry. Call this before any library that imports it."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # only read during the import
    try:
        import onnxruntime
    except ImportError as error:
        raise import_failure("ONNX Runtime", error) from error
    onnxruntime.disable_telemetry_events()  # builds that report through Windows' event tracing ignore the variable
    onnxruntime.set_default_logger_severity(4)
    return onnxruntime


def _session(content: bytes, providers: list[Any], threads: int | None) -> Any:
    options = runtime().SessionOptions()
    # Two stages run side by side, so each takes half of the cores, and waits without spinning.
    options.intra_op_num_threads = min(4, max(1, (threads or os.cpu_count() or 1) // 2))
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return runtime().InferenceSession(content, options, providers=providers, enable_fallback=False)
