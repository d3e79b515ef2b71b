"""Body points of boxed people, from any network with RTMPose's input and SimCC output."""

import cv2
import numpy as np

from rallysdk.arrays import Floats
from rallysdk.inference import Model
from rallysdk.sports.skeleton import JOINTS
from rallysdk.video.frame import Frame, Region

CROP_SIZE = (192, 256)
"""(width, height)"""
PADDING = 1.25
BINS_PER_PX = 2
MEAN_RGB = (123.675, 116.28, 103.53)
STD_RGB = (58.395, 57.12, 57.375)


class PoseNetwork:
    def __init__(self, model: Model) -> None:
        self._model = model

    def estimate(self, frame: Frame, boxes: Floats) -> Floats:
        """(n, 17, 3) x, y and a score in 0..1, for (n, 4) boxes as left, top, right, bottom. All in frame pixels."""
        if not len(boxes):
            return np.empty((0, len(JOINTS), 3))
        regions = [crop_region(box) for box in boxes]
        crops = np.empty((len(boxes), 3, CROP_SIZE[1], CROP_SIZE[0]), np.float32)
        for crop, region in zip(crops, regions, strict=True):
            crop[:] = cv2.split(frame.crop(region, CROP_SIZE))
        crops -= np.array(MEAN_RGB, np.float32)[:, None, None]
        crops /= np.array(STD_RGB, np.float32)[:, None, None]
        along_x, along_y = self._model(crops)
        in_crops = np.stack([along_x.argmax(-1), along_y.argmax(-1)], axis=-1) / BINS_PER_PX
        points = [region.to_source(pixels, CROP_SIZE) for region, pixels in zip(regions, in_crops, strict=True)]
        scores = (along_x.max(-1) + along_y.max(-1)) / 2
        return np.dstack([np.stack(points), scores.clip(0, 1)])


def crop_region(box: Floats) -> Region:
    """The padded box, widened or heightened to the crop's shape."""
    left, top, right, bottom = map(float, box)
    step = PADDING * max((right - left) / CROP_SIZE[0], (bottom - top) / CROP_SIZE[1])
    width, height = step * CROP_SIZE[0], step * CROP_SIZE[1]
    # RTMPose puts the middle of its first pixel on the padded box's corner, whereas a region starts at an edge.
    shift = (1 - step) / 2
    return Region((left + right - width) / 2 + shift, (top + bottom - height) / 2 + shift, width, height)
