import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stored_copies import STORED, corrected_copy, files

import rallysdk
from rallysdk.api.review import Review
from rallysdk.corrections import NamePlayers, SetWinner
from rallysdk.errors import CorrectionError, MatchFolderError
from rallysdk.timeline.corrections import CorrectionsFile
from rallysdk.timeline.folder import MatchFolder
from rallysdk.timeline.schemas import TABLES

VALUES = st.sampled_from([None, True, -1, 2, 1e300, "", "x", [], [[]], {}, {"type": 1}])


@st.composite
def garbled(draw, content):
    """Cut short, or with some bytes replaced."""
    at = draw(st.integers(0, len(content) - 1))
    changed = content[:at] + bytes([content[at] ^ draw(st.integers(1, 255))]) + content[at + draw(st.integers(1, 9)) :]
    return draw(st.sampled_from([content[:at], changed]))


@st.composite
def misshapen(draw, content):
    """Still JSON, with one value of another kind."""
    holder = whole = json.loads(content)
    while True:
        key = draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (holder[key] and isinstance(holder[key], dict | list) and draw(st.integers(0, 4))):
            holder[key] = draw(VALUES)
            return json.dumps(whole).encode()
        holder = holder[key]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return corrected_copy(tmp_path_factory.mktemp("damage") / "match")


@pytest.fixture
def corrected(stored_match, tmp_path):
    folder = Path(shutil.copytree(stored_match, tmp_path / "match"))
    Review(folder).add(NamePlayers({"near": "Zoe"}))
    return folder


@given(st.data(), st.sampled_from(TABLES))
def test_any_damage_to_a_table_is_named(scratch, data, table):
    whole, file = (STORED / table.file_name).read_bytes(), scratch / table.file_name
    file.write_bytes(data.draw(garbled(whole)))
    try:
        with pytest.raises(MatchFolderError, match=f"{table.file_name} is missing or damaged"):
            rallysdk.load(scratch)
    finally:
        file.write_bytes(whole)


@pytest.mark.parametrize("damage", [garbled, misshapen])
@pytest.mark.parametrize("name", ["match.json", "corrections.json", "analysis.json"])
@given(data=st.data())
def test_a_damaged_file_opens_or_is_refused_untouched(scratch, name, damage, data):
    shutil.copytree(STORED, scratch, dirs_exist_ok=True)
    (scratch / name).write_bytes(data.draw(damage((STORED / name).read_bytes())))
    before = files(scratch)
    try:
        if name == "corrections.json":
            MatchFolder(scratch).corrections()
        else:
            Review(scratch).add(SetWinner(3.0, "near"))
    except (MatchFolderError, CorrectionError):
        assert files(scratch) == before
    finally:
        shutil.copytree(STORED, scratch, dirs_exist_ok=True)


@given(st.binary() | st.just(b"[" * 100_000))
def test_any_bytes_are_corrections_or_are_refused(content):
    with suppress(CorrectionError):
        assert CorrectionsFile.decode(CorrectionsFile.decode(content, Path()).encode(), Path())


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"format_version": 1, "videos": {"a": [{"type": "SetC', "is damaged"), ('{"format_version": 2}', "newer")],
)
def test_bad_corrections_stop_an_analysis_and_stay_as_they_are(corrected, short_film, analyzer, content, cause):
    (corrected / "corrections.json").write_text(content)
    before = files(corrected)
    for use in (
        lambda: Review(corrected),
        lambda: analyzer.analyze(short_film[1], out=corrected, near="Ann", far="Bo"),
    ):
        with pytest.raises(CorrectionError, match=f"corrections.json .*{cause}"):
            use()
    assert files(corrected) == before


@pytest.mark.parametrize("name", ["shots.parquet", "analysis.json", "predictions.msgpack", "match.json"])
def test_an_analysis_mends_a_folder_and_keeps_its_corrections(corrected, short_film, analyzer, name):
    whole = (corrected / name).read_bytes()
    (corrected / name).unlink()
    assert analyzer.analyze(short_film[1], out=corrected, near="Ann", far="Bo").shots["player"][0] == "Zoe"
    assert name == "match.json" or (corrected / name).read_bytes() == whole


def test_a_corrections_file_that_is_copied_in_is_applied(corrected, stored_match, short_film, analyzer, tmp_path):
    other = Path(shutil.copytree(stored_match, tmp_path / "other"))
    shutil.copy(corrected / "corrections.json", other)
    assert analyzer.analyze(short_film[1], out=other, near="Ann", far="Bo").shots["player"][0] == "Zoe"


def test_damaged_predictions_are_made_again(corrected):
    (corrected / "predictions.msgpack").write_bytes(b"\x00")
    Review(corrected).undo()
    assert rallysdk.load(corrected).shots["player"][0] == "Ann"
