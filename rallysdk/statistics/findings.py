"""The few things about a match, or about a player's season, that are worth saying first.

A pattern is a share that stands above another. Many are tried, so one is kept only if it passes an exact test with the
false discovery rate held, on the points that are not in doubt. Those that stand for the most points come first.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from rallysdk.sports import Sport
from rallysdk.statistics.definitions import IS_SERVE, as_samples
from rallysdk.statistics.display_names import stroke_name, strokes_name
from rallysdk.statistics.match import MatchStatistics
from rallysdk.words import percent

FEWEST, MOST = 3, 5
MIN_SAMPLES, MIN_COUNT = 8, 5
"""A share needs this many samples, and this many of them to pass."""
MIN_RATIO = 1.25
FALSE_DISCOVERY_RATE = 0.05
PLACEMENT_WEIGHT, ENDING_WEIGHT = 0.1, 0.4
"""A sample's weight, in points, if it shows only where shots go, or only which way points end."""

_PASSED = pl.col("passed")
_ZONES = {"t": "to the T", "body": "at the body", "wide": "wide"}
_THEIRS = "{share}, against {other} for the other side."
_OPPOSED = {
    "first_serves_in": "Put {count} of {of} first serves in",
    "first_serve_won": "Won {count} of {of} points on first serve",
    "second_serve_won": "Won {count} of {of} points on second serve",
    "returns_short": "Left {count} of {of} returns short",
    "shots_deep": "Hit {count} of {of} good shots deep",
}


@dataclass(frozen=True)
class Finding:
    player: str | None
    team: str | None
    headline: str
    detail: str
    samples: pl.DataFrame
    """The points, or the shots with their `hit_frame`, that the headline counts."""


@dataclass(frozen=True)
class _Pattern:
    topic: str
    samples: pl.DataFrame
    against: pl.DataFrame | float
    """Other samples, or the share that chance would give."""
    headline: str
    detail: str
    weight: float = 1.0

    @property
    def baseline(self) -> float:
        return self.against if isinstance(self.against, float) else _share(self.against)

    @property
    def excess(self) -> float:
        """How many points the difference from the baseline stands for."""
        return self.weight * len(self.samples) * (_share(self.samples) - self.baseline)

    @property
    def is_testable(self) -> bool:
        return all(
            len(_undoubted(rows)) >= MIN_SAMPLES for rows in (self.samples, self.against) if not isinstance(rows, float)
        )

    @property
    def is_large(self) -> bool:
        return self.samples["passed"].sum() >= MIN_COUNT and _share(self.samples) >= MIN_RATIO * self.baseline

    @cached_property
    def p_value(self) -> float:
        """The chance of a share this high if there were no pattern, by the binomial test or Fisher's exact test."""
        from scipy.stats import binom, hypergeom

        own = _undoubted(self.samples)
        if isinstance(self.against, float):
            return float(binom.sf(int(own.sum()) - 1, len(own), self.against))
        both = pl.concat([own, _undoubted(self.against)])
        return float(hypergeom.sf(int(own.sum()) - 1, len(both), int(both.sum()), len(own)))

    def finding(self) -> Finding:
        passed = self.samples.filter(_PASSED)
        figures = {"count": f"{len(passed):,}", "of": f"{len(self.samples):,}", "share": percent(_share(self.samples))}
        if not isinstance(self.against, float):
            other, other_of = int(self.against["passed"].sum()), len(self.against)
            figures |= {
                "other": f"{percent(self.baseline)} ({other:,} of {other_of:,})",
                "all": f"{len(passed) + other:,}",
            }
        headline, detail = self.headline.format_map(figures), self.detail.format_map(figures)
        return Finding(passed["player"][0], passed["team"][0], headline, detail, passed)


def match_findings(stats: MatchStatistics) -> list[Finding]:
    """The match's patterns. If there are fewer than `FEWEST`, plain records make up the number."""
    found = find_patterns(stats.samples, stats.shots, stats.sport)
    return found if len(found) >= FEWEST else [*found, *_records(stats.samples, stats.points)][:FEWEST]


def find_patterns(samples: pl.DataFrame, shots: pl.DataFrame, sport: Sport) -> list[Finding]:
    """Up to `MOST` patterns in the samples and played shots of one match or of many, the most telling first."""
    tried = [one for one in (*_of_samples(samples, sport), *_of_shots(samples, shots, sport)) if one.is_testable]
    if not tried:
        return []
    from scipy.stats import false_discovery_control  # slow to import, and a short clip never gets here

    tried.sort(key=lambda pattern: (-pattern.excess, pattern.p_value))
    adjusted = false_discovery_control([pattern.p_value for pattern in tried])
    real = [one for one, rate in zip(tried, adjusted, strict=True) if rate <= FALSE_DISCOVERY_RATE and one.is_large]
    findings, said = list[Finding](), Counter[object]()
    for pattern in real:
        finding = pattern.finding()
        if said[pattern.topic] < 2 and not said[pattern.topic, finding.player]:
            findings.append(finding)
            said.update([pattern.topic, (pattern.topic, finding.player)])
    return findings[:MOST]


def _of_samples(samples: pl.DataFrame, sport: Sport) -> Iterator[_Pattern]:
    """The patterns that compare one statistic with another, with the other side's, or with an even spread."""
    for (_, team), own in samples.group_by("player", "team", maintain_order=True):
        named = {name: rows for (name,), rows in own.group_by("statistic")}
        for name, headline in _OPPOSED.items():
            if name in named:
                theirs = samples.filter(pl.col("team") != team, statistic=name)
                topic, weight = name.split("_")[0], 1.0 if name.endswith("won") else PLACEMENT_WEIGHT
                yield _Pattern(topic, named[name], theirs, headline, _THEIRS, weight)
        if {"first_serve_won", "second_serve_won"} <= named.keys():
            second, first = (named[f"{n}_serve_won"].with_columns(~_PASSED) for n in ("second", "first"))
            headline = "Lost {count} of {of} points on second serve"
            yield _Pattern("second", second, first, headline, "{share}, against {other} on first serve.")
        lengths = {"short": "up to 4 shots", "long": "9 shots or more"}
        for name, words in lengths.items():
            others = [f"{other}_rallies_won" for other in ("short", "medium", "long") if other != name]
            these, rest = own.filter(statistic=f"{name}_rallies_won"), own.filter(pl.col("statistic").is_in(others))
            headline = f"Won {{count}} of {{of}} rallies of {words}"
            yield _Pattern("length", these, rest, headline, "{share}, against {other} of the other points.")
        if sport.ball.plays_on_after_bounce:  # or only the receiver's place is known, not the serve's
            detail = "{share}, where an even spread gives 33%."
            for zone, words in _ZONES.items():
                headline = f"{{count}} of {{of}} good serves went {words}"
                yield _Pattern(
                    "serve", own.filter(statistic=f"serves_{zone}"), 1 / 3, headline, detail, 2 * PLACEMENT_WEIGHT
                )
        if "errors" in named:
            errors = named["errors"].filter(_PASSED).select("hit_frame")
            detail = "{share} of the errors that ended a point."
            for name, words in (("errors_net", "into the net"), ("errors_out", "out")):
                headline = f"{{count}} of {{of}} errors went {words}"
                yield _Pattern("miss", named[name].join(errors, on="hit_frame"), 1 / 2, headline, detail, ENDING_WEIGHT)


def _of_shots(samples: pl.DataFrame, shots: pl.DataFrame, sport: Sport) -> Iterator[_Pattern]:
    """Serves aside. A shot that was called out but not seen to end its point is neither an error nor a good one."""
    ending, stroke, ball = pl.col("ending"), pl.col("stroke"), sport.ball_name
    known = pl.when(ending.is_not_null() | (pl.col("outcome") == "in"))
    teams = samples.select("player", "team").unique()
    shots = (
        shots.with_columns(faced=pl.when(~IS_SERVE.shift()).then(pl.col("depth").shift()).over("rally"))
        .filter(~IS_SERVE)
        .join(teams, on="player", maintain_order="left")
    )
    error, winner = (known.then(ending.is_in(kinds).fill_null(False)) for kinds in (["out", "net"], ["winner"]))
    for (_, team), own in shots.group_by("player", "team", maintain_order=True):
        theirs = as_samples(shots.filter(pl.col("team") != team), "%", errors=error)
        headline = "Missed {count} of {of} rally shots"
        yield _Pattern("steadiness", as_samples(own, "%", errors=error), theirs, headline, _THEIRS)
        for name in sport.strokes:
            these, others, plural = own.filter(stroke == name), own.filter(stroke != name), strokes_name(name)
            if len(these) < MIN_SAMPLES:
                continue
            detail = "{share}, against {other} of other rally shots."
            for topic, test, headline, weight in (
                ("errors", error, f"Missed {{count}} of {{of}} {plural}", 1.0),
                ("winners", winner, f"{{count}} of {{of}} {plural} were winners", ENDING_WEIGHT),
            ):
                yield _Pattern(
                    topic, as_samples(these, "%", it=test), as_samples(others, "%", it=test), headline, detail, weight
                )
            deep, rest = (
                as_samples(these.filter(faced), "%", it=error)
                for faced in (pl.col("faced") == "deep", pl.col("faced") != "deep")
            )
            headline = f"{{count}} of {{all}} {stroke_name(name)} errors came on deep {ball}s"
            detail = (
                f"Missed {{share}} of {{of}} deep {ball}s, against {{other}} of shorter ones."
                f" Returns, and {ball}s of unknown depth, are left out."
            )
            yield _Pattern("depth", deep, rest, headline, detail)
            aimed = these.filter(pl.col("direction") != "middle")
            for way, words in (("cross", "cross-court"), ("straight", "straight")):
                headline = f"Went {words} with {{count}} of {{of}} {plural}"
                went = as_samples(aimed, "%", it=pl.col("direction") == way)
                yield _Pattern(
                    "direction", went, 1 / 2, headline, "{share}, leaving out those down the middle.", PLACEMENT_WEIGHT
                )


def _records(samples: pl.DataFrame, points: pl.DataFrame) -> Iterator[Finding]:
    """What happened, with no claim that it is a pattern."""
    if points["winner_team"].count() < MIN_SAMPLES:
        return
    won = samples.filter(_PASSED, statistic="points_won")
    sure = won.filter(~pl.col("doubtful")).sort("point")
    runs = sure.group_by("team", pl.col("point") - pl.int_range(pl.len()).over("team"), maintain_order=True)
    _, run = max(runs, key=lambda pair: len(pair[1]), default=(None, sure))
    if len(run) >= MIN_COUNT:
        detail = f"The longest run of the match, from point {run['point'][0]}."
        yield Finding(run["player"][0], run["team"][0], f"Won {len(run)} points in a row", detail, run)
    if len(longest := points.drop_nulls("shots").sort("shots", descending=True, maintain_order=True).head(1)):
        detail = f"Point {longest['point'][0]}, of {len(points)}."
        yield Finding(None, None, f"The longest rally had {longest['shots'][0]} hits", detail, longest)
    for name, verb in (("winners", "Hit"), ("errors", "Made")):
        hit = samples.filter(_PASSED, statistic=name)
        _, most = max(hit.group_by("player", maintain_order=True), key=lambda pair: len(pair[1]), default=(None, hit))
        if len(most) >= MIN_COUNT:
            headline = f"{verb} {len(most)} of the match’s {len(hit)} {name}"
            yield Finding(most["player"][0], most["team"][0], headline, "A plain count, which may be chance.", most)


def _undoubted(samples: pl.DataFrame) -> pl.Series:
    return samples["passed"].filter(~samples["doubtful"].fill_null(False))


def _share(samples: pl.DataFrame) -> float:
    return float(samples["passed"].sum()) / len(samples)
