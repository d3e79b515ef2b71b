"""Clips, reels and the playable copy, cut from numbered pictures with beeps."""

import os
import shutil
from dataclasses import replace

import av
import numpy as np
import pytest
from made_up_matches import with_rallies
from made_up_videos import B_FRAMES, HLG, beeps, beeps_in, marked, number_of, numbered, write_video
from playwright.sync_api import sync_playwright

from rallysdk.errors import OutputError, QueryError, VideoError
from rallysdk.output import Output
from rallysdk.video.reader import Video
from rallysdk.video_export.clips import write_clips, write_overlay, write_playable
from rallysdk.video_export.selection import Selection

RALLIES_S = ((2.5, 3.0), (9.5, 10.0))
"""Padded, they run from 1 s to 4.5 s and from 8 s to 11.5 s."""
SHOWN = [*range(30, 135), *range(240, 345)]
BEEPS_S = (2, 4, 6, 9, 11)
STEADY_S = np.arange(360) / 30
VARIABLE_S = [n / 60 for n in range(180)] + [3 + n / 24 for n in range(216)]


def whole(folder, suffix="mp4", times_s=STEADY_S, **options):
    sound, times_s = beeps(12, *BEEPS_S), [*times_s]
    return [write_video(folder / f"a.{suffix}", numbered(len(times_s)), times_s=times_s, sound=sound, **options)]


def halves(folder, suffix):
    """Each starts its timestamps anew."""
    sounds = np.split(beeps(12, *BEEPS_S), [int(8.5 * 44_100)])
    parts = zip((numbered(255), numbered(105, 255)), sounds, strict=True)
    return [write_video(folder / f"{n}.{suffix}", part, sound=sound) for n, (part, sound) in enumerate(parts)]


def joined(folder):
    (folder / "a.mts").write_bytes(b"".join(path.read_bytes() for path in halves(folder, "mts")))
    return [folder / "a.mts"]


def numbers(path):
    return [number_of(frame) for frame in Video(path).frames()]


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda folder: whole(folder, encoding=B_FRAMES), id="mp4"),
        pytest.param(lambda folder: whole(folder, "mkv", 50 + STEADY_S), id="late-mkv"),
        pytest.param(lambda folder: whole(folder, "mts"), id="mts"),
        pytest.param(lambda folder: whole(folder, "mov", extra_tracks=True), id="extra-tracks"),
        pytest.param(lambda folder: halves(folder, "mp4"), id="chapters"),
        pytest.param(joined, id="spliced"),
    ],
)
def test_a_reel_has_the_rallies_frames_with_their_sound(tmp_path, make):
    (reel,) = write_clips(with_rallies(make(tmp_path), *RALLIES_S), tmp_path / "reel.mp4")
    assert numbers(reel) == SHOWN
    assert beeps_in(reel) == pytest.approx([1, 3, 4.5, 6.5], abs=0.02)


def test_each_rally_gets_a_whole_file_even_where_they_overlap(tmp_path):
    clips = write_clips(with_rallies(whole(tmp_path), (0.5, 3), (5, 6), (9.5, 11.9)), tmp_path / "out")
    assert [path.name for path in clips] == ["rally-001.mp4", "rally-002.mp4", "rally-003.mp4"]
    assert [numbers(path) for path in clips] == [[*range(135)], [*range(105, 225)], [*range(240, 360)]]
    assert [beeps_in(path) for path in clips] == [pytest.approx(s, abs=0.02) for s in ([2, 4], [0.5, 2.5], [1, 3])]


def test_a_gap_holds_the_picture_and_keeps_the_sound_in_step(tmp_path):
    paths = whole(tmp_path, times_s=[time_s for time_s in STEADY_S if not 1.5 < time_s < 5])
    for last_s, length_s, beeps_s in ((3, 4.5, [2, 4]), (5, 6.5, [2, 4, 6])):
        (clip,) = write_clips(with_rallies(paths, (0, last_s)), tmp_path / "out")
        assert Video(clip).duration_s == pytest.approx(length_s, abs=0.05)
        assert beeps_in(clip) == pytest.approx(beeps_s, abs=0.02)


def test_the_first_sound_that_decodes_is_taken(tmp_path):
    (source,) = whole(tmp_path, "mov")
    with av.open(str(source)) as old, av.open(str(tmp_path / "b.mov"), "w") as new:
        broken, *copies = (new.add_stream_from_template(old.streams[index]) for index in (1, 0, 1))
        for packet in filter(lambda packet: packet.size, old.demux()):
            if packet.stream.type == "audio":
                junk = av.Packet(b"\x7f" * 40)
                junk.pts, junk.dts, junk.time_base, junk.stream = packet.pts, packet.dts, packet.time_base, broken
                new.mux(junk)
            packet.stream = copies[packet.stream.index]
            new.mux(packet)
    (clip,) = write_clips(with_rallies([tmp_path / "b.mov"], RALLIES_S[0]), tmp_path / "out")
    assert beeps_in(clip) == pytest.approx([1, 3], abs=0.02)


def test_a_clip_is_upright_and_in_the_colours_that_it_states(tmp_path):
    source = write_video(tmp_path / "a.mov", [np.rot90(marked(), -1)] * 9, rotation=90, codec="libx265", hdr=HLG)
    (clip,) = write_clips(with_rallies([source], (0, 0.1)), tmp_path / "out")
    with av.open(str(clip)) as container:
        assert [stream.codec_context.name for stream in container.streams] == ["h264"]
        picture = next(container.decode(video=0))
    assert (picture.format.name, picture.rotation) == ("yuv420p", 0)
    assert {picture.colorspace, picture.color_primaries, picture.color_trc, picture.color_range} == {1}
    assert np.abs(picture.to_ndarray(format="rgb24").astype(int) - marked()).mean() < 5


@pytest.mark.parametrize(
    ("size", "expected"), [((3840, 2160), (1920, 1080)), ((1440, 2560), (1080, 1920)), ((161, 97), (160, 96))]
)
def test_footage_is_at_most_1080p_with_even_sides(tmp_path, size, expected):
    source = write_video(tmp_path / "a.mkv", [marked(*size)], pixels="yuv444p")
    write_playable(with_rallies([source], (0, 0)), Output(tmp_path / "copy.mp4", "a copy"))
    assert Video(tmp_path / "copy.mp4").size == expected


@pytest.mark.skipif(not (shutil.which("chromium") or os.environ.get("CI")), reason="Chromium is not on PATH")
def test_a_browser_shows_the_playable_copy_frame_for_frame(tmp_path):
    timeline = with_rallies(whole(tmp_path, "mkv", VARIABLE_S, codec="libx265"), *RALLIES_S)
    pieces = write_playable(timeline, Output(copy := tmp_path / "copy.mp4", "a copy")).pieces
    assert copy.read_bytes().index(b"moov") < copy.read_bytes().index(b"mdat")

    def in_copy_s(number):
        piece = pieces[number >= 300]
        return round(VARIABLE_S[number], 3) - piece.start_s + piece.stamp_s

    frames = list(Video(copy).frames())
    assert [number_of(frame) for frame in frames] == [*range(60, 216), *range(300, 384)]
    assert [frame.time_s for frame in frames] == pytest.approx([in_copy_s(number_of(f)) for f in frames], abs=2e-5)
    (tmp_path / "page.html").write_text('<video src="copy.mp4" muted></video>')
    shown_s = """(time_s) => new Promise((done) => {
        const video = document.querySelector("video");
        video.requestVideoFrameCallback((_, frame) => done(frame.mediaTime));
        video.currentTime = time_s;
    })"""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((tmp_path / "page.html").as_uri())
        page.wait_for_function("document.querySelector('video').readyState >= 2")
        page.wait_for_timeout(200)
        for number in (383, 100, 300, 215, 181):
            assert page.evaluate(shown_s, in_copy_s(number) + 0.004) == pytest.approx(in_copy_s(number), abs=1e-4)


def test_without_rallies_there_is_nothing_to_cut(tmp_path):
    timeline = with_rallies(whole(tmp_path), *RALLIES_S)
    with pytest.raises(QueryError, match="Nothing fits"):
        write_clips(timeline, tmp_path / "out", Selection(length=99))
    timeline = replace(timeline, rallies=timeline.rallies.head(0))
    with pytest.raises(QueryError, match="No play"):
        write_clips(timeline, tmp_path / "out")
    assert write_playable(timeline, Output(tmp_path / "copy.mp4", "a copy")) is None
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]


@pytest.mark.parametrize("write", [write_clips, write_overlay])
def test_not_even_force_replaces_the_video(tmp_path, write):
    timeline = with_rallies([write_video(tmp_path / "a.mp4", numbered(9))], (0, 0.1))
    (tmp_path / "link.mp4").hardlink_to(tmp_path / "a.mp4")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name, cause in {"a.mp4": "video itself", "link.mp4": "video itself", "new.mkv": "must end in .mp4"}.items():
        with pytest.raises(OutputError, match=cause):
            write(timeline, tmp_path / name, force=True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_one_file_in_the_way_stops_all_the_clips(tmp_path):
    timeline = with_rallies(whole(tmp_path), *RALLIES_S)
    write_video(tmp_path / "rally-002.mp4", numbered(3))
    with pytest.raises(OutputError, match=r"rally-002\.mp4 exists"):
        write_clips(timeline, tmp_path)
    assert not (tmp_path / "rally-001.mp4").exists()


def test_a_stopped_run_leaves_no_half_file(tmp_path):
    def stop(done_s, total_s):
        assert total_s == 7
        if done_s > 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_clips(with_rallies(whole(tmp_path), *RALLIES_S), tmp_path / "reel.mp4", progress=stop)
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]


def test_a_moved_video_is_asked_for_and_another_is_refused(tmp_path):
    timeline = with_rallies([source := write_video(tmp_path / "a.mp4", numbered(9))], (0, 0.1))
    moved = source.rename(tmp_path / "戴資穎 'moved' %d.mp4")
    with pytest.raises(VideoError, match=r"no longer at .*--video"):
        write_clips(timeline, tmp_path / "out")
    write_video(source, numbered(9, 1))
    with pytest.raises(VideoError, match="not the video that this match was made from"):
        write_clips(timeline, tmp_path / "out")
    (reel,) = write_clips(timeline, tmp_path / "a 'reel' 戴 %d.MP4", video=[moved])
    assert numbers(reel) == [*range(9)]
