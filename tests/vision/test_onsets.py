"""Onsets are found on the video's clock, and stored with the observations."""

import numpy as np
import pytest
from made_up_videos import B_FRAMES, SOUND_HZ, numbered, write_video
from polars.testing import assert_frame_equal

import rallysdk
from rallysdk.timeline.observations import Observations
from rallysdk.video.reader import Video
from rallysdk.video.sound import RATE_HZ
from rallysdk.vision import observer
from rallysdk.vision.onsets import find_onsets, sound_of

KNOCKS_S = (0.5, 0.99, 2.0, 3.3, 4.75)
STEADY_S = np.arange(150) / 30


def knocks(rate_hz=SOUND_HZ):
    """Five seconds of hiss, with a loud burst that dies away at each of `KNOCKS_S`."""
    since_s = np.arange(5 * rate_hz)[:, None] / rate_hz - KNOCKS_S
    loudness = 0.002 + 0.2 * ((since_s >= 0) * np.exp(-np.abs(since_s) / 0.02)).sum(1)
    return loudness * np.random.default_rng(0).normal(size=len(loudness))


def strong(onsets):
    """AAC begins with a little silence, so a file's start may be an onset too."""
    return [time_s for time_s, strength_db in onsets if strength_db > 15 and 0.1 < time_s % 2.5 < 2.4]


def whole(folder, suffix="mp4", times_s=STEADY_S, **options):
    return [write_video(folder / f"a.{suffix}", numbered(150), times_s=[*times_s], sound=knocks(), **options)]


def halves(folder, suffix):
    sounds = enumerate(np.split(knocks(), 2))
    return [write_video(folder / f"{n}.{suffix}", numbered(75), sound=sound, encoding=B_FRAMES) for n, sound in sounds]


def spliced(folder):
    (folder / "a.mts").write_bytes(b"".join(path.read_bytes() for path in halves(folder, "mts")))
    return [folder / "a.mts"]


def observations(folder):
    return Observations(next(folder.glob("observations/*")))


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda folder: whole(folder, encoding=B_FRAMES), id="mp4"),
        pytest.param(lambda folder: whole(folder, "mkv", 50 + STEADY_S), id="late-mkv"),
        pytest.param(lambda folder: halves(folder, "mp4"), id="chapters"),
        pytest.param(spliced, id="spliced"),
    ],
)
def test_onsets_are_on_the_videos_clock(tmp_path, make):
    assert strong(find_onsets(sound_of(Video(*make(tmp_path)), 5))) == pytest.approx(KNOCKS_S, abs=0.021)


def test_a_chapter_without_sound_is_silence(tmp_path):
    video = Video(write_video(tmp_path / "silent.mp4", numbered(75)), halves(tmp_path, "mp4")[1])
    assert strong(find_onsets(sound_of(video, 5))) == pytest.approx(KNOCKS_S[3:], abs=0.021)


@pytest.mark.parametrize("blocks", [5, 50, 500])
def test_the_size_of_the_blocks_changes_nothing(blocks):
    samples = knocks(RATE_HZ)
    np.testing.assert_allclose(list(find_onsets(np.split(samples, blocks))), list(find_onsets([samples])))


def test_silence_and_a_steady_tone_have_no_onsets():
    assert not list(find_onsets([np.zeros(RATE_HZ)]))
    assert not list(find_onsets([np.sin(2 * np.pi * 1000 * np.arange(RATE_HZ) / RATE_HZ)]))


def test_resumed_trimmed_and_older_observations_get_the_same_onsets(tmp_path, analyzer, monkeypatch):
    monkeypatch.setattr(observer, "CHUNK_FRAMES", 40)
    video, out = whole(tmp_path), tmp_path / "match"

    def interrupt(seconds, _total):
        if seconds > 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        analyzer.analyze(video, out=out, progress=interrupt)
    analyzer.analyze(video, out=out)
    onsets = observations(out).onsets()
    assert strong(onsets.rows()) == pytest.approx(KNOCKS_S, abs=0.021)

    analyzer.analyze(video, out=tmp_path / "part", start_s=1.5, end_s=3)
    part = observations(tmp_path / "part").onsets()
    assert strong(part.rows()) == pytest.approx(KNOCKS_S[:4], abs=0.021)
    assert_frame_equal(part, onsets.head(len(part)))

    next(out.rglob("seen_onsets.parquet")).unlink()
    assert observations(out).onsets().is_empty()
    analyzer.analyze(video, out=out, event="Final")
    assert_frame_equal(observations(out).onsets(), onsets)


def test_slow_motion_is_on_the_clock_of_the_play(tmp_path):
    rallysdk.analyze(whole(tmp_path), out=tmp_path / "match", settings=rallysdk.Settings(device="cpu", capture_fps=60))
    onsets = observations(tmp_path / "match").onsets()
    assert strong(onsets.to_numpy() * (2, 1)) == pytest.approx(KNOCKS_S, abs=0.021)


def test_a_silent_video_has_none(stored_match):
    assert observations(stored_match).has_onsets
    assert observations(stored_match).onsets().is_empty()
