"""Replace one stage, here with a ball detector that needs no network: python examples/custom_backend.py match.mp4"""

import sys

import cv2
import numpy as np

import rallysdk


class MovingYellow:
    """A `BallDetector`: the spot that is yellower in this frame than in the two others."""

    multiple_px = 8

    def peaks(self, crops):
        red, green, blue = np.moveaxis(crops.astype(np.float32), -1, 0)
        yellow = (np.minimum(red, green) - blue).clip(0) * (green > red - 10)
        moving = yellow - np.median(yellow, axis=1, keepdims=True)
        peaks = np.zeros((len(crops), 3, 1, 3))
        for index in np.ndindex(len(crops), 3):
            _, strength, _, (x, y) = cv2.minMaxLoc(cv2.GaussianBlur(moving[index], (0, 0), 1))
            peaks[index] = x, y, min(strength / 25, 1)
        return peaks


match = rallysdk.Analyzer(ball=MovingYellow()).analyze(sys.argv[1])
print(f"{len(match.shots)} shots; the ball is placed in {match.frames['ball_x'].count()} frames")
