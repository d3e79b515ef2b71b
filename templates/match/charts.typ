// Draws the blocks of rallysdk/report/match/blocks.py, for the whole match.
#import "/common/style.typ": *

#let paint = rgb("#a3adba")
#let counted(count, word) = str(count) + " " + word + if count != 1 { "s" }
// As `percent` in rallysdk/analysis/terms.py.
#let percent(count, of) = str(calc.clamp(calc.round(100 * count / of), int(count > 0), 99 + int(count == of))) + "%"
#let team-named(key) = for team in data.teams.filter(team => team.key == key) { named(team.name, key) }

#let versus(chart) = {
  let counts = chart.rows.map(row => row.at(1)).flatten().filter(one => one != none and one.of == none)
  let most = calc.max(1, ..counts.map(one => one.ids.len()))
  let share(one) = if one == none { 0 } else { one.ids.len() / if one.of == none { most } else { one.of.len() } }
  let figures(one) = if one == none { ([–],) } else if one.of == none { (strong(str(one.ids.len())),) } else {
    (strong(percent(one.ids.len(), one.of.len())), note[#one.ids.len()/#one.of.len()])
  }
  let bar(one, team, side) = box(width: 100%, height: 4pt, radius: 2pt, fill: wash, place(
    side,
    rect(width: 100% * share(one), height: 4pt, radius: 2pt, fill: team-colour(team)),
  ))
  text(8pt, grid(columns: (1fr, 1fr), align: (left, right), team-named("near"), team-named("far")))
  for (label, (near, far)) in chart.rows {
    block(above: 9pt, grid(
      columns: (1fr, auto, 1fr),
      align: (left + bottom, center + bottom, right + bottom),
      figures(near).join(h(4pt)), text(8pt, fill: soft, label), figures(far).rev().join(h(4pt)),
    ))
    block(above: 4pt, grid(columns: (1fr, 1fr), gutter: 2pt, bar(near, "near", right), bar(far, "far", left)))
  }
}

#let tiles(chart) = grid(columns: (1fr,) * 4, gutter: 12pt, ..chart.tiles.map(tile => {
  let reading = tile.by_set.at("")
  let who = if tile.player != none { (text(8pt, named(tile.player, tile.team)),) } else { () }
  stack(spacing: 6pt, ..who, text(8pt, tile.label), text(15pt, weight: 650, reading.value), note(reading.note))
}))

#let mark(shape, (x, y), unit, colour) = if shape in data.outlines {
  let style = if shape == "winner" { (fill: colour, stroke: 1.2 * unit + white) } else { (fill: ink) }
  place(polygon(..style, ..data.outlines.at(shape).map(((dx, dy)) => ((x + dx) * unit, (y + dy) * unit))))
} else {
  let style = if shape == "in" { (fill: colour.transparentize(50%)) } else { (stroke: 1.4 * unit + colour.transparentize(40%)) }
  place(dx: (x - 4) * unit, dy: (y - 4) * unit, circle(radius: 4 * unit, ..style))
}

#let courts(chart) = {
  let (plan, few) = (chart.plan, chart.panels.len() <= 2)
  let unit = if few { 72mm } else { 41mm } / plan.size.at(0)
  let drawn((start, end), stroke) = place(line(start: start.map(v => v * unit), end: end.map(v => v * unit), stroke: stroke))
  let ((left, top), (right, bottom)) = plan.surface
  grid(columns: (1fr,) * if few { 2 } else { 4 }, align: center, gutter: 4mm, ..chart.panels.map(panel => {
    let colour = team-colour(panel.team)
    text(8pt, named(panel.player, panel.team))
    if chart.cell_size == 0 { h(6pt) + note(counted(panel.marks.len(), "shot")) }
    block(above: 6pt, width: plan.size.at(0) * unit, height: plan.size.at(1) * unit, align(start, {
      place(dx: left * unit, dy: top * unit, rect(width: (right - left) * unit, height: (bottom - top) * unit, fill: rgb("#e9edf2")))
      for cell in panel.cells {
        let (x, y) = cell.corner
        place(dx: x * unit, dy: y * unit, square(size: chart.cell_size * unit, fill: colour.transparentize(100% * (1 - cell.heat.at("")))))
      }
      for ends in plan.lines { drawn(ends, 1.2 * unit + paint) }
      drawn(plan.net, (thickness: 2.5 * unit, paint: ink, cap: "round"))
      for (_, spot, shape) in panel.marks { mark(shape, spot, unit, colour) }
    }))
  }))
  if chart.legend != () {
    let key((shape, label)) = box(width: 10pt, height: 6pt, mark(shape, (6, 6), 0.55pt, soft)) + text(7.5pt, label)
    block(above: 6pt, chart.legend.map(key).join(h(12pt)))
  }
}

#let speeds(chart) = {
  let at(speed) = 100% * speed / chart.ticks.last()
  let upright(speed, stroke) = place(dx: at(speed), line(angle: 90deg, length: 11pt, stroke: stroke))
  let lane((team, dots)) = {
    let middle = (calc.floor((dots.len() - 1) / 2), calc.floor(dots.len() / 2))
    let median = calc.round(middle.map(index => dots.at(index).at(1)).sum() / 2)
    let strip = block(width: 100%, height: 11pt, {
      for tick in chart.ticks { upright(tick, 0.5pt + rule) }
      for (id, speed) in dots {
        place(dx: at(speed) - 1.4pt, dy: (1 + calc.rem(id * 7, 13) / 2) * 1pt, circle(radius: 1.4pt, fill: team-colour(team).transparentize(50%)))
      }
      upright(median, 1.2pt + ink)
    })
    (strip, [#named(str(median), team) #note[#chart.unit · #counted(dots.len(), "shot")]])
  }
  let row(..cells) = block(spacing: 0pt, inset: (y: 2.5pt), stroke: (top: 0.5pt + rule), grid(
    columns: (21mm, 1fr, 32mm),
    column-gutter: (0mm, 4mm),
    align: horizon,
    ..cells,
  ))
  block(below: 7pt, text(8pt, team-named("near") + h(12pt) + team-named("far")))
  for (label, lanes) in chart.rows { row(grid.cell(rowspan: lanes.len(), text(8pt, label)), ..lanes.map(lane).flatten()) }
  row([], block(width: 100%, height: 8pt, for tick in chart.ticks {
    place(dx: at(tick) - 10pt, dy: 2pt, box(width: 20pt, align(center, note(str(tick)))))
  }))
}

#let momentum(chart) = {
  let leads = chart.bars.map(bar => bar.at(1))
  let (most, least) = (calc.max(0, ..leads), calc.min(0, ..leads))
  let y(lead) = 15pt + 62pt * (most - lead) / calc.max(most - least, 4)
  let x(bar) = 100% * bar / calc.max(leads.len(), 24)
  let caption(key, lead) = text(8pt, team-named(key)) + h(6pt) + note(if lead > 0 [led by up to #lead] else [never led])
  caption("near", most)
  block(width: 100%, height: 83pt, spacing: 6pt, {
    for (index, name) in chart.sets {
      place(dx: x(index), line(angle: 90deg, length: 100%, stroke: 0.5pt + rule))
      place(dx: x(index) + 3pt, dy: 1pt, note(name))
    }
    for (index, (_, lead, broke)) in chart.bars.enumerate() {
      let colour = team-colour(if lead > 0 { "near" } else if lead < 0 { "far" })
      let height = calc.max(calc.abs(y(lead) - y(0)), 0.5pt)
      place(dx: x(index + 0.1), dy: calc.min(y(lead), y(0)), rect(width: x(0.8), height: height, fill: colour))
      if broke { place(dx: x(index + 0.5) - 1.4pt, dy: y(lead) + if lead < 0 { 2pt } else { -4.8pt }, circle(radius: 1.4pt, fill: ink)) }
    }
  })
  caption("far", -least)
}

#let draw(chart) = block(breakable: false, width: 100%, above: 15pt, {
  if "title" in chart { heading(level: 2, chart.title) }
  (versus: versus, tiles: tiles, courts: courts, speeds: speeds, momentum: momentum).at(chart.kind)(chart)
  if chart.note != "" { block(above: 8pt, note(chart.note)) }
})
