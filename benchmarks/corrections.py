"""Time each kind of correction on a simulated three-hour match: corrections.py [FOLDER]

The match is analysed from observations that the simulator gives, which takes a while; a FOLDER keeps it for the next
run. A time is from the page's request until it has the whole new state, with the tables and the correction stored.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
import polars as pl

from rallysdk import corrections as fix
from rallysdk.analysis.contacts.detection import EventNetwork
from rallysdk.api.review import Review
from rallysdk.inference import Model
from rallysdk.pipeline.match_info import MatchInfo
from rallysdk.pipeline.publishing import AnalysisState, Publisher
from rallysdk.review.server import review_app
from rallysdk.simulate.timeline import simulated_timeline
from rallysdk.sports import CORNER_NAMES
from rallysdk.timeline.folder import MatchFolder
from rallysdk.timeline.observations import OBSERVED_TABLES, ObservationChunk
from rallysdk.timeline.schemas import BOX, CAMERA
from rallysdk.timeline.timeline import Timeline

DURATION_S, CHUNK_FRAMES, LIMIT_S = 3 * 3600, 1800, 2.0
KITS = {"Ann": [120, 190, 170, 240, 128, 128], "Bea": [245, 128, 128, 40, 132, 110]}


def observed(truth: Timeline) -> list[pl.DataFrame]:
    """`OBSERVED_TABLES`, as vision would have left them."""
    frames, keyframes = truth.frames.collect(), truth.players.filter(box_source="measured").collect()
    kit = pl.col("player").replace_strict(KITS, return_dtype=pl.List(pl.UInt8)).list.to_array(6)
    seen = (
        frames.select("frame", "time_s", "recovery", cut=False, repeat=False),
        frames.filter(ball_source="measured").select(
            "frame", x="ball_x", y="ball_y", score="ball_confidence", retracted=False
        ),
        truth.courts.select("frame", "error_px", *CAMERA, sport=pl.lit("tennis"), support=1.0, dark_paint=False),
        keyframes.select("frame", *BOX, score=0.9, kit=kit),
        keyframes.drop_nulls("pose").select("frame", *BOX, "pose"),
    )
    return [table.conform(rows.lazy().collect()) for table, rows in zip(OBSERVED_TABLES, seen, strict=True)]


def analyse(path: Path) -> None:
    truth, folder = simulated_timeline("tennis", format="best of 5", duration_s=DURATION_S), MatchFolder(path)
    tables, seen = observed(truth), folder.observations("simulated")
    scorer = Model("events")
    with folder.writing():
        for first in range(0, truth.about.source.frames, CHUNK_FRAMES):
            inside = pl.col("frame").is_between(first, first + CHUNK_FRAMES - 1)
            seen.append(ObservationChunk(*(table.filter(inside) for table in tables)), {})
        state = AnalysisState("simulated", MatchInfo(near=["Ann"], far=["Bea"]).as_stored(), 0.0, 1.0, [])
        about, started_s = replace(truth.about, models={"events": scorer.sha256}), time.perf_counter()
        Publisher(folder, state, about, lambda: EventNetwork(scorer)).publish(folder.corrections())
        print(f"Analysis from observations: {time.perf_counter() - started_s:.0f} s")


def examples(review: Review) -> Iterator[fix.Correction]:
    match = review.match
    long = match.rallies.filter(pl.col("shots") >= 5, role="point")["rally"]
    rallies = [match.shots.filter(rally=long[len(long) * part // 10]) for part in range(1, 10)]
    hits_s = [rally["hit_time_s"].to_list() for rally in rallies]
    yield fix.SetCall(hits_s[0][-1], "in" if rallies[0]["call"][-1] != "in" else "out")
    yield fix.SetStroke(hits_s[1][2], "volley")
    yield fix.SetWinner(hits_s[2][0], "near")
    yield fix.DeleteEvent(hits_s[3][2], "hit")
    yield fix.AddEvent(hits_s[3][2], "hit", rallies[3]["side"][2])
    yield fix.DropRally(hits_s[4][0])
    yield fix.SetHand("far", "left")
    yield fix.NamePlayers({"near": "Anna"})
    yield fix.SwapPlayers(hits_s[8][0], "far" if rallies[8]["player"][0] == "Ann" else "near")
    yield fix.SetScore(hits_s[5][0], "6-4 3-6 2-2")
    court = match.courts.row(-1, named=True)
    yield fix.MoveCourt(hits_s[0][0], {name: (court[f"{name}_x"] + 2, court[f"{name}_y"]) for name in CORNER_NAMES})


def main(path: Path) -> int:
    if not MatchFolder(path).has_timeline():
        analyse(path)
    (path / "corrections.json").unlink(missing_ok=True)
    review = Review(path)
    print(f"{review.match}, points={len(review.match.points)}")
    page, slow = review_app(path, (), "token").test_client(), 0
    print(f"{'':12} {'wall':>7} {'CPU':>7}")
    for correction in [*examples(review)]:
        started_s, cpu_s = time.perf_counter(), time.process_time()
        answer = page.post("/token/add", json=msgspec.to_builtins(correction), headers={"Origin": "http://localhost"})
        assert answer.status_code == 200, answer.text
        took_s = time.perf_counter() - started_s
        print(f"{type(correction).__name__:12} {took_s:5.2f} s {time.process_time() - cpu_s:5.2f} s", flush=True)
        slow += took_s > LIMIT_S and not isinstance(correction, fix.MoveCourt)
    print(f"Over {LIMIT_S:.0f} s, the moved court aside: {slow}")
    return bool(slow)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else scratch)))
