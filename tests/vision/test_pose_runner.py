import numpy as np
import pytest

from rallysdk.video.frame import Display, Frame, colour_matrix
from rallysdk.vision.pose import PoseNetwork


def frame_with_spots(*spots):
    rows, columns = np.mgrid[:360, :640]
    luma = sum(250 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 18) for x, y in spots).astype(np.uint8)
    grey = np.full((180, 320), 128, np.uint8)
    return Frame(0, 0.0, luma, (grey, grey), colour_matrix(0.299, 0.114, full_range=True), Display(luma.shape[::-1]))


def spot_finder(x_peak=0.9, y_peak=0.5):
    """A model that puts every joint on the crop's bright spot."""

    def vectors(profiles, peak):
        bins = np.arange(2 * profiles.shape[1])
        middles = (profiles * bins[::2]).sum(1) / profiles.sum(1)
        return (peak * np.exp(-((bins - middles[:, None, None]) ** 2) / 500)).repeat(17, axis=1)

    def model(crops):
        assert crops.shape[1:] == (3, 256, 192)
        assert crops.dtype == np.float32
        bright = (crops[:, 0] - 0.5).clip(0)
        return vectors(bright.sum(1), x_peak), vectors(bright.sum(2), y_peak)

    return model


@pytest.mark.parametrize(
    "box",
    [
        pytest.param((20, 60, 100, 300), id="near-player"),
        pytest.param((45, 80, 60, 120), id="far-player"),
        pytest.param((30, 80, 200, 140), id="lunge"),
        pytest.param((-40, -30, 70, 150), id="half-outside"),
    ],
)
def test_joints_come_back_in_frame_pixels(box):
    frame, boxes = frame_with_spots((50, 100), (500, 200)), np.array([box, (470, 150, 520, 260)], float)
    poses = PoseNetwork(spot_finder()).estimate(frame, boxes)
    assert poses.shape == (2, 17, 3)
    np.testing.assert_allclose(poses[:, 9, :2], [(50, 100), (500, 200)], atol=0.4)


@pytest.mark.parametrize(("peaks", "score"), [((0.9, 0.5), 0.7), ((1.4, 1.2), 1.0)])
def test_score_is_the_mean_peak_and_at_most_one(peaks, score):
    poses = PoseNetwork(spot_finder(*peaks)).estimate(frame_with_spots((50, 100)), np.array([(20.0, 60, 90, 200)]))
    np.testing.assert_allclose(poses[..., 2], score, atol=0.01)


def test_no_boxes_means_nobody():
    assert PoseNetwork(None).estimate(frame_with_spots((50, 100)), np.empty((0, 4))).shape == (0, 17, 3)
