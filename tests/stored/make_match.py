"""Make `match/`, which every later version must open whole: a simulated film with a correction of every kind."""

import json
import shutil
import tempfile
from pathlib import Path

import rallysdk
from rallysdk import corrections as fix
from rallysdk.api.review import Review
from rallysdk.simulate.film import Film
from rallysdk.sports import CORNER_NAMES, SPORTS

FOLDER = Path(__file__).parent / "match"
POINTS = (4, "near", "in"), (2, "near", "out"), (2, "near", "net")


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        Film.invent(SPORTS["tennis"], POINTS, seed=3).write(video := Path(scratch, "match.mp4"))
        match = rallysdk.analyze(video, out=FOLDER, near="Ann", far="Bo", settings=rallysdk.Settings(device="cpu"))
    assert match.rallies["shots"].to_list() == [shots for shots, _, _ in POINTS]
    first, second, third = (rally["hit_time_s"].to_list() for rally in match.shots.partition_by("rally"))
    review, court = Review(FOLDER), match.courts.row(-1, named=True)
    for correction in (
        fix.MoveCourt(first[0], {name: (court[f"{name}_x"] + 1, court[f"{name}_y"]) for name in CORNER_NAMES}),
        fix.NamePlayers({"far": "Bea"}),
        fix.SetHand("far", "left"),
        fix.SetScore(0, "6-4 2-1", "best of 3"),
        fix.DeleteEvent(first[2], "hit"),
        fix.AddEvent(first[2], "hit", "near"),
        fix.SetStroke(first[1], "volley"),
        fix.SetCall(first[3], "out"),
        fix.SwapPlayers(second[0], "far"),
        fix.SetWinner(second[0], "far"),
        fix.DropRally(third[0]),
    ):
        review.add(correction)
    about = json.loads((FOLDER / "match.json").read_bytes())
    about["source"]["chapters"][0]["path"] = video.name
    (FOLDER / "match.json").write_text(json.dumps(about, indent=2))
    (FOLDER / ".lock").unlink(missing_ok=True)


if __name__ == "__main__":
    main()
