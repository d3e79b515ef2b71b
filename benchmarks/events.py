"""Event F1 on the held-out tennis tracks, and on a split's clips with and without pose, with the share of rally
frames that have the right number of players, and the pose model's accuracy: events.py CORPUS [SPLIT]

Needs the `train` extra.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
from points import decoded
from scipy.optimize import linear_sum_assignment

import rallysdk
from rallysdk.analysis.contacts.detection import EventNetwork, find_contacts
from rallysdk.analysis.contacts.placing import place
from rallysdk.inference import Model
from rallysdk.timeline.schemas import PLAYERS
from rallysdk.training.corpus import Corpus
from rallysdk.training.events.examples import tennis_tracks
from rallysdk.training.pose.evaluation import evaluate, people_labelled
from rallysdk.vision.pose import PoseNetwork

LEAD_FRAMES, TRAIL_FRAMES, LOOSE_FRAMES = 20, 6, 20


class Tally:
    """Matches within 3 and 6 frames, from a little before a clip's first label to a little after its last."""

    def __init__(self) -> None:
        self.counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3))

    def add(self, group: str, labels: pl.DataFrame, found: pl.DataFrame, frame_count: int) -> None:
        last = min(labels["frame"].max() + TRAIL_FRAMES, frame_count - 4)
        judged = pl.col("frame").is_between(labels["frame"].min() - LEAD_FRAMES, last)
        for kind in labels["kind"].unique().sort():
            wanted, got = (rows.filter(judged, kind=kind) for rows in (labels, found))
            gaps = np.abs(wanted["frame"].to_numpy()[:, None] - got["frame"].to_numpy())
            near = [gaps <= np.where(wanted["loose"], LOOSE_FRAMES, frames)[:, None] for frames in (3, 6)]
            right = [pairs[linear_sum_assignment(pairs, maximize=True)].sum() for pairs in near]
            self.counts[f"{group} {kind}"] += (*right, (len(wanted) + len(got)) / 2)

    def show(self) -> None:
        for name, (within_3, within_6, count) in self.counts.items():
            print(
                f"{name:34} F1 {within_3 / count:.3f} within 3 frames, {within_6 / count:.3f} within 6   n={count:.0f}"
            )


def on_tracks(corpus: Corpus, tally: Tally) -> None:
    network, schema = EventNetwork(Model("events")), {"frame": pl.Int64, "kind": pl.String}
    for recording in tennis_tracks(corpus, held_out=True):
        evidence, view = recording.evidence, recording.evidence.views.at(0)
        placed = [place(c, view, PLAYERS.from_rows(), 0, c.time_s) for c in find_contacts(evidence, network)]
        contacts = [p.contact for rally in decoded(list(filter(None, placed)), evidence) for p in rally.contacts]
        found = pl.DataFrame([(round(30 * c.time_s), c.kind) for c in contacts], schema, orient="row")
        rows = [(round(30 * time_s), name.split("_")[-1]) for time_s, name in recording.contacts if name != "serve"]
        if rows:
            labels = pl.DataFrame(rows, schema, orient="row").with_columns(loose=False)
            tally.add("held-out tracks", labels, found, round(30 * evidence.times_s[-1]) + 1)


def on_clips(corpus: Corpus, split: str, tally: Tally) -> None:
    labels, right = corpus.table("events.csv").with_columns(loose=pl.col("timing").is_not_null()), []
    for pose in (True, False):
        analyzer = rallysdk.Analyzer(rallysdk.Settings(device="cpu", pose=pose))
        for clip in corpus.clips(split).to_dicts():
            match = analyzer.analyze(corpus.clip_path(clip["clip"]))
            if len(own := labels.filter(clip=clip["clip"])):
                tally.add(f"{clip['sport']} {'with' if pose else 'without'} pose", own, match.events, clip["frames"])
            at_ends = np.zeros((len(match.frames), 2))
            np.add.at(at_ends, (match.players["frame"], (match.players["side"] == "near").cast(int)), 1)
            for first, last in match.rallies["start_frame", "end_frame"].rows() * pose:
                right += (at_ends[first : last + 1] == clip["players"] / 2).all(1).tolist()
    print(f"The right number of players at each end in {np.mean(right):.1%} of {len(right)} rally frames")


def main(root: Path, split: str = "test") -> None:
    corpus, tally = Corpus(root), Tally()
    on_tracks(corpus, tally)
    on_clips(corpus, split, tally)
    tally.show()
    shares = evaluate(corpus, PoseNetwork(Model("pose")), people_labelled(corpus))
    print("Pose:", {part: round(share, 3) for part, share in shares.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
