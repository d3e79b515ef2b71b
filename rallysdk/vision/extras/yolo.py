"""People from ultralytics' YOLO11.

The network is called directly: ultralytics' analytics live in its predictor and trainer, which never run.
"""

import hashlib
import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rallysdk.arrays import Floats, Picture
from rallysdk.errors import ModelError
from rallysdk.video.frame import Frame, Region
from rallysdk.vision.extras import read_model, unusable
from rallysdk.vision.people import MIN_SCORE

PUBLISHED_NAME = re.compile(r"(yolo11[nsmlx])(\.pt)?")
RELEASE_URL = "https://github.com/ultralytics/assets/releases/download/v8.4.0"
SWITCHES = {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "YOLO_VERBOSE": "0", "ULTRALYTICS_SAFE_LOAD": "1"}
GENERAL_ZOOM = 2.0
"""How much larger a model of many classes sees the picture, since it did not learn from far players."""
REMEDY = "Give a name such as yolo11n, or a .pt file from ultralytics or `rally train players --yolo`."

_ONE_AT_A_TIME = threading.Lock()
"""A YOLO keeps the grid of its last picture."""


class YoloPeople:
    def __init__(self, model: str | Path, *, device: str = "cpu") -> None:
        """`model` is a file of weights, or the name of published ones. `device` is `cpu` or `cuda`."""
        network, self.sha256 = load_network(model)
        import torch

        names = network.names
        self._classes = [index for index in names if len(names) == 1 or names[index].lower() in ("person", "player")]
        if not self._classes:
            raise ModelError(f"{model} has no class named person or player. {REMEDY}")
        if device == "cuda" and not torch.cuda.is_available():
            raise ModelError("YOLO runs on torch, which finds no CUDA device. Use --device cpu.")
        self._network, self._device = network.fuse(verbose=False).to(device), device
        self._zoom = 1.0 if len(names) == 1 else GENERAL_ZOOM

    def detect(self, frame: Frame, region: Region, scale: float) -> Floats:
        stride = int(self._network.stride.max())
        width, height = (max(2, round(side * scale * self._zoom / stride)) * stride for side in region[2:])
        found = self.in_picture(frame.crop(region, (width, height)))
        corners = region.to_source(found[:, :4].reshape(-1, 2, 2), (width, height))
        return np.column_stack([corners.reshape(-1, 4), found[:, 4]])

    def in_picture(self, rgb: Picture) -> Floats:
        """(n, 5) boxes and scores, best first, in a picture whose sides are multiples of the network's stride."""
        import torch
        from ultralytics.utils.nms import non_max_suppression

        with _ONE_AT_A_TIME, torch.inference_mode():
            proposals = self._network(torch.from_numpy(rgb).to(self._device).permute(2, 0, 1)[None] / 255)
            (found,) = non_max_suppression(proposals, MIN_SCORE, classes=self._classes, agnostic=True)
        return np.asarray(found[:, :5].cpu().numpy(), float)


def load_network(model: str | Path) -> tuple[Any, str]:
    """A `DetectionModel` in eval mode, and the SHA-256 of its file. No code in the file can run."""
    with private_ultralytics() as cache, tempfile.TemporaryDirectory() as folder:
        from ultralytics.nn.tasks import DetectionModel, torch_safe_load

        path = Path(model)
        if (name := PUBLISHED_NAME.fullmatch(str(model))) and not path.is_file():
            path = _downloaded(cache / f"{name[1]}.pt")
        content = read_model(path, REMEDY)
        # ultralytics rewrites some file names, and then looks for them online.
        (copy := Path(folder, "weights.pt")).write_bytes(content)
        try:
            saved, _ = torch_safe_load(copy, safe_only=True)
            network = saved.get("ema") or saved["model"]
        except Exception as error:  # unpickling can raise anything
            raise ModelError(f"{path} does not hold YOLO weights that load safely. {REMEDY}") from error
        if type(network) is not DetectionModel:
            raise ModelError(f"{path} is not a detection model. {REMEDY}")
        return network.float().eval(), hashlib.sha256(content).hexdigest()


@contextmanager
def private_ultralytics() -> Iterator[Path]:
    """Import ultralytics silent, offline and with settings of its own, kept in the cache folder that this yields.

    The environment, OpenCV's threads and NumPy's print options, which the import changes, are put back afterwards.
    """
    environment, threads, printing = dict(os.environ), cv2.getNumThreads(), np.get_printoptions()
    try:
        try:
            cache: Path = import_module("platformdirs").user_cache_path("rallysdk", appauthor=False)
            os.environ.update(SWITCHES, YOLO_CONFIG_DIR=str(cache))
            import_module("ultralytics.nn.tasks")
        except ImportError as error:
            raise unusable("ultralytics", error) from error
        yield cache
    finally:
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment.items() - os.environ.items())
        cv2.setNumThreads(threads)
        np.set_printoptions(**printing)


def _downloaded(path: Path) -> Path:
    from ultralytics.utils.downloads import safe_download

    url = f"{RELEASE_URL}/{path.name}"
    try:
        safe_download(url, file=path.name, dir=path.parent, retry=0, min_bytes=1e5, progress=False)
    except (OSError, MemoryError) as error:  # the latter stands for a full disk
        raise ModelError(
            f"{path.name} could not be downloaded to {path.parent}. Fetch {url} yourself, and give its file."
        ) from error
    return path
