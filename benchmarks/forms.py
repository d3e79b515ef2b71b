"""How far real rallies' shots, calls and speeds move with the video's form: forms.py CORPUS [SPLIT] [FOLDER]

It takes the first broadcast clip of each venue. FOLDER keeps the videos and their observations for the next run.
"""

import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np
import polars as pl
from made_from import encoded, pictures

import rallysdk
from rallysdk.video.reader import Video

FORMS = {
    "encoded again": lambda picture: cv2.resize(picture, (1280, 720), interpolation=cv2.INTER_AREA),
    "540p": lambda picture: cv2.resize(picture, (960, 540), interpolation=cv2.INTER_AREA),
    "black bars": lambda picture: np.pad(FORMS["encoded again"](picture), ((120, 120), (160, 160), (0, 0))),
}
SPEEDS = "planar_speed_kmh", "launch_speed_kmh"


def main(corpus: Path, split: str, folder: Path) -> None:
    clips = pl.read_csv(corpus / "clips.csv").filter(pl.col("frames") < 400, split=split, view="broadcast")
    analyzer, counts, changes = rallysdk.Analyzer(rallysdk.Settings(device="cpu")), Counter(), defaultdict(list)
    for clip, sport in clips.unique("venue", keep="first", maintain_order=True)["clip", "sport"].rows():
        source = corpus / f"clips/{clip}.mp4"
        usual = analyzer.analyze(source, out=folder / clip).shots
        for form, reshaped in FORMS.items():
            if not (path := folder / f"{clip} {form}.mp4").exists():
                encoded(map(reshaped, pictures(source)), Video(source).fps, path, crf="18", preset="superfast")
            shots = analyzer.analyze(path, out=path.with_suffix("")).shots
            both = usual.join_asof(shots, on="hit_frame", strategy="nearest", tolerance=4).drop_nulls("shot_right")
            counts[sport, "hits"] += len(usual) + len(shots) - len(both)
            counts[sport, "in both"] += len(both)
            for column in ("call", "stroke"):
                counts[sport, f"with another {column}"] += (both[column] != both[f"{column}_right"]).sum()
            for speed in SPEEDS:
                changes[sport, speed] += (both[f"{speed}_right"] / both[speed] - 1).abs().drop_nulls().to_list()
    for (sport, what), count in counts.items():
        print(f"{sport}: {count} {what}")
    for (sport, speed), shares in changes.items():
        median, most = np.percentile(shares, (50, 90))
        print(f"{sport} {speed}: {np.mean(np.array(shares) < 0.03):.0%} within 3%; median {median:.1%}, 90% {most:.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        corpus, split, folder = [*sys.argv[1:], *("test", scratch)[len(sys.argv) - 2 :]]
        Path(folder).mkdir(exist_ok=True)
        main(Path(corpus), split, Path(folder))
