"""The docs, the examples and the model manifest agree with the code."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rallysdk.inference import MODELS
from rallysdk.timeline.reference import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "models/README.md", *sorted(ROOT.glob("docs/*.md"))]


def python(*arguments, folder):
    return subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, encoding="utf-8", check=True
    ).stdout


def test_the_table_reference_is_current():
    assert (ROOT / "docs/timeline.md").read_text("utf-8").endswith(reference())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_manifest_lists_the_models_and_they_fit_their_budget():
    files = sorted(MODELS.glob("*.onnx"))
    hashes = {file.stem: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
    assert json.loads((MODELS / "manifest.json").read_text()) == hashes
    assert sum(file.stat().st_size for file in files) < 30e6


def test_the_readmes_python_runs(tmp_path, short_film):
    shutil.copy(short_film[1], tmp_path / "match.mp4")
    (snippet,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    python("-c", snippet, folder=tmp_path)
    assert "Placement" in (tmp_path / "out.html").read_text("utf-8")
