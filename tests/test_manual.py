"""The docs, the examples and the model manifest agree with the code."""

import hashlib
import json
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import rallysdk
from rallysdk.inference import MODELS
from rallysdk.simulate.cameras import broadcast_camera
from rallysdk.timeline.reference import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "models/README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_table_reference_is_current():
    assert (ROOT / "docs/timeline.md").read_text("utf-8").endswith(reference())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)(.+?)\)", page.read_text("utf-8"))
    ):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_manifest_lists_the_models_and_they_fit_their_budget():
    files = sorted(MODELS.glob("*.onnx"))
    hashes = {file.stem: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
    assert json.loads((MODELS / "manifest.json").read_text()) == hashes
    assert sum(file.stat().st_size for file in files) < 30e6


@pytest.fixture(scope="module")
def desk(tmp_path_factory, short_film, analyzer):
    """What the pages take for granted: a video and a folder of two, each analysed. At 360p they encode quickly."""
    folder, film = tmp_path_factory.mktemp("desk"), short_film[0]
    replace(film, camera=broadcast_camera(film.sport.court, (640, 360))).write(video := folder / "match.mp4")
    (folder / "season").mkdir()
    for name, tail in (("monday.mp4", b""), ("friday.mp4", bytes(8))):
        (folder / "season" / name).write_bytes(video.read_bytes() + tail)
    analyzer.analyze(video, out=folder / "match.rally", near="Ann", far="Bea")
    assert not rallysdk.analyze_folder(folder / "season", folder / "season.rally", jobs=1).failed
    return folder


def snippets(page):
    """Python as text, and commands as lists. The README's shell blocks install, so .ci/run runs those."""
    text = page.read_text("utf-8")
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            yield code
        elif page != PAGES[0]:
            yield from filter(None, (shlex.split(line, comments=True) for line in code.splitlines()))
    if page == PAGES[0]:
        yield from map(shlex.split, re.findall(r"\| `(rally (?!review).*)` \|", text))


@pytest.mark.parametrize("page", [page for page in PAGES if any(snippets(page))], ids=lambda page: page.stem)
def test_a_pages_commands_and_snippets_run(page, desk, tmp_path, rally, batch_in_process):
    if page.stem == "training":
        pytest.importorskip("timm")
    shutil.copytree(desk, tmp_path, dirs_exist_ok=True)
    for sheet in re.findall(r"```csv\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        (tmp_path / "players.csv").write_text(sheet)
    for snippet in snippets(page):
        if isinstance(snippet, str):
            exec(snippet, {"__name__": "__main__"})
        else:
            status, _, errors = rally(*snippet[1:])
            assert (snippet[0], status) == ("rally", 0), (snippet, errors)
