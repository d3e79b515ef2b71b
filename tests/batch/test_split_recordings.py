"""DJI and AVCHD files are one recording only if they show it."""

import datetime
import struct

import av
import pytest
from made_up_videos import B_FRAMES, number_of, numbered, write_video

from rallysdk.batch.discovery import find_recordings
from rallysdk.video import split_recordings
from rallysdk.video.reader import Video

NOON = datetime.datetime(2026, 5, 31, 12)
LENGTH_S = 10


def counts(folder):
    return [len(recording.files) for recording in find_recordings(folder)[0]]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("plain") / "a.mp4", numbered(30 * LENGTH_S), encoding=B_FRAMES)


def dji(plain, path, created_s):
    with av.open(str(plain)) as source, av.open(str(path), "w", "mp4") as copy:
        if created_s is not None:
            copy.metadata["creation_time"] = f"{NOON + datetime.timedelta(seconds=created_s):%Y-%m-%dT%H:%M:%SZ}"
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = stream
            copy.mux(packet)


@pytest.mark.parametrize(
    ("created_s", "expected"),
    [
        pytest.param({"0001": 0, "0002": 10, "0003": 20, "0004": 90, "0005": 100}, [3, 2], id="two split recordings"),
        pytest.param({"0001": 0, "0002": 12}, [1, 1], id="stopped and started at once"),
        pytest.param({"0001": 0, "0002": 0}, [1, 1], id="a clock that stands still"),
        pytest.param({"0001": None, "0002": None}, [1, 1], id="no clock"),
        pytest.param({"0001": 0, "0003": 20}, [1, 1], id="the middle is missing"),
        pytest.param({"0001": 0, "0057": 10}, [1, 1], id="another camera"),
        pytest.param({"0001_001": 0, "0001_002": 12, "0002_001": 22}, [2, 1], id="numbered parts"),
        pytest.param({"0001_001": 0, "0001_002": 9000}, [1, 1], id="numbered by an importer"),
        pytest.param(
            {f"202605311200{at_s:02}_000{1 + at_s // 10}_D": at_s for at_s in (0, 4, 10, 14)}, [2, 2], id="two courts"
        ),
    ],
)
def test_dji_files_join_if_each_starts_as_the_last_ends(tmp_path, plain, created_s, expected):
    for name, at_s in created_s.items():
        dji(plain, tmp_path / f"DJI_{name}.MP4", at_s)
    assert counts(tmp_path) == expected


@pytest.mark.parametrize(("created_s", "expected"), [(12, [2]), (15, [1, 1])])
def test_a_full_dji_file_needs_only_a_rough_match(tmp_path, plain, monkeypatch, created_s, expected):
    dji(plain, first := tmp_path / "DJI_0001.MP4", 0)
    dji(plain, tmp_path / "DJI_0002.MP4", created_s)
    monkeypatch.setattr(split_recordings, "DJI_LIMITS_BYTES", [first.stat().st_size / 0.95])
    assert counts(tmp_path) == expected


def avchd(path, stamp_s, clock_s=None):
    """Four seconds. With `clock_s` its keyframes state the time of day, as a camcorder's do."""
    times_s = [stamp_s + index / 30 for index in range(120)]
    plain = write_video(path.with_name(".plain.ts"), numbered(120), times_s=times_s, encoding=B_FRAMES)
    with av.open(str(plain)) as source, av.open(str(path), "w", "mpegts", {"mpegts_m2ts_mode": "1"}) as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in (packet for packet in source.demux() if packet.size):
            data = bytes(packet)
            if packet.is_keyframe and clock_s is not None:
                entries = (
                    f"{NOON + datetime.timedelta(seconds=clock_s):04 13 01020304 18 02%Y%m 19 %d%H%M%S 70 ffffffff}"
                )
                note = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM" + bytes.fromhex(entries)
                data = data[:6] + b"\0\0\1\6\5" + bytes([len(note)]) + note + b"\x80" + data[6:]
            stored = av.Packet(data)
            stored.pts, stored.dts, stored.time_base, stored.stream = packet.pts, packet.dts, packet.time_base, stream
            copy.mux(stored)


@pytest.mark.parametrize(
    ("starts_s", "expected"),
    [
        pytest.param([(1,), (5,), (9,), (1,), (5,)], [3, 2], id="two split recordings"),
        pytest.param([(1,), (1,)], [1, 1], id="two recordings"),
        pytest.param([(1,), (9,)], [1, 1], id="a gap"),
        pytest.param([(20_000, 0), (20_004, 4)], [2], id="the time of day runs on"),
        pytest.param([(1, 0), (5, 600)], [1, 1], id="timestamps that run on over a pause"),
    ],
)
def test_avchd_files_join_if_their_clocks_run_on(tmp_path, starts_s, expected):
    for number, start_s in enumerate(starts_s):
        avchd(tmp_path / f"{number:05}.MTS", *start_s)
    assert counts(tmp_path) == expected


def test_a_stream_that_was_cut_between_any_two_packets_is_one_recording(tmp_path):
    data = write_video(tmp_path / ".whole.m2ts", numbered(240), encoding=B_FRAMES).read_bytes()
    middle = len(data) * 5 // 9 // 192 * 192
    (tmp_path / "00000.MTS").write_bytes(data[:middle])
    (tmp_path / "00001.MTS").write_bytes(data[middle:])
    [recording] = find_recordings(tmp_path)[0]
    numbers, times_s = zip(*((number_of(one), one.time_s) for one in Video(*recording.files).frames()), strict=True)
    assert 220 <= len(numbers) < 240 and numbers[-1] == 239
    assert times_s == pytest.approx([number / 30 for number in numbers], abs=2e-3)


@pytest.mark.parametrize("name", ["DJI_000{}.MP4", "0000{}.MTS"])
@pytest.mark.parametrize(
    "data", [b"", bytes(999), struct.pack(">I4sQ", 1, b"mdat", 2**64 - 1), b"\0\0\0dmvhd" + bytes(99)]
)
def test_files_that_cannot_be_understood_stay_apart(tmp_path, name, data):
    for number in (1, 2):
        (tmp_path / name.format(number)).write_bytes(data)
    assert counts(tmp_path) == [1, 1]
