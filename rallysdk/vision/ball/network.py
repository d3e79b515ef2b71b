"""Run the ball network on crops."""

import cv2
import numpy as np

from rallysdk.arrays import Floats, Picture
from rallysdk.inference import GREY, Model

PEAKS = 8


class BallNetwork:
    """Proposes places for a moving ball or shuttle in each of three consecutive frames."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.multiple_px = int(model.metadata.get("multiple_px", 16))
        """A crop's height and width must be multiples of this."""

    def peaks(self, crops: Picture) -> Floats:
        """Map uint8 RGB (batch, 3 frames, height, width, 3) to (batch, 3 frames, `PEAKS`, [x, y, score]).

        They are local maxima, best first, scored from 0 to 1. Whole numbers are the centres of the crop's pixels.
        """
        count, _, height, width, _ = crops.shape
        planes = np.empty((count, 4, 3, height, width), np.uint8)
        for frames, into in zip(crops, planes, strict=True):
            for frame, colours in zip(frames, into, strict=False):
                cv2.split(frame, list(colours))
            # The fourth picture is how far the middle frame lies from the mean of the other two.
            first, middle, last, bend = into.reshape(4, -1, width)
            cv2.add(cv2.absdiff(cv2.addWeighted(first, 0.5, last, 0.5, 0), middle), np.array([GREY], float), bend)
        return self._model(planes.reshape(count, 12, height, width))[0]
