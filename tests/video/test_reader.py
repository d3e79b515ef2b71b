import threading
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_videos import marked, write_video

from rallysdk.errors import VideoError
from rallysdk.video.frame import Region, resample
from rallysdk.video.prefetch import prefetch
from rallysdk.video.reader import Video


def looks_like(frame, picture):
    return frame.size == picture.shape[1::-1] and np.abs(frame.rgb().astype(int) - picture).mean() < 5


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_rotation_flag_is_applied_once(tmp_path, rotation):
    stored = np.rot90(marked(), -rotation // 90)
    frames = list(Video(write_video(tmp_path / "a.mp4", [stored] * 3, rotation=rotation)).frames())
    assert [looks_like(frame, marked()) for frame in frames] == [True] * 3


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mkv", "libx264", "yuv420p10le"),
        ("a.mov", "libx264", "yuv444p"),
        ("a.mov", "mjpeg", "yuvj420p"),
        ("a.ts", "libx264", "yuv420p"),
    ],
)
def test_other_formats_give_the_same_picture(tmp_path, name, codec, pixels):
    video = Video(write_video(tmp_path / name, [marked()] * 20, codec=codec, pixels=pixels))
    assert [looks_like(frame, marked()) for frame in video.frames()] == [True] * 20
    assert video.warnings == []


def test_odd_sizes_and_non_square_pixels_come_out_as_displayed(tmp_path):
    odd = Video(write_video(tmp_path / "a.mkv", [marked(161, 97)], pixels="yuv444p"))
    assert looks_like(next(odd.frames()), marked(161, 97))
    squeezed = Video(write_video(tmp_path / "b.mp4", [marked(120, 96)], aspect=Fraction(4, 3)))
    assert looks_like(next(squeezed.frames()), marked(160, 96))


def test_time_comes_from_the_timestamps(tmp_path):
    times_s = [*np.arange(6) / 60, *(0.1 + np.arange(6) / 24)]
    video = Video(write_video(tmp_path / "a.mp4", [marked()] * 12, times_s=[5 + time_s for time_s in times_s]))
    assert [frame.time_s for frame in video.frames()] == pytest.approx(times_s, abs=1e-4)
    assert [frame.index for frame in video.frames()] == list(range(12))


def test_a_truncated_video_says_what_is_missing(tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (90, 96, 160, 3), np.uint8)
    path = write_video(tmp_path / "a.mp4", noise, options={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    video = Video(path)
    assert 30 < len(list(video.frames())) < 60
    assert "although it states 3.0 s" in video.warnings[-1]


@pytest.mark.parametrize("name", ["a %d b.mp4", "http:a.mp4", "戴資穎 'x' [1].MP4"])
def test_a_name_is_only_a_name(tmp_path, name, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write_video(tmp_path / "plain.mp4", [marked()]).rename(tmp_path / name)
    assert Video(path.relative_to(tmp_path)).size == (160, 96)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", None, "does not exist"),
        ("a.mp4", b"", "is empty"),
        ("a.mp4", b"not a video" * 99, "is not a video"),
        ("a.txt", b"some notes\n" * 999, "is not a video"),
        ("a.mp4", b"ffconcat version 1.0\nfile real.mp4\n", "is not a video"),
        ("a.m3u8", b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.mp4\n#EXT-X-ENDLIST\n", "is not a video"),
        ("a.jpg", b"not a picture" * 99, "has no frame"),
    ],
)
def test_what_is_not_a_video_is_named_as_such(tmp_path, name, content, cause):
    write_video(tmp_path / "real.mp4", [marked()])
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(VideoError, match=cause):
        Video(tmp_path / name)


def test_sound_alone_is_refused(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), "fltp", "mono")
        frame.rate = 8000
        container.mux([*stream.encode(frame), *stream.encode()])
    with pytest.raises(VideoError, match="no video track"):
        Video(tmp_path / "a.mp4")


def test_a_picture_past_the_limit_is_refused(tmp_path):
    with pytest.raises(VideoError, match="over the limit"):
        Video(write_video(tmp_path / "a.mp4", [marked(8200, 64)]))


@given(st.floats(-20, 60), st.floats(-20, 60), st.floats(0.2, 2.0))
def test_a_crop_maps_back_to_the_same_place(left, top, scale):
    rows, columns = np.mgrid[:301, :401]
    spot = (255 * np.exp(-((columns - 150.3) ** 2 + (rows - 120.6) ** 2) / 200)).astype(np.uint8)
    region, size = Region(left, top, 240, 200), (round(240 * scale), round(200 * scale))
    crop = resample(spot, region, size).astype(float)
    crop = np.maximum(crop - 135, 0)  # above the grey that lies outside the picture
    centre = [np.average(axis, weights=crop) for axis in np.mgrid[: size[1], : size[0]][::-1]]
    np.testing.assert_allclose(region.to_source(np.array(centre), size), (150.3, 120.6), atol=0.25)


def test_prefetching_keeps_the_order_stays_bounded_and_passes_errors_on():
    made = []

    def numbers():
        for number in range(1, 50):
            made.append(threading.current_thread())
            yield number
        raise VideoError("broken")

    ahead = prefetch(numbers(), 3)
    assert [next(ahead), next(ahead)] == [1, 2]
    assert len(made) <= 5
    assert threading.current_thread() not in made
    with pytest.raises(VideoError, match="broken"):
        list(ahead)


def test_an_avi_with_b_frames_keeps_its_clock(tmp_path):
    with av.open(str(tmp_path / "a.avi"), "w") as container:
        stream = container.add_stream("libx264", 30, {"x264-params": "bframes=2:b-adapt=0"}, width=160, height=96)
        for shift in range(30):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(marked(), shift, 1), "rgb24")))
        container.mux(stream.encode())
    assert [frame.time_s for frame in Video(tmp_path / "a.avi").frames()] == pytest.approx(np.arange(30) / 30, abs=1e-4)


def test_tags_in_another_encoding_do_no_harm(tmp_path):
    path = write_video(tmp_path / "a.mkv", [marked()])
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe9vf"))
    assert Video(path).size == (160, 96)
