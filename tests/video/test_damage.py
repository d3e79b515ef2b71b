"""Damaged files, files past the limits, and files that point at others."""

import re
import struct
import subprocess
import sys

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_videos import B_FRAMES, beeps, marked, number_of, numbered, write_video

from rallysdk.errors import VideoError
from rallysdk.video import limits
from rallysdk.video.reader import Video
from rallysdk.video.sound import Sound
from rallysdk.vision.onsets import find_onsets, sound_of

CAPPED = """
import resource, sys
from pathlib import Path
from rallysdk.errors import VideoError
from rallysdk.video.reader import Video
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
for path in sys.argv[1:]:
    try:
        print(sum(1 for _ in Video(Path(path), threads=1).frames()))
    except VideoError as error:
        print(error)
"""


def grainy(count):
    """Numbered pictures that each take about the same number of bytes."""
    grain = np.random.default_rng(0)
    return (picture + grain.integers(0, 20, picture.shape, np.uint8) for picture in numbered(count))


def write_grainy(path, count):
    options = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    return write_video(path, grainy(count), options=options, encoding={"g": "15"})


def erase(path, from_share, to_share):
    data = bytearray(path.read_bytes())
    start, end = int(from_share * len(data)), int(to_share * len(data))
    data[start:end] = bytes(end - start)
    path.write_bytes(data)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_a_truncated_video_says_what_is_missing(tmp_path, suffix):
    path = write_grainy(tmp_path / f"a.{suffix}", 90)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    video = Video(path)
    assert 38 < len(list(video.frames())) < 50
    assert re.search(r"ends at 1\.\d s although it states (2\.9|3\.0) s", video.warnings[-1])


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "mts", "avi"])
@pytest.mark.parametrize("threads", [1, 4])
def test_the_clock_stays_true_across_holes_which_are_named(tmp_path, suffix, threads):
    path = write_grainy(tmp_path / f"a.{suffix}", 900)
    erase(path, 0.1, 0.15)
    erase(path, 0.3, 0.8)
    video = Video(path, threads=threads)
    frames = list(video.frames())
    late = [frame for frame in frames if frame.time_s > 26]
    assert [number_of(frame) for frame in late] == [round(30 * frame.time_s) for frame in late] == [*range(781, 900)]
    (warning,) = video.warnings
    assert [*map(float, re.findall(r"([\d.]+) s", warning))] == pytest.approx([3, 4.5, 9, 24], abs=1)
    assert [frame.time_s for frame in video.frames(late[0].time_s)] == [frame.time_s for frame in late]


def test_a_start_that_cannot_be_decoded_is_named(tmp_path):
    path = write_grainy(tmp_path / "a.mp4", 150)
    erase(path, (path.read_bytes().index(b"mdat") + 5) / path.stat().st_size, 0.39)
    video = Video(path)
    assert number_of(next(video.frames())) == 60
    assert video.warnings == ["The first 2.0 s of a.mp4 cannot be decoded."]
    assert video.chapters == [(path, 0, 2)]


@pytest.mark.parametrize("threads", [1, 2, 4])
def test_a_video_that_opens_has_a_frame_whatever_the_threads(tmp_path, threads):
    path = write_video(tmp_path / "a.mp4", grainy(30), options={"movflags": "faststart"}, encoding=B_FRAMES)
    with av.open(str(path)) as container:
        second = container.streams.video[0].index_entries[1].pos
    path.write_bytes(path.read_bytes()[: second + 10])
    video = Video(path, threads=threads)
    assert [frame.time_s for frame in video.frames()] == [0]
    assert "a.mp4 ends at 0.0 s" in video.warnings[-1]


def test_a_truncated_chapter_does_not_move_the_next(tmp_path):
    first, second = write_grainy(tmp_path / "a.mp4", 90), write_video(tmp_path / "b.mp4", numbered(5, 90))
    first.write_bytes(first.read_bytes()[: first.stat().st_size // 2])
    video = Video(first, second)
    assert [frame.time_s for frame in video.frames() if number_of(frame) == 90] == [3]
    assert "a.mp4 ends at 1." in video.warnings[-1]


def test_a_recording_that_was_never_finished_is_named_as_such(tmp_path):
    path = write_video(tmp_path / "a.mp4", grainy(30))
    path.write_bytes(path.read_bytes().partition(b"moov")[0])
    with pytest.raises(VideoError, match="index is damaged or was never written"):
        Video(path)


def test_what_users_bring_is_within_the_limits(tmp_path):
    assert Video(write_video(tmp_path / "8k.mp4", [marked(8192, 64)])).size == (8192, 64)
    fast = Video(write_video(tmp_path / "fast.mp4", [marked()] * 999, times_s=[n / 1000 for n in range(999)]))
    assert (len(list(fast.frames())), fast.fps) == (999, pytest.approx(1000, rel=0.05))


def with_size(path, stated, real):
    """Motion JPEG whose container and pictures state sizes (width, height) that they do not have."""
    data = write_video(path, [marked()] * 3, codec="mjpeg", pixels="yuvj420p").read_bytes()
    data = data.replace(struct.pack(">2H", 160, 96), struct.pack(">2H", *stated))
    path.write_bytes(data.replace(struct.pack(">B2H", 8, 96, 160), struct.pack(">B2H", 8, *real[::-1])))
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap")
def test_what_is_past_a_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    growing = [write_video(tmp_path / f"{width}.ts", [marked(width, 64)] * 300).read_bytes() for width in (160, 8400)]
    (tmp_path / "grows.ts").write_bytes(b"".join(growing))
    speeding_s = [index / 30 for index in range(30)] + [1 + index / 60_000 for index in range(6000)]
    refused = {
        write_video(tmp_path / "wide.mp4", [marked(8200, 64)]): "8192 pixels",
        with_size(tmp_path / "huge.mov", (16_000, 16_000), (16_000, 16_000)): "8192 pixels",
        with_size(tmp_path / "lying.mov", (160, 96), (16_000, 16_000)): "8192 pixels",
        tmp_path / "grows.ts": "8192 pixels",
        write_video(tmp_path / "fast.mp4", [marked()] * 30, times_s=[n / 5000 for n in range(30)]): "2000 frames",
        write_video(tmp_path / "faster.mkv", [marked(64, 64)] * 6030, times_s=speeding_s): "2000 frames",
        write_video(tmp_path / "long.mkv", [marked()] * 3, times_s=[0, 1, 90_000]): "24 hours",
    }
    run = subprocess.run([sys.executable, "-c", CAPPED, *refused], capture_output=True, text=True, timeout=120)
    for line, limit in zip(run.stdout.splitlines(), refused.values(), strict=True):
        assert f"over the limit of {limit}" in line


def test_a_length_that_no_header_states_is_limited_too(tmp_path, monkeypatch):
    part = write_video(tmp_path / "a.ts", [marked()] * 60).read_bytes()
    (tmp_path / "a.ts").write_bytes(3 * part)
    monkeypatch.setattr(limits, "MAX_HOURS", 5 / 3600)
    video = Video(tmp_path / "a.ts")
    with pytest.raises(VideoError, match="hours"):
        list(video.frames())


@pytest.mark.parametrize("name", ["a.mp4", "a.m3u8", "a.mpd", "a.ffconcat"])
@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile real.mp4\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.mp4\n#EXT-X-ENDLIST\n",
        '<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011"><Period><AdaptationSet mimeType="video/mp4">'
        "<Representation><BaseURL>real.mp4</BaseURL></Representation></AdaptationSet></Period></MPD>",
        "[InternetShortcut]\nURL=file:real.mp4\n",
    ],
    ids=["concat", "hls", "dash", "shortcut"],
)
def test_a_playlist_or_a_link_opens_nothing_else(tmp_path, name, text):
    write_video(tmp_path / "real.mp4", [marked()])
    (tmp_path / name).write_text(text)
    with pytest.raises(VideoError, match="is not a video"):
        Video(tmp_path / name)


def test_a_reference_movie_opens_nothing_else(tmp_path):
    data = write_video(tmp_path / "real.mov", [marked()] * 3).read_bytes()
    index = data[data.rindex(b"moov") - 4 :]
    alias = bytes(10) + bytes(28) + bytes(12) + b"\x08real.mov".ljust(64, b"\0") + bytes(16) + b"\0\1\0\1" + bytes(16)
    alias += struct.pack(">2h", 2, 10) + b"x:real.mov" + struct.pack(">2h", -1, 0)
    entry = struct.pack(">I4sI", 12 + len(alias), b"alis", 0) + alias
    movie = bytearray(index.replace(b"\0\0\0\x0curl \0\0\0\1", entry))
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        at = movie.index(box) - 4
        movie[at : at + 4] = struct.pack(">I", struct.unpack_from(">I", movie, at)[0] + len(alias))
    (path := tmp_path / "reference.mov").write_bytes(movie)
    with av.open(str(path), options={"enable_drefs": "1"}) as trusting:
        assert len(list(trusting.decode(video=0))) == 3
    with pytest.raises(VideoError, match="no frame"):
        Video(path)


@pytest.fixture(scope="module", params=["mp4", "mkv", "mts", "avi"])
def sample(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / f"a.{request.param}"
    return path, write_video(path, numbered(90), sound=beeps(3, 1), encoding=B_FRAMES).read_bytes()


@given(st.lists(st.tuples(st.floats(0, 1), st.binary(min_size=1, max_size=8)), max_size=30), st.floats(0.3, 2))
def test_any_damage_gives_frames_in_order_or_a_clear_error(sample, changes, kept):
    path, data = sample[0], bytearray(sample[1])
    for share, noise in changes:
        data[int(share * len(data)) : int(share * len(data)) + len(noise)] = noise
    path.write_bytes(data[: int(kept * len(data))])
    try:
        video = Video(path, threads=1)
        frames = list(video.frames())
        later = list(video.frames(2.5))
    except VideoError as error:
        assert str(path) in str(error)
        return
    assert frames[0].time_s == 0
    assert (np.diff([frame.time_s for frame in frames]) > 0).all()
    assert all(frame.time_s > 2.49 for frame in later)
    assert frames[-1].rgb().shape[1::-1] == video.size
    with Sound(path) as sound:
        assert all(np.isfinite(block).all() for frame in frames for block in sound.read(frame.stamp, 1600))
    assert np.isfinite(list(find_onsets(sound_of(video, 3)))).all()
