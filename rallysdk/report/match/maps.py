"""The maps: half a court from above, with the player always playing up the page."""

import polars as pl

from rallysdk import words
from rallysdk.report.charts import ALL_SETS, OUTLINES, CourtMap, HalfCourt, HeatCell, Place, PlayerMap
from rallysdk.report.match.playlist import OUTCOMES, Playlist
from rallysdk.statistics.definitions import IS_SERVE
from rallysdk.statistics.match import MatchStatistics, in_set
from rallysdk.statistics.per_frame import coverage, from_own_end
from rallysdk.timeline.timeline import Timeline

_EDGE, _CELLS_IN_HALF_COURT = 9, 14
_LEGEND = {"in": "Landed in", "early": "Returned from here"} | {name: OUTCOMES[name] for name in OUTLINES}


def placement_map(stats: MatchStatistics, playlist: Playlist, *, serves: bool) -> CourtMap | None:
    court, about = stats.sport.court, stats.about
    view = HalfCourt(court, 1.2 * (court.singles_service_depth_m[1] if serves else court.half_length_m))
    shots = stats.shots.filter(IS_SERVE if serves else ~IS_SERVE)
    shape = pl.when(outcome="in", end_kind="next_hit").then(pl.lit("early")).otherwise("outcome")
    placed = shots.drop_nulls(["right_m", "ahead_m", "outcome", "player"]).with_columns(shape=shape)
    if serves and stats.sport.ball.plays_on_after_bounce:
        placed = placed.filter(pl.col("shape") != "early")  # it must have bounced, unseen
    if placed.is_empty():
        return None
    panels = []
    for player in about.players:
        own = placed.filter(player=player.name).sort(pl.col("outcome") != "in", maintain_order=True)
        marks = zip(playlist.ids(own), own["right_m", "ahead_m", "shape"].rows(), strict=True)
        panels.append(
            PlayerMap(player.name, player.starts, [(n, view.point(x, y, _EDGE), s) for n, (x, y, s) in marks])
        )
    shapes, unplaced = set(placed["shape"]), len(shots) - len(placed)
    note = words.joined(
        "Each player hits from the bottom, whichever end they were at.",
        unplaced and f"Left out, as the landing was not seen or not sure: {words.counted(unplaced, 'shot')}.",
    )
    legend = [(name, label) for name, label in _LEGEND.items() if name in shapes]
    title = f"Where {'serves' if serves else 'rally shots'} went"
    return CourtMap(title, note, view.diagram(about.doubles), [one for one in panels if one.marks], legend)


def coverage_map(timeline: Timeline, stats: MatchStatistics, playlist: Playlist) -> CourtMap | None:
    court, about = stats.sport.court, timeline.about
    view = HalfCourt(court, -court.half_length_m - court.run_off_m[1] / 2)
    cell_m = court.half_length_m / _CELLS_IN_HALF_COURT
    # Time spent beyond the drawing counts in its outermost whole cells.
    across, back = view.width_m / 2 // cell_m, -view.reach_m // cell_m
    drawn = {
        "column": (pl.col("right_m") // cell_m).clip(-across, across - 1),
        "row": (pl.col("ahead_m") // cell_m).clip(-back, -1),
    }
    time = coverage(timeline.players, stats.rallies.lazy(), cell_m=cell_m).with_columns(**drawn)
    if time.is_empty():
        return None
    time = time.join(stats.rallies["rally", "set"], on="rally")
    hits = stats.shots.with_columns(right_m=from_own_end("hit_x_m"), ahead_m=from_own_end("hit_y_m"))
    hits = hits.drop_nulls(["right_m", "ahead_m"]).with_columns(**drawn)

    def corners(rows: pl.DataFrame) -> list[Place]:
        return [view.point(column * cell_m, (row + 1) * cell_m) for column, row in rows["column", "row"].rows()]

    panels = []
    for player in about.players:
        cells = dict[Place, HeatCell]()
        for number in (None, *stats.sets):
            spent = in_set(time, number).filter(player=player.name).group_by(*drawn).agg(pl.sum("frames"))
            spent = spent.sort("column", "row").with_columns(heat=(pl.col("frames") / pl.max("frames")) ** 0.7)
            for corner, heat in zip(corners(spent), spent["heat"], strict=True):
                cells.setdefault(corner, HeatCell(corner, {}, [])).heat[str(number or ALL_SETS)] = round(heat, 3)
        own = hits.filter(player=player.name)
        for index, corner in zip(playlist.ids(own), corners(own), strict=True):
            if cell := cells.get(corner):
                cell.ids.append(index)
        panels.append(PlayerMap(player.name, player.starts, cells=[*cells.values()]))
    note = "The stronger the colour, the more of the rallies was spent there. The net is at the top."
    return CourtMap(
        "Court coverage", note, view.diagram(about.doubles), panels, cell_size=round(view.length(cell_m), 1)
    )
