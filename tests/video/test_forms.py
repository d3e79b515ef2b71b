"""The same rally, in each form that a coach's video may have, gives the same shots."""

from fractions import Fraction
from itertools import compress, islice

import cv2
import numpy as np
import pytest
from made_up_videos import B_FRAMES, HLG, PQ, beeps, write_video

from rallysdk.simulate.film import Film
from rallysdk.sports import SPORTS

FROM_S, FRAMES = 1.2, 135
"""The film from just before the toss to just after the last bounce."""
TIMES_S = [index / 30 for index in range(FRAMES)]


def filmed(fps=30):
    pictures = Film.invent(SPORTS["tennis"], ((3, "near", "in"),), seed=3).pictures(fps)
    return islice(pictures, round(FROM_S * fps), round(FROM_S * fps) + FRAMES * fps // 30)


@pytest.fixture(scope="module")
def plain(analyzer, tmp_path_factory):
    return analyzer.analyze(write_video(tmp_path_factory.mktemp("plain") / "a.mp4", filmed())).shots


def form(suffix="mp4", change=lambda picture: picture, **options):
    return lambda folder: write_video(folder / f"a.{suffix}", map(change, filmed()), **options)


def scaled(*size):
    return lambda picture: cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def barred(down, across):
    return lambda picture: cv2.copyMakeBorder(picture, down, down, across, across, cv2.BORDER_CONSTANT)


def interlaced(folder):
    def woven():
        fields = filmed(60)
        for bottom, top in zip(fields, fields, strict=True):
            picture = top.copy()
            picture[1::2] = bottom[1::2]
            yield picture

    return write_video(folder / "a.mts", woven(), pixels="yuv422p", encoding={"x264-params": "bff=1"})


def variable_rate(folder):
    """60 frames a second, then 24."""
    kept = [index < 100 or index % 5 in (0, 2) for index in range(2 * FRAMES)]
    return write_video(folder / "a.mp4", compress(filmed(60), kept), times_s=[*np.flatnonzero(kept) / 60])


def size_change(folder):
    first = write_video(folder / "1.ts", islice(filmed(), 65))
    second = write_video(folder / "2.ts", map(scaled(1600, 900), islice(filmed(), 65, None)), times_s=TIMES_S[65:])
    (folder / "a.ts").write_bytes(first.read_bytes() + second.read_bytes())
    return folder / "a.ts"


def chapters(folder):
    return [
        write_video(folder / "GH011552.MP4", islice(filmed(), 65)),
        write_video(folder / "GH021552.MP4", islice(filmed(), 65, None)),
    ]


def clockwise(picture):
    return cv2.rotate(picture, cv2.ROTATE_90_CLOCKWISE)


# Traits that do not depend on each other share a video, since each one takes seconds to analyse.
FORMS = {
    "mov-hevc-hlg-with-extra-tracks": form("mov", codec="libx265", hdr=HLG, sound=beeps(4.5, 1), extra_tracks=True),
    "mkv-av1-late-and-jumping": form("mkv", codec="libsvtav1", times_s=[100 + t + 600 * (t > 2.2) for t in TIMES_S]),
    "webm-vp9-360p": form("webm", scaled(640, 360), codec="libvpx-vp9"),
    "avi-with-black-bars": form("avi", barred(120, 200), encoding=B_FRAMES),
    "1080p-turned-90": form(change=lambda picture: scaled(1080, 1920)(clockwise(picture)), rotation=90),
    "pq-turned-180": form(change=lambda picture: cv2.rotate(picture, cv2.ROTATE_180), rotation=180, hdr=PQ),
    "mirrored-and-turned-270": form(change=cv2.transpose, rotation=270, mirrored=True),
    "on-its-side-without-a-flag": form(change=clockwise),
    "portrait": form(change=barred(778, 0)),
    "odd-size": form("mkv", scaled(1111, 625), pixels="yuv444p"),
    "non-square-pixels": form("mts", scaled(1440, 1080), aspect=Fraction(4, 3)),
    "squeezed-without-a-flag": form(change=scaled(1440, 1080)),
    "interlaced": interlaced,
    "variable-rate": variable_rate,
    "size-change": size_change,
    "chapters": chapters,
}


def test_the_plain_form_shows_the_rally(plain):
    assert plain["side", "call"].rows() == [("near", "in"), ("far", "in"), ("near", "in")]
    assert plain["launch_speed_kmh"].null_count() == 0


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_shots_calls_and_speeds(plain, analyzer, tmp_path, name):
    shots = analyzer.analyze(FORMS[name](tmp_path)).shots
    assert shots["rally", "side", "call"].rows() == plain["rally", "side", "call"].rows()
    np.testing.assert_allclose(shots["hit_time_s"], plain["hit_time_s"], atol=0.04)
    np.testing.assert_allclose(shots["landing_x_m", "landing_y_m"], plain["landing_x_m", "landing_y_m"], atol=0.3)
    speeds = "planar_speed_kmh", "launch_speed_kmh"
    np.testing.assert_allclose(shots[speeds], plain[speeds], rtol=0.03)
