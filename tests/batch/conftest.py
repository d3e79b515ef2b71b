import shutil
import subprocess

import pytest
from batch_helpers import SHORT_CHUNKS, clip, command, in_workers, tables


@pytest.fixture(scope="session")
def clean_run(short_film, tmp_path_factory):
    """A folder with a match of five chunks in it, the environment that makes them so short, and an unbroken run's
    tables.
    """
    root = tmp_path_factory.mktemp("clean")
    clip(root / "season/a.mp4", 1)
    clip(root / "season/b.mp4", 2)
    shutil.copy(short_film[1], root / "season/long.mp4")
    with pytest.MonkeyPatch.context() as patch:
        environment = in_workers(patch, root, SHORT_CHUNKS)
    subprocess.run(command(root / "season", "--out", root / "out", "--device", "cpu"), env=environment, check=True)
    assert len(list(root.glob("out/long/observations/*/0*"))) == 5
    return root / "season", environment, tables(root / "out")
