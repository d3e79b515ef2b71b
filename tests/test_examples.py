import io
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_out_balls(run, short_film):
    assert "Near player" in run("out_balls.py", short_film[1])


def test_custom_backend(run, short_film):
    assert run("custom_backend.py", short_film[1]).startswith("3 shots")


def test_streaming(run, short_film):
    lines = run("streaming.py", short_film[1]).splitlines()
    assert lines[0].endswith("hit at the near end")
    assert lines[-3] == "Rally 1, shot 1: serve, in"


def test_web_service(short_film, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    service = runpy.run_path(str(EXAMPLES / "web_service.py"))
    client = service["app"].test_client()

    def upload(content, **headers):
        return client.post("/matches", data={"video": (io.BytesIO(content), "a.mp4"), "near": "Ann"}, headers=headers)

    good, bad = (f"/matches/{upload(content).json['id']}" for content in (short_film[1].read_bytes(), b"text"))
    service["workers"].shutdown()
    assert client.get(good).json == {"state": "done", "shots": 3, "warnings": []}
    assert "Ann" in client.get(f"{good}/files/report.html").text
    assert client.get(bad).json["reason"].startswith("The upload is not a video")
    assert upload(b"text", Origin="http://elsewhere.invalid").status_code == 403
