import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from stored_copies import plain_copy

import rallysdk
from rallysdk.batch import local, work
from rallysdk.cli.main import main
from rallysdk.simulate.film import Film
from rallysdk.sports import SPORTS

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_corpus():
    if not os.environ.get("RALLY_CORPUS"):
        pytest.skip("set RALLY_CORPUS to run the tests on real clips")
    return Path(os.environ["RALLY_CORPUS"])


@pytest.fixture(scope="session")
def analyzer():
    return rallysdk.Analyzer(rallysdk.Settings(device="cpu"))


@pytest.fixture(scope="session")
def short_film(tmp_path_factory):
    """One three-shot tennis rally: its truth, and its video."""
    film, path = Film.invent(SPORTS["tennis"], ((3, "near", "in"),), seed=3), tmp_path_factory.mktemp("film") / "a.mp4"
    film.write(path)
    return film, path


@pytest.fixture(scope="session")
def stored_match(short_film, analyzer, tmp_path_factory):
    """The short film's match folder. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("stored") / "match"
    analyzer.analyze(short_film[1], out=folder, near="Ann", far="Bo")
    return folder


@pytest.fixture(scope="session")
def uncorrected(tmp_path_factory):
    return plain_copy(tmp_path_factory.mktemp("uncorrected") / "match")


@pytest.fixture
def folder(uncorrected, tmp_path):
    return Path(shutil.copytree(uncorrected, tmp_path / "match [1]"))


@pytest.fixture
def rally(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["rally", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return int(exit.value.code or 0), *capsys.readouterr()

    return run


@pytest.fixture
def batch_in_process(monkeypatch):
    """Spares a batch the start of its workers' processes."""
    worker = SimpleNamespace(run=lambda task: [work.perform(task, float)], close=lambda: None)
    monkeypatch.setattr(local, "ProcessWorker", lambda _: worker)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome", "chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
