import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallysdk.batch.discovery import find_recordings
from rallysdk.batch.output_folder import OutputFolder
from rallysdk.video.split_recordings import missing_chapters


def found(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    recordings, closed = find_recordings(root)
    assert not closed
    return [
        (" ".join(file.relative_to(root).as_posix() for file in each.files), *missing_chapters(each.files))
        for each in recordings
    ]


def test_only_recordings_are_found(tmp_path):
    others = [
        *("._a.mp4", ".hidden/a.mp4", "GL011552.LRV", "GH011552.THM", "notes.txt", "$RECYCLE.BIN/S-1/a.mp4"),
        *(".Trashes/a.mp4", "@eaDir/a.mp4/SYNOPHOTO_FILM_M.mp4", "#recycle/a.mp4", "__MACOSX/a.mp4"),
        *("out/.rally-batch", "out/a.mp4", "b.rally/.rally", "b.rally/rallies.mp4"),
    ]
    videos = ["@ Queen's/b.MOV", "a.mp4", "folder.mp4/00001.MTS"]
    assert found(tmp_path, *others, *videos) == [(name,) for name in videos]


def test_links_are_followed_once_and_never_upwards(tmp_path):
    found(tmp_path, "season/spring/a.mp4", "disk/b.mp4", "private.mp4")
    for name, target in {"spring/loop": "season", "a-link": "season/spring", "disk": "disk", "up": "."}.items():
        (tmp_path / "season" / name).symlink_to(tmp_path / target, target_is_directory=True)
    assert found(tmp_path / "season") == [("disk/b.mp4",), ("spring/a.mp4",)]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("GH011552.MP4 GH011553.MP4 GH021552.MP4", [("GH011552.MP4 GH021552.MP4",), ("GH011553.MP4",)]),
        ("GX020007.MP4 gx010007.mp4", [("gx010007.mp4 GX020007.MP4",)]),
        ("GP021552.MP4 GOPR1552.MP4 GP011552.MP4", [("GOPR1552.MP4 GP011552.MP4 GP021552.MP4",)]),
        ("GH011552.MP4 GH041552.MP4", [("GH011552.MP4 GH041552.MP4", "GH021552", "GH031552")]),
        ("GH021552.MP4", [("GH021552.MP4", "GH011552")]),
        ("GP011552.MP4", [("GP011552.MP4", "GOPR1552")]),
        pytest.param("GH011552.MP4 GX011552.MP4", [("GH011552.MP4",), ("GX011552.MP4",)], id="two-cameras"),
        pytest.param("a/GH011552.MP4 b/GH021552.MP4", [("a/GH011552.MP4",), ("b/GH021552.MP4", "GH011552")]),
    ],
)
def test_gopro_chapters_join(tmp_path, names, expected):
    assert found(tmp_path, *names.split()) == expected


def test_folder_names_are_readable_and_portable(tmp_path):
    (tmp_path / "Final").mkdir()
    videos = ["final.mp4", "FINAL.mov", "spring/final.mp4", "戴資穎 [1].mp4", "a:b?.mp4", "nul.mp4", "index.html.mp4"]
    names = ["final-2", "FINAL-3", "spring-final", "戴資穎 (1)", "a_b_", "nul_", "index.html-2"]
    assert [folder.name for folder in OutputFolder(tmp_path).new_folders(videos)] == names


@given(st.lists(st.text(max_size=300).map(lambda stem: f"{stem}.mp4"), max_size=5))
def test_any_name_gets_a_visible_folder_of_its_own(tmp_path_factory, videos):
    root = tmp_path_factory.mktemp("names")
    for folder in OutputFolder(root).new_folders(videos * 2):
        folder.mkdir()
        assert folder.parent == root and not folder.name.startswith(".")
