from dataclasses import replace

import cv2
import numpy as np
import pytest
from made_up_videos import as_frame

from rallysdk.video.frame import Display
from rallysdk.vision.sampling import groups

SCENE = cv2.resize(np.random.default_rng(0).integers(90, 200, (18, 32, 3), np.uint8), (640, 360))
ROWS = np.linspace(0, 1, 360)[:, None, None]
LANDSCAPE = Display((640, 360))


def sampled(pictures, fps=30, **fields):
    """The frames as they were decoded, as they are processed, and whether there was a cut."""
    frames = [replace(as_frame(np.uint8(rgb), index, index / fps), **fields) for index, rgb in enumerate(pictures)]
    found = list(groups(frames))
    return frames, [frame for group in found for frame in group.frames], any(group.after_cut for group in found)


def with_runner(index):
    return cv2.circle(SCENE.copy(), (20 + 9 * index, 100), 8, (0, 0, 0), cv2.FILLED)


@pytest.mark.parametrize(
    ("fps", "lamp_hz", "readout_s", "depths", "display"),
    [
        pytest.param(30, 100, 0.025, (0.25, 0.2, 0.15), LANDSCAPE, id="coloured bands"),
        pytest.param(25, 120, 0.01, 0.04, LANDSCAPE, id="faint"),
        pytest.param(24, 100, 0, 0.2, LANDSCAPE, id="the whole picture"),
        pytest.param(30, 100, 0.02, 0.2, Display((360, 640), transposed=True), id="a phone held upright"),
    ],
)
def test_flicker_is_evened_out_from_the_first_frame_and_is_no_cut(fps, lamp_hz, readout_s, depths, display):
    waves = (np.sin(2 * np.pi * lamp_hz * (index / fps + readout_s * ROWS)) for index in range(40))
    pictures = (with_runner(index) * (1 + wave * depths) for index, wave in enumerate(waves))
    decoded, processed, cut = sampled(pictures, fps, display=display)
    before, after = (
        np.abs(np.diff([frame.rgb()[::8, ::8] * 1.0 for frame in each], axis=0)) for each in (decoded, processed)
    )
    assert after.mean((1, 2, 3)).max() < before.mean() / 4
    assert not cut


@pytest.mark.parametrize(
    "picture",
    [
        pytest.param(lambda index: np.roll(SCENE, 7 * index, 1), id="a pan"),
        pytest.param(lambda index: np.roll(SCENE, 2 * (index % 3), 0), id="a shaking hand"),
        pytest.param(lambda index: with_runner(index) * (1 - index / 50), id="a fade"),
        pytest.param(lambda index: with_runner(index) * (1.2 if index == 20 else 1), id="a flash"),
        pytest.param(lambda index: SCENE * (abs(np.arange(640) - 20 * index) > 120)[:, None], id="a passer-by"),
    ],
)
def test_other_changes_are_left_alone(picture):
    decoded, processed, _ = sampled(map(picture, range(40)))
    assert all(frame is decoded[frame.index] for frame in processed)
