import itertools
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from made_up_videos import marked

from rallysdk.analysis.rallies.rally import MAX_EXCHANGE_S
from rallysdk.errors import VideoError
from rallysdk.pipeline.streaming import DELAY_S
from rallysdk.simulate.film import Film
from rallysdk.sports import TENNIS


def run(analyzer, pictures, fps):
    """Each update, after the time of the last frame drawn before it. The source's clock starts at 100 s."""
    drawn_s = []

    def source():
        for index, picture in enumerate(pictures):
            drawn_s.append(index / fps)
            yield 100 + index / fps, picture

    return [(drawn_s[-1], update) for update in analyzer.stream(source())], len(drawn_s)


def test_rallies_close_while_the_frames_go_on(analyzer):
    film = Film.invent(TENNIS, ((2, "near", "out"), (3, "far", "net")), seed=1)
    first, second = film.points
    film = replace(film, points=[first, replace(second, start_s=second.start_s + 6)])
    updates, count = run(analyzer, film.pictures(30), 30)

    def joined(table):
        return pl.concat(getattr(update, table).with_columns(told_s=now_s) for now_s, update in updates)

    hits_s = [point.start_s + hit.time_s for point in film.points for hit in point.rally.hits]
    frames, shots, provisional = joined("frames"), joined("shots"), joined("provisional_events").filter(kind="hit")
    assert frames["frame"].to_list() == list(range(count))
    assert joined("players").group_by("side").len()["len"].min() > 0.9 * count
    assert provisional["time_s"].to_list() == pytest.approx(hits_s, abs=0.1)
    assert shots["hit_time_s"].to_list() == pytest.approx(hits_s, abs=0.1)
    assert shots.group_by("rally", maintain_order=True).last()["rally", "call"].rows() == [(1, "out"), (2, "net")]
    for table in (frames, provisional):
        assert (table["told_s"] - table["time_s"]).max() < DELAY_S
    assert shots["told_s"][0] < hits_s[1] + MAX_EXCHANGE_S + DELAY_S < updates[-1][0]


@pytest.mark.parametrize("fps", [10, 13, 60])
def test_the_delay_holds_at_any_rate_and_without_a_court(analyzer, fps):
    updates, _ = run(analyzer, itertools.repeat(marked(), 12 * fps), fps)
    assert max(now_s - update.frames["time_s"][0] for now_s, update in updates) < DELAY_S
    assert {(update.sport, len(update.events)) for _, update in updates} == {(None, 0)}


def test_a_source_may_stall_or_be_empty(analyzer):
    times_s = [0, 0.1, 30, 30.1, 30.2, 95]
    updates = analyzer.stream((time_s, marked()) for time_s in times_s)
    assert pl.concat(update.frames for update in updates)["time_s"].to_list() == times_s
    assert list(analyzer.stream([])) == []


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ((0.0, marked()), "later"),
        ((float("nan"), marked()), "later"),
        ((None, marked()), "pair"),
        (marked(), "pair"),
        ((0.1, marked(200)), "size"),
        ((0.1, marked().astype(float)), "uint8"),
        ((0.1, np.zeros((8, 8, 3), np.uint8)), "pixels a side"),
    ],
)
def test_a_wrong_frame_is_named(analyzer, second, cause):
    with pytest.raises(VideoError, match=f"Frame 1 .*{cause}"):
        list(analyzer.stream([(0.0, marked()), second]))
