import threading
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_videos import HLG, PQ, beeps, marked, write_video

from rallysdk.errors import VideoError
from rallysdk.video.conversion import as_frame
from rallysdk.video.frame import Display, Frame, Region, resample
from rallysdk.video.prefetch import prefetch
from rallysdk.video.reader import Video


def looks_like(frame, picture):
    return frame.size == picture.shape[1::-1] and np.abs(frame.rgb().astype(int) - picture).mean() < 5


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_rotation_flag_is_applied_once(tmp_path, rotation, mirrored):
    stored = np.rot90(marked()[:, ::-1] if mirrored else marked(), -rotation // 90)
    frames = list(Video(write_video(tmp_path / "a.mp4", [stored] * 3, rotation=rotation, mirrored=mirrored)).frames())
    assert [looks_like(frame, marked()) for frame in frames] == [True] * 3
    upright, region = Frame.from_rgb(0, 0, marked()), Region(-7, 11.5, 90, 40)
    assert np.abs(frames[0].crop(region, (45, 30)).astype(int) - upright.crop(region, (45, 30))).mean() < 4
    assert frames[0].luma[:24, :40].min() > frames[0].luma[26:, 42:].max()
    assert frames[0].chroma[1][:11, :19].min() > frames[0].chroma[1][14:, 22:].max()


@pytest.mark.parametrize(("rotation", "mirrored"), [(0, False), (90, False), (180, True), (-90, True)])
def test_a_turn_comes_on_top_of_the_flag(tmp_path, rotation, mirrored):
    video = Video(write_video(tmp_path / "a.mp4", [marked()], rotation=rotation, mirrored=mirrored))
    for turns in range(4):
        expected = np.rot90(next(video.frames()).rgb(), -turns)
        assert video.turned(turns).size == expected.shape[1::-1]
        assert looks_like(next(video.turned(turns).frames()), expected)


@pytest.mark.parametrize("transfer", [HLG, PQ])
def test_hdr_is_tone_mapped_to_ordinary_colours(tmp_path, transfer):
    picture = np.array([[(40, 90, 160), (170, 80, 50), (60, 130, 70), (128, 128, 128), (255, 255, 255)]], np.uint8)
    path = write_video(tmp_path / "a.mp4", [picture.repeat(64, 0).repeat(32, 1)] * 5, codec="libx265", hdr=transfer)
    frame = next(Video(path).frames())
    colours = frame.rgb()[32, 16::32]
    np.testing.assert_allclose(colours[:4], picture[0, :4], atol=6)
    assert (colours[4] > 235).all()
    np.testing.assert_allclose(frame.luma[32, 112], 16 + 219 * 128 / 255, atol=3)


def test_an_interlaced_picture_shows_the_moment_of_its_first_field(tmp_path):
    def field(left):
        picture = np.zeros((96, 160, 3), np.uint8)
        picture[20:70, left : left + 8] = 255
        return picture

    woven = [np.where(np.arange(96)[:, None, None] % 2, field(left), field(left + 12)) for left in range(0, 120, 24)]
    frames = list(Video(write_video(tmp_path / "a.mts", woven, encoding={"x264-params": "bff=1"})).frames())
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(5) / 30, abs=1e-4)
    assert [looks_like(frame, field(24 * frame.index)) for frame in frames] == [True] * 5


def test_a_size_change_midway_keeps_the_first_size(tmp_path):
    parts = [write_video(tmp_path / "part.ts", [marked(*size)] * 9).read_bytes() for size in ((160, 96), (320, 192))]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    frames = list(Video(tmp_path / "a.ts").frames())
    assert [looks_like(frame, marked()) and frame.luma.shape == (96, 160) for frame in frames] == [True] * 18


def test_other_tracks_are_passed_over(tmp_path):
    video = Video(write_video(tmp_path / "a.mov", [marked()] * 90, sound=beeps(5, 1), extra_tracks=True))
    with av.open(str(video.path)) as container:
        assert {stream.type for stream in container.streams} == {"video", "audio", "data"}
    assert [looks_like(frame, marked()) for frame in video.frames()] == [True] * 90
    assert video.warnings == []


def test_asking_for_a_gpu_gives_the_same_frames_with_or_without_one(tmp_path):
    path = write_video(tmp_path / "a.mp4", [marked()] * 3)
    assert [looks_like(frame, marked()) for frame in Video(path, hardware=True).frames()] == [True] * 3
    video = Video(write_video(tmp_path / "a.mkv", [marked()], codec="ffv1"), hardware=True)
    assert (len(list(video.frames())), video.used_hardware) == (1, False)


@pytest.mark.parametrize("layout", ["nv12", "p010le", "yuv422p12le", "yuyv422", "bgra"])
def test_a_gpus_layouts_and_rare_ones_give_the_same_picture(layout):
    picture = av.VideoFrame.from_ndarray(marked(), "rgb24").reformat(format=layout)
    assert looks_like(as_frame(picture, 0, 0, Display((160, 96)), None), marked())


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mkv", "libx264", "yuv420p10le"),
        ("a.mov", "libx264", "yuv444p"),
        ("a.mov", "mjpeg", "yuvj420p"),
        ("a.ts", "libx264", "yuv420p"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.mp4", "libsvtav1", "yuv420p10le"),
        ("a.avi", "mpeg4", "yuv420p"),
        ("a.mov", "prores", "yuv422p10le"),
        ("a.mov", "qtrle", "rgb24"),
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
        ("a.jpg", b"not a picture" * 99, "has no frame"),
    ],
)
def test_what_is_not_a_video_is_named_as_such(tmp_path, name, content, cause):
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


def test_tags_in_another_encoding_do_no_harm(tmp_path):
    path = write_video(tmp_path / "a.mkv", [marked()])
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe9vf"))
    assert Video(path).size == (160, 96)
