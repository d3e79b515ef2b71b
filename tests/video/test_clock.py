"""Times, seeking and chapters. Each picture shows its own number."""

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_videos import B_FRAMES, number_of, numbered, with_edit_list, write_video

from rallysdk.video.clock import Clock, PacketInfo, without_outliers
from rallysdk.video.reader import Video

STEADY_S = [index / 30 for index in range(240)]
VARIABLE_S = [*np.arange(120) / 60, *(2 + np.arange(120) / 24)]
PAUSED_S = [time_s + 4 * (time_s >= 3) for time_s in STEADY_S]
JUMPING_S = [time_s + 3600 * (time_s >= 3) for time_s in STEADY_S]


def seen(frames):
    return [(number_of(frame), frame.time_s) for frame in frames]


def assert_clock(video, times_s):
    """From the start, and from anywhere else."""
    whole = seen(video.frames())
    assert [number for number, _ in whole] == list(range(len(times_s)))
    assert [time_s for _, time_s in whole] == pytest.approx(times_s, abs=2e-3)
    for first in (1, 79, 80, 95, 161, len(whole) - 1):
        assert seen(video.frames(whole[first][1])) == whole[first:]
    assert seen(video.frames(whole[170][1] - 0.005)) == whole[170:]
    assert seen(video.frames(whole[-1][1] + 5)) == []


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "mts"])
@pytest.mark.parametrize(
    ("stamps_s", "times_s", "warning"),
    [
        pytest.param(STEADY_S, STEADY_S, None, id="steady"),
        pytest.param([500 + time_s for time_s in VARIABLE_S], VARIABLE_S, None, id="late-and-variable"),
        pytest.param(PAUSED_S, PAUSED_S, "lacks frames from 3.0 s to 7.0 s", id="dropped-frames"),
        pytest.param(JUMPING_S, STEADY_S, "timestamps jump at 3.0 s", id="jump"),
    ],
)
def test_time_comes_from_the_timestamps(tmp_path, suffix, stamps_s, times_s, warning):
    video = Video(write_video(tmp_path / f"a.{suffix}", numbered(240), times_s=stamps_s, encoding=B_FRAMES))
    assert [frame.index for frame in video.frames()] == list(range(240))
    assert [warning in text for text in video.warnings] == [True] if warning else video.warnings == []
    assert video.fps == pytest.approx(30 if times_s is not VARIABLE_S else 45, rel=0.4)
    assert_clock(video, times_s)


def test_an_uneven_start_does_not_change_the_usual_rate(tmp_path):
    times_s = [index / 120 - 0.002 * min(index, 20) + 0.04 for index in range(240)]
    assert Video(write_video(tmp_path / "a.mp4", numbered(240), times_s=times_s)).fps == pytest.approx(120, rel=0.03)


@pytest.mark.parametrize("suffix", ["mp4", "mts"])
def test_decoding_times_that_are_bunched_say_nothing_of_the_rate(tmp_path, suffix):
    plain, path = write_video(tmp_path / "plain.mp4", numbered(240)), tmp_path / f"a.{suffix}"
    with av.open(str(plain)) as source, av.open(str(path), "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for index, packet in enumerate(packet for packet in source.demux() if packet.size):
            packet.stream, packet.dts = stream, packet.pts - index % 16 * (packet.duration - 6)
            copy.mux(packet)
    video = Video(path)
    assert video.fps == pytest.approx(30, rel=0.07)
    assert_clock(video, STEADY_S)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize(
    "times_s",
    [
        pytest.param([index / 30 - index % 4 * (1 / 30 - 1e-3) for index in range(600)], id="in bursts"),
        pytest.param([max(index / 1000, (index - 100) / 30) for index in range(600)], id="in a rush at the start"),
    ],
)
def test_frames_that_were_stamped_as_they_arrived_keep_their_usual_rate(tmp_path, suffix, times_s):
    assert Video(write_video(tmp_path / f"a.{suffix}", numbered(600), times_s=times_s)).fps == pytest.approx(
        30, rel=0.2
    )


@pytest.mark.parametrize("spans_s", [[(1.5, 7.5)], [(0.5, 3.5), (6.5, 9.5)], [(6.5, 9.5), (0.5, 3.5)]], ids=str)
def test_an_edit_list_decides_what_is_shown_and_for_how_long(tmp_path, spans_s):
    edited = with_edit_list(write_video(tmp_path / "a.mp4", numbered(300), encoding=B_FRAMES), *spans_s)
    video = Video(edited, write_video(tmp_path / "b.mp4", numbered(30, 300)))
    numbers, times_s = zip(*(whole := seen(video.frames())), strict=True)
    assert list(numbers) == [n for start, end in [*spans_s, (10, 11)] for n in range(int(30 * start), int(30 * end))]
    assert times_s == pytest.approx(STEADY_S[:210], abs=2e-3)
    assert (video.fps, video.warnings) == (pytest.approx(30), [])
    assert seen(video.frames(times_s[100])) == whole[100:]


def test_an_avi_with_b_frames_keeps_its_clock(tmp_path):
    assert_clock(Video(write_video(tmp_path / "a.avi", numbered(240), encoding=B_FRAMES)), STEADY_S)


def test_recordings_joined_byte_for_byte_run_on(tmp_path):
    parts = [write_video(tmp_path / f"{first}.ts", numbered(80, first), encoding=B_FRAMES) for first in (0, 80, 160)]
    (tmp_path / "a.mts").write_bytes(parts[0].read_bytes() + parts[1].read_bytes())
    assert_clock(Video(tmp_path / "a.mts", parts[2]), STEADY_S)


def test_a_still_screen_with_its_sound_running_is_time_that_passed(tmp_path):
    times_s = [time_s + 15 * (time_s >= 3) for time_s in STEADY_S]
    hiss = np.random.default_rng(0).uniform(-0.3, 0.3, 23 * 44_100)
    as_recorded = {"max_interleave_delta": "0"}
    path = write_video(tmp_path / "a.mkv", numbered(240), times_s=times_s, sound=hiss, options=as_recorded)
    assert_clock(Video(path), times_s)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "mts"])
def test_chapters_share_one_clock_and_one_count(tmp_path, suffix):
    paths = [
        write_video(tmp_path / f"{n}.{suffix}", numbered(120, 120 * n), times_s=[7 * n + t for t in STEADY_S])
        for n in range(2)
    ]
    video = Video(*paths)
    with av.open(str(paths[1])) as container:
        assert video.chapters[1] == (paths[1], pytest.approx(4, abs=2e-3), next(container.decode(video=0)).time)
    assert video.duration_s == pytest.approx(8, abs=0.05)
    assert [frame.index for frame in video.frames()] == list(range(240))
    assert video.warnings == []
    assert_clock(video, STEADY_S)


def test_a_seek_decodes_only_what_is_near(tmp_path, monkeypatch):
    video, ticks = Video(write_video(tmp_path / "a.mp4", numbered(900), encoding=B_FRAMES)), []
    monkeypatch.setattr(Clock, "tick", lambda *given, tick=Clock.tick: ticks.append(1) or tick(*given))
    excerpts = [(span, number_of(frame)) for span, frame, _ in video.excerpts([(10, 10.1), (10.2, 10.25), (29.9, 99)])]
    assert excerpts == [(0, 300), (0, 301), (0, 302), (1, 306), (1, 307), (2, 897), (2, 898), (2, 899)]
    assert len(ticks) < 60
    assert next(video.frames(10, first_index=300)).index == 300


def test_one_wild_timestamp_moves_no_other():
    stamps_s = [5.0 if index == 20 else 0.1 if index == 40 else index / 30 for index in range(60)]
    assert [stamp_s for _, stamp_s in without_outliers(enumerate(stamps_s))] == pytest.approx(STEADY_S[:60])


@given(st.lists(st.none() | st.floats(-1e6, 1e6), min_size=2))
def test_whatever_the_timestamps_the_clock_runs_on(stamps_s):
    clock, times_s = Clock(stamps_s[0] or 0, 1 / 30), []
    for _, stamp_s in without_outliers(enumerate(stamps_s)):
        if stamp_s is not None:
            clock.splices.see(PacketInfo(stamp_s, 0, 0))
        clock.tick(stamp_s)
        times_s.append(clock.time_s)
    assert len(times_s) == len(stamps_s)
    assert times_s[0] == 0
    assert (np.diff(times_s) > 0).all()
