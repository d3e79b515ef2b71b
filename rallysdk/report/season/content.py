"""What a season's report says, for the HTML page and the PDF to draw."""

import datetime
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rallysdk import words
from rallysdk.report.charts import TrendChart
from rallysdk.report.season.scouting import ScoutingTopic, scouting_topics
from rallysdk.report.season.trends import ENDED, SMOOTHED_MATCHES, Metric, metrics, trend, when
from rallysdk.statistics.display_names import team_names
from rallysdk.statistics.findings import MIN_SAMPLES
from rallysdk.statistics.profile import PlayerProfile
from rallysdk.statistics.season import Appearance, SeasonMatch
from rallysdk.units import Units

MOST_PAGES = 40
"""Players with a page of their own, beyond those who are asked for."""
_RESULTS = {True: "Won", False: "Lost", None: ""}


@dataclass(frozen=True)
class MatchRow:
    when: str
    event: str
    sides: list[tuple[str, bool]]
    """Each one's name, and whether it won."""
    score: str
    points: str
    link: str


@dataclass(frozen=True)
class AppearanceRow:
    when: str
    opponent: str
    result: str
    score: str
    cells: list[str]
    link: str


@dataclass(frozen=True)
class PlayerPage:
    summary: str
    findings: list[tuple[str, str]]
    trends: list[TrendChart]
    trends_note: str
    appearances: list[AppearanceRow]
    scouting_note: str
    topics: list[ScoutingTopic]


@dataclass(frozen=True)
class PlayerRow:
    key: str
    name: str
    matches: int
    record: str
    cells: list[str]
    page: PlayerPage | None


@dataclass(frozen=True)
class Discipline:
    """Singles or doubles in one sport, whose figures are not to be mixed with another's."""

    title: str
    columns: list[str]
    players: list[PlayerRow]
    matches: list[MatchRow]
    note: str


@dataclass(frozen=True)
class SeasonReport:
    title: str
    summary: str
    warnings: list[str]
    disciplines: list[Discipline]


def season_report(
    matches: Sequence[SeasonMatch],
    links: Mapping[SeasonMatch, str],
    title: str,
    warnings: Sequence[str],
    units: Units = "kmh",
    chosen: Sequence[str] = (),
) -> SeasonReport:
    """`matches` are in order of date. With `chosen` players it lists only their matches, and who played in them."""
    groups, people = defaultdict[str, list[SeasonMatch]](list), defaultdict[tuple[str, str], list[Appearance]](list)
    listed = [match for match in matches if not chosen or set(chosen) & set(match.named)]
    for match in listed:
        groups[_discipline(match)].append(match)
    wanted = {(_discipline(match), name) for match in listed for name in match.named}
    for match in matches:
        for player in match.about.players:
            if (key := (_discipline(match), player.name)) in wanted:
                people[key].append(Appearance(match, player))
    ranked = sorted(people, key=lambda key: (key[1] not in chosen, -len(people[key]), key[1].casefold()))
    with_page = {key for rank, key in enumerate(ranked) if rank < MOST_PAGES or key[1] in chosen}
    disciplines = []
    for name, own in sorted(groups.items(), key=lambda group: -len(group[1])):
        columns = metrics(own, units)
        players = [
            _player(f"player-{number}", people[key], columns, links, with_page=key in with_page)
            for number, key in enumerate(ranked, 1)
            if key[0] == name
        ]
        unnamed = sum(len(match.named) < len(match.about.players) for match in own)
        note = words.joined(
            any(column.basis == ENDED for column in columns) and f"Winners and errors are shares of the {ENDED}.",
            any("–" in row.cells for row in players) and f"A figure needs {MIN_SAMPLES} points or shots, or is a dash.",
            unnamed
            and f"Players without a name, in {_matches(unnamed)}, are not followed: name them with rally review.",
            not all(row.page for row in players) and "Those who played most have a page; --player gives anyone’s.",
        )
        rows = [_match(match, links) for match in sorted(own, key=_day, reverse=True)]
        disciplines.append(Discipline(name, [column.label for column in columns], players, rows, note))
    simulated = sum(match.about.source.simulated for match in listed)
    summary = [", ".join(chosen), _matches(len(listed)), _period(listed), simulated and f"{simulated:,} simulated"]
    return SeasonReport(title, words.joined(*summary, by=" · "), list(warnings), disciplines)


def _player(
    key: str,
    appearances: Sequence[Appearance],
    columns: Sequence[Metric],
    links: Mapping[SeasonMatch, str],
    *,
    with_page: bool,
) -> PlayerRow:
    results = Counter(appearance.won for appearance in appearances)
    record = f"{results[True]}–{results[False]}" if results[True] or results[False] else "–"
    cells = [column.write(appearances) for column in columns]
    page = _page(appearances, columns, links) if with_page else None
    return PlayerRow(key, appearances[0].player.name, len(appearances), record, cells, page)


def _page(appearances: Sequence[Appearance], columns: Sequence[Metric], links: Mapping[SeasonMatch, str]) -> PlayerPage:
    results, hands = Counter(o.won for o in appearances), Counter(o.player.hand for o in appearances if o.player.hand)
    record = {"won": results[True], "lost": results[False], "without a result": results[None]}
    summary = [
        f"{_matches(len(appearances))}: {', '.join(f'{count} {name}' for name, count in record.items() if count)}",
        _period([appearance.match for appearance in appearances]),
        *(f"{hand}-handed" for hand, _ in hands.most_common(1)),
    ]
    rows = []
    for one in sorted(appearances, key=lambda one: _day(one.match), reverse=True):
        match, cells = one.match, [column.write([one]) for column in columns]
        score = match.score or ""
        score = score if one.player.starts == "near" else re.sub(r"(\w+)-(\w+)", r"\2-\1", score)
        rows.append(AppearanceRow(when(match), one.opponent, _RESULTS[one.won], score, cells, links.get(match, "")))
    trends = [found for column in columns if (found := trend(column, appearances))]
    undated = sum(appearance.match.date is None for appearance in appearances)
    note = words.joined(
        "A dot is a match, oldest first, and a ring a lost one.",
        any(one.line for one in trends) and f"The line averages up to {SMOOTHED_MATCHES} matches.",
        undated and f"Without a date, and so last and in order of name: {_matches(undated)}.",
    )
    profile = PlayerProfile(appearances)
    basis = f"From {'the latest ' * (len(profile.appearances) < len(appearances))}{_matches(len(profile.appearances))}."
    topics = scouting_topics(profile)
    basis += " What rests on too few shots is left out." if topics else " That is too little play to show a habit."
    findings = [(finding.headline, finding.detail) for finding in profile.findings()]
    return PlayerPage(words.joined(*summary, by=" · "), findings, trends, note, rows, basis, topics)


def _match(match: SeasonMatch, links: Mapping[SeasonMatch, str]) -> MatchRow:
    teams = {player.starts for player in match.about.players}
    sides = [
        (name, team == match.winner_team) for team, name in team_names(match.about.players).items() if team in teams
    ]
    if not match.named:
        sides = [(match.label, False)]
    doubtful = match.stats.points["doubtful"].sum()
    points = words.joined(words.counted(len(match.stats.points), "point"), doubtful and f"{doubtful} in doubt", by=", ")
    date = when(match) if match.date or match.named else "No date"
    return MatchRow(date, match.about.event or "", sides, match.score or "", points, links.get(match, ""))


def _day(match: SeasonMatch) -> datetime.date:
    return match.date or datetime.date.min


def _discipline(match: SeasonMatch) -> str:
    return f"{match.stats.sport.name.capitalize()} {'doubles' if match.about.doubles else 'singles'}"


def _matches(count: int) -> str:
    return words.counted(count, "match", "matches")


def _period(matches: Sequence[SeasonMatch]) -> str:
    dated = [when(match) for match in matches if match.date]
    return " to ".join(dict.fromkeys(dated[:1] + dated[-1:]))
