"""The least data that each recipe can train on."""

import av
import cv2
import numpy as np
import polars as pl

from rallysdk.analysis.shots.strokes.swings import POINTS
from rallysdk.simulate.cameras import broadcast_camera
from rallysdk.simulate.scene import Venue, draw_court
from rallysdk.sports import SPORTS, TENNIS
from rallysdk.sports.skeleton import JOINTS
from rallysdk.timeline.schemas import SHOTS
from rallysdk.training.corpus import Corpus
from rallysdk.training.pictures import PictureBank, RealPicture

PLACES = np.array([(60 + 9 * frame, 100 + 4 * frame) for frame in range(30)])
BOX = np.array([120.0, 40, 200, 200])
POSE = np.array([(160 + (25 if index % 2 else -25), 50 + 9 * index, 1.0) for index in range(17)])
RALLY = [
    (0, "near", "long service", -2.5, None),
    (40, "far", "clear", 6.0, None),
    (80, "near", "wrist smash", -5.5, None),
    (90, "far", "return net", 4.0, None),
    (115, "near", "unknown", -2.0, "net"),
]


class Fixed:
    """An estimator that gives the same answer for every box."""

    def __init__(self, answer):
        self.answer = answer

    def estimate(self, frame, boxes):
        return np.tile(self.answer, (len(boxes), 1, 1))


def picture(place, size=(640, 360), radius_px=2):
    court = np.full((size[1], size[0], 3), (40, 80, 130), np.uint8)
    return cv2.circle(court, tuple(map(int, place)), radius_px, (220, 240, 120), -1, cv2.LINE_AA)


def write_rally(folder, places=PLACES, radius_px=2):
    with av.open(str(folder / "rally.mp4"), "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "12", "preset": "ultrafast"}, width=640, height=360)
        for place in PLACES:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture(place, radius_px=radius_px), "rgb24")))
        container.mux(stream.encode())
    rows = "".join(f"{frame},1,{x},{y}\n" for frame, (x, y) in enumerate(places))
    (folder / "rally.csv").write_text("Frame,Visibility,X,Y\n" + rows)
    return folder


def write_people(root, grey=0):
    """One picture, plain but for the left wrist of the person in `BOX`."""
    wrist = POSE[JOINTS.index("left_wrist"), :2].astype(int)
    (root / "stills").mkdir(exist_ok=True)
    cv2.imwrite(root / "stills/one.png", cv2.circle(np.full((240, 320, 3), grey, np.uint8), wrist, 7, (255,) * 3, -1))
    (root / "stills/courts.csv").write_text("image,split\none.png,train\n")
    (root / "clips.csv").write_text("clip,split,venue\nabsent,test,park\n")
    people = pl.DataFrame(
        [("stills/one.png", 0, *BOX, 1.0)], ["file", "frame", "x1", "y1", "x2", "y2", "score"], orient="row"
    )
    people.write_csv(root / "people_model_labelled.csv.gz", compression="gzip")
    return Corpus(root)


def write_rally_tables(root, fps=25):
    rows = [(match, rally, *stroke) for match in (5, 6) for rally in range(40) for stroke in RALLY]
    table = pl.DataFrame(rows, ["match", "rally", "frame", "side", "stroke", "player_y", "ending"], orient="row")
    (root / "tables").mkdir(exist_ok=True)
    table = table.with_columns(set=1, player_x=0.5, landing_x=1.0, landing_y=1.0)
    table.write_csv(root / "tables/shuttleset_strokes.csv.gz", compression="gzip")
    matches = pl.DataFrame({"match": [5, 6], "fps": fps})
    matches.write_csv(root / "tables/shuttleset_matches.csv.gz", compression="gzip")
    point = {"shot": [1, 2, 3], "hit_x": [-11.5, 13, -4], "hit_z": [2.8, 1, 1.2], "bounce_x": [5, None, 9]}
    shots = pl.DataFrame(point, strict=False).join(pl.DataFrame({"match": "a", "point": range(40)}), how="cross")
    shots.sort("point", "shot").write_csv(root / "tables/hawkeye_shots.csv.gz", compression="gzip")
    return Corpus(root)


def made_up_swings(*_):
    """In place of the labelled clips. In each stroke the right wrist is out to the side, at a height of its own."""
    rows = []
    for sport in SPORTS.values():
        for number, family in enumerate(sport.strokes):
            points = np.tile([0, 0, 1.0], (1, 3, len(POINTS), 1))
            points[:, :, POINTS.index("right_wrist"), :2] = 0.7, 0.4 * number - 1
            rows.append({"sport": sport.name, "family": family, "swings": points.tolist(), "rally": len(rows)})
    shots = SHOTS.from_rows([{"side": "near"}]).drop("rally").with_columns(clip=pl.lit("a"), hand=pl.lit("right"))
    return pl.DataFrame(rows).cast({"swings": pl.Array(pl.Float64, points.shape)}).join(shots, how="cross")


def made_up_bank():
    camera, wall = broadcast_camera(TENNIS.court, (960, 540)), np.full((540, 960, 3), 70, np.uint8)
    rgb = draw_court(TENNIS.court, camera, Venue(), wall)
    real = RealPicture(rgb, np.array([[400.0, 250, 440, 350]]), "a", TENNIS, camera.project(TENNIS.court.corners))
    return PictureBank([real], [np.full((60, 24, 4), 255, np.uint8)], [wall])
