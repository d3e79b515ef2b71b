import sys
from pathlib import Path

import pytest

import rallysdk
from rallysdk.errors import ModelError


@pytest.mark.parametrize(
    ("extra", "modules", "settings"),
    [
        ("ultralytics", ["ultralytics", "ultralytics.nn.tasks"], {"yolo_model": "yolo11n"}),
        ("rtmlib", ["rtmlib"], {"rtmpose_model": Path("pose.onnx")}),
    ],
)
def test_a_missing_extra_says_how_to_install_it(monkeypatch, extra, modules, settings):
    for module in modules:
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ModelError, match=rf"^{extra} cannot be imported .* pip install '\.\[{extra}\]'$"):
        rallysdk.Analyzer(rallysdk.Settings(device="cpu", **settings))
