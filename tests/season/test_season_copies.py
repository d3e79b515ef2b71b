"""No play counts twice, and separate matches of one recording all count."""

import shutil
from dataclasses import dataclass, replace
from functools import cache

import polars as pl
import pytest

import rallysdk
from rallysdk.api.season import Season
from rallysdk.simulate.timeline import simulated_timeline, store_timeline
from rallysdk.timeline.schemas import TABLES
from rallysdk.timeline.timeline import Chapter

CHAPTER_S, LENGTH_S = 200, 600
PAUSE_S = 300
"""Nobody plays within 20 s of this."""


@cache
def recording(seed):
    whole = simulated_timeline("tennis", seed=seed, points=20, duration_s=LENGTH_S, per_frame=False)
    return replace(whole, shots=whole.shots.filter((pl.col("hit_time_s") - PAUSE_S).abs() > 20))


@dataclass(frozen=True)
class Part:
    """An analysis of some of a recording's three files, from `start_s` to `end_s` on their own clock."""

    start_s: float = 0
    end_s: float | None = None
    chapters: tuple[int, ...] = (0, 1, 2)
    corrections: int = 0
    seed: int = 0

    def store(self, folder):
        whole, end_s = recording(self.seed), self.end_s or CHAPTER_S * len(self.chapters)
        files = [
            Chapter(rf"E:\{folder.name}\GH0{number + 1}0001.MP4", CHAPTER_S * place)
            for place, number in enumerate(self.chapters)
        ]
        source = replace(whole.about.source, chapters=files, sha256=f"{self.seed}{self.chapters}", duration_s=end_s)
        match_id, settings = f"{source.sha256}{self.start_s}{end_s}", {"start_s": self.start_s}
        about = replace(whole.about, match_id=match_id, source=source, settings=settings, corrections=self.corrections)
        tables = {table.name: getattr(whole, table.name).with_columns(match_id=pl.lit(match_id)) for table in TABLES}
        shots = tables.pop("shots").with_columns(pl.col("hit_time_s") - CHAPTER_S * self.chapters[0])
        shots = shots.filter(pl.col("hit_time_s").is_between(self.start_s, end_s))
        store_timeline(replace(whole, about=about, shots=shots, **tables), folder)


@pytest.mark.parametrize(
    ("parts", "counted"),
    [
        pytest.param([Part(100, 200), Part()], "b", id="a-part-and-the-whole"),
        pytest.param([Part(290, 310), Part()], "b", id="a-part-without-play"),
        pytest.param([Part(100, corrections=1), Part()], "a", id="corrected-without-the-warm-up"),
        pytest.param([Part(100, 200, corrections=1), Part()], "b", id="a-corrected-excerpt"),
        pytest.param([Part(0, 250), Part(150)], "b", id="overlapping-parts"),
        pytest.param([Part(0, 200), Part(200)], "ab", id="two-matches"),
        pytest.param([Part(0, 310), Part(290)], "ab", id="two-matches-that-share-a-pause"),
        pytest.param([Part(0, 300, corrections=1), Part(300), Part()], "ab", id="two-matches-and-their-recording"),
        pytest.param([Part(0, 260), Part(150, 400), Part(330)], "ac", id="a-part-across-two-matches"),
        pytest.param([Part(chapters=(0,)), Part(chapters=(2,)), Part()], "c", id="chapters-and-their-recording"),
        pytest.param([Part(chapters=(0, 1), corrections=1), Part(chapters=(1, 2))], "a", id="a-shared-chapter"),
        pytest.param([Part(chapters=(2,)), Part(0, 400)], "ab", id="a-chapter-after-the-part"),
        pytest.param([Part(chapters=(1,), seed=1), Part(seed=2), Part()], "abc", id="the-same-names-on-other-days"),
    ],
)
def test_which_folders_count(tmp_path, parts, counted):
    names = "abc"[: len(parts)]
    for name, part in zip(names, parts, strict=True):
        part.store(tmp_path / name)
    season = Season(tmp_path)
    assert season.matches.collect()["match"].to_list() == list(counted)
    assert sorted(note[0] for note in season.copies) == [name for name in names if name not in counted]


def test_a_really_analysed_part_is_named_beside_its_whole(short_film, stored_match, analyzer, tmp_path):
    whole = rallysdk.load(shutil.copytree(stored_match, tmp_path / "whole"))
    analyzer.analyze(short_film[1], out=tmp_path / "part", start_s=1, end_s=3)
    season = Season(tmp_path)
    assert len(season.shots.collect()) == len(whole.shots) == 3
    assert season.copies == ["part shares play with whole, which is counted."]
