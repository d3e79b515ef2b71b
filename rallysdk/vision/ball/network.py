"""Run the ball network on crops."""

import numpy as np

from rallysdk.arrays import Floats, Picture
from rallysdk.inference import Model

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
        return self._model(np.ascontiguousarray(crops))[0]
