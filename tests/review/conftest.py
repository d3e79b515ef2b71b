import shutil
from pathlib import Path

import pytest
from stored_copies import plain_copy


@pytest.fixture(scope="session")
def uncorrected(tmp_path_factory):
    return plain_copy(tmp_path_factory.mktemp("uncorrected") / "match")


@pytest.fixture
def folder(uncorrected, tmp_path):
    return Path(shutil.copytree(uncorrected, tmp_path / "match [1]"))
