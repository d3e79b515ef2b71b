"""What a match's report says, for the HTML page and the PDF to draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from rallysdk import words
from rallysdk.report import labels
from rallysdk.report.charts import OUTLINES, Chart, Ids, Place, Section
from rallysdk.report.match.counts import CountCharts
from rallysdk.report.match.maps import coverage_map, placement_map
from rallysdk.report.match.measurements import MeasurementCharts
from rallysdk.report.match.playlist import OUTCOMES, Playlist, PlaylistItem
from rallysdk.sports import SPORTS
from rallysdk.sports.scoring import TEAMS
from rallysdk.statistics.display_names import set_name, stroke_name, team_names
from rallysdk.statistics.findings import match_findings
from rallysdk.statistics.match import MatchStatistics
from rallysdk.timeline.timeline import Player, Timeline
from rallysdk.units import Units


@dataclass(frozen=True)
class Team:
    key: str
    name: str
    players: list[Player]
    score: list[tuple[str, bool]] = field(default_factory=list)
    """Its half of each part of the score, and whether that is the greater half."""


@dataclass(frozen=True)
class Headline:
    who: str | None
    team: str | None
    text: str
    detail: str
    ids: Ids


@dataclass(frozen=True)
class Filter:
    facet: str
    name: str
    choices: list[tuple[str, str]]


@dataclass(frozen=True)
class MatchReport:
    title: str
    tags: list[str]
    """The sport, the event and the like."""
    summary: str
    teams: list[Team]
    warnings: list[str]
    empty: str | None = None
    """Why there is nothing more, if so."""
    score_note: str = ""
    findings: list[Headline] = field(default_factory=list)
    no_findings: str = "There is too little play here to tell a pattern from chance."
    filters: list[Filter] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    items: list[PlaylistItem] = field(default_factory=list)
    doubtful: Ids = field(default_factory=list)
    outlines: Mapping[str, Sequence[Place]] = field(default_factory=lambda: OUTLINES)


def match_report(timeline: Timeline, units: Units = "kmh") -> MatchReport:
    heading = _heading(timeline)
    if timeline.about.sport not in SPORTS:
        return replace(heading, empty="No court was found")
    stats = MatchStatistics.of(timeline)
    if stats.shots.is_empty():
        return replace(heading, empty="No play was found")
    playlist = Playlist(stats, units)
    counts = words.counted(len(stats.points), "point"), words.counted(len(stats.shots), "shot")
    score, score_note = _score(stats)
    return replace(
        heading,
        summary=" · ".join([*counts, heading.summary]),
        teams=[replace(team, score=score[team.key]) for team in heading.teams],
        score_note=score_note,
        findings=[
            Headline(f.player, f.team, f.headline, f.detail, sorted(playlist.ids(f.samples)))
            for f in match_findings(stats)
        ],
        filters=_filters(stats),
        sections=_sections(timeline, stats, playlist, units),
        items=playlist.items,
        doubtful=playlist.ids(stats.points.filter("doubtful")),
    )


def _heading(timeline: Timeline) -> MatchReport:
    about, source = timeline.about, timeline.about.source
    names = team_names(about.players)
    teams = [Team(key, names[key], own) for key in TEAMS if (own := [p for p in about.players if p.starts == key])]
    game = about.sport and f"{about.sport.capitalize()}{' doubles' * about.doubles}"
    date = about.date and words.day(about.date)
    tags = [game, about.event, date, about.format, "Simulated match" if source.simulated else None]
    summary = words.joined(f"{words.duration(source.duration_s)} of video", teams and source.name, by=" · ")
    title = " v ".join(team.name for team in teams) or source.name
    return MatchReport(title, [tag for tag in tags if tag], summary, teams, about.warnings)


def _score(stats: MatchStatistics) -> tuple[dict[str, list[tuple[str, bool]]], str]:
    """The last score that is known, or else the points won; and which of these it is."""
    scored = stats.points.drop_nulls("score")
    if len(scored):
        pairs = [pair.split("-") for pair in scored["score"][-1].split()]
        note = "Score" if scored["set"].count() else "Score, as far as the play shows it"
    else:
        won = stats.samples.filter("passed", statistic="points_won")
        pairs, note = [[str(len(won.filter(team=team))) for team in TEAMS]] * bool(len(won)), "Points won"
    halves = {
        team: [(pair[own], _rank(pair[own]) > _rank(pair[1 - own])) for pair in pairs] for own, team in enumerate(TEAMS)
    }
    return halves, note if pairs else ""


def _rank(half: str) -> float:
    return int(half) if half.isdecimal() else float("inf")  # an advantage


def _filters(stats: MatchStatistics) -> list[Filter]:
    sport, unit = stats.sport, set_name(stats.sport)
    strokes, outcomes = (set(stats.shots[column]) for column in ("stroke", "outcome"))
    filters = [
        Filter("player", "player", [(player.name, player.name) for player in stats.about.players]),
        Filter("set", unit, [(str(number), f"{unit.capitalize()} {number}") for number in stats.sets]),
        Filter("stroke", "stroke", [(key, stroke_name(key).capitalize()) for key in sport.strokes if key in strokes]),
        Filter("outcome", "outcome", [(key, label) for key, label in OUTCOMES.items() if key in outcomes]),
    ]
    return [one for one in filters if one.choices]


def _sections(timeline: Timeline, stats: MatchStatistics, playlist: Playlist, units: Units) -> list[Section]:
    counts, measures = CountCharts(stats, playlist), MeasurementCharts(timeline, stats, playlist, units)
    versus, note = counts.versus, partial(labels.placement_note, stats.sport)
    length = "Only shots that landed in count." if stats.sport.ball.plays_on_after_bounce else ""
    rows: dict[tuple[str, str], list[Sequence[Chart | None]]] = {
        ("overview", "Overview"): [[versus("Head to head", labels.OVERVIEW)], [counts.momentum()]],
        ("serve", "Serve and return"): [
            [versus("Serving", labels.SERVE)],
            [placement_map(stats, playlist, serves=True)],
            [
                versus("Serve direction", labels.SERVE_ZONES, note("serves")),
                versus("Return depth", labels.RETURNS, note("returns")),
            ],
        ],
        ("placement", "Placement"): [
            [placement_map(stats, playlist, serves=False)],
            [
                versus("Direction", labels.DIRECTIONS, note("shots")),
                versus("Depth", labels.DEPTHS, note("shots")),
            ],
        ],
        ("rallies", "Rallies"): [
            [measures.pace()],
            [
                versus("Points won by rally length", labels.LENGTHS, length),
                versus("How points ended", labels.ENDINGS, "Forced and unforced errors are not told apart."),
            ],
            counts.endings(labels.strokes(stats.sport), "by stroke", "Stroke unsure"),
            counts.endings(labels.ZONES, "by position", "Position unsure"),
        ],
        ("speed", "Speed"): [[measures.fastest()], *([chart] for chart in measures.speeds())],
        ("movement", "Movement"): [[measures.distances()], [coverage_map(timeline, stats, playlist)]],
        ("trust", "How far to trust it"): [[measures.trust()]],
    }
    sections = (Section(*name, [[*filter(None, row)] for row in own if any(row)]) for name, own in rows.items())
    return [section for section in sections if section.rows]
