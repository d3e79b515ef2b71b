// Draws the charts of rallysdk/report/charts.py. Those of a match show the whole match.
#import "/common/style.typ": *

#let paint = rgb("#a3adba")
#let counted(count, word) = str(count) + " " + word + if count != 1 { "s" }
// As `percent` in rallysdk/words.py.
#let percent(count, of) = str(calc.clamp(calc.round(100 * count / of), int(count > 0), 99 + int(count == of))) + "%"
#let team-named(key) = for team in data.teams.filter(team => team.key == key) { named(team.name, key) }

#let bar(share, colour, side) = block(width: 100%, height: 4pt, radius: 2pt, fill: wash, place(
  side,
  rect(width: 100% * share, height: 4pt, radius: 2pt, fill: colour),
))

#let versus(chart) = {
  let counts = chart.rows.map(row => row.at(1)).flatten().filter(one => one != none and one.of == none)
  let most = calc.max(1, ..counts.map(one => one.ids.len()))
  let share(one) = if one == none { 0 } else { one.ids.len() / if one.of == none { most } else { one.of.len() } }
  let figures(one) = if one == none { ([–],) } else if one.of == none { (strong(str(one.ids.len())),) } else {
    (strong(percent(one.ids.len(), one.of.len())), note[#one.ids.len()/#one.of.len()])
  }
  text(8pt, grid(columns: (1fr, 1fr), align: (left, right), team-named("near"), team-named("far")))
  for (label, (near, far)) in chart.rows {
    block(above: 9pt, grid(
      columns: (1fr, auto, 1fr),
      align: (left + bottom, center + bottom, right + bottom),
      figures(near).join(h(4pt)), text(8pt, fill: soft, label), figures(far).rev().join(h(4pt)),
    ))
    block(above: 4pt, grid(columns: (1fr, 1fr), gutter: 2pt, bar(share(near), blue, right), bar(share(far), orange, left)))
  }
}

#let tiles(chart) = grid(columns: (1fr,) * 4, gutter: 12pt, ..chart.tiles.map(tile => {
  let shown = tile.by_set.at("")
  let who = if tile.player != none { (text(8pt, named(tile.player, tile.team)),) } else { () }
  stack(spacing: 6pt, ..who, text(8pt, tile.label), text(15pt, weight: 650, shown.value), note(shown.note))
}))

#let mark(shape, (x, y), unit, colour) = if shape in data.outlines {
  let style = if shape == "winner" { (fill: colour, stroke: 1.2 * unit + white) } else { (fill: ink) }
  place(polygon(..style, ..data.outlines.at(shape).map(((dx, dy)) => ((x + dx) * unit, (y + dy) * unit))))
} else {
  let style = if shape == "in" { (fill: colour.transparentize(50%)) } else { (stroke: 1.4 * unit + colour.transparentize(40%)) }
  place(dx: (x - 4) * unit, dy: (y - 4) * unit, circle(radius: 4 * unit, ..style))
}

#let court(chart, panel, width) = {
  let (diagram, colour) = (chart.diagram, team-colour(panel.team))
  let unit = width / diagram.size.at(0)
  let drawn((start, end), stroke) = place(line(start: start.map(v => v * unit), end: end.map(v => v * unit), stroke: stroke))
  let ((left, top), (right, bottom)) = diagram.surface
  block(above: 6pt, width: width, height: diagram.size.at(1) * unit, align(start, {
    place(dx: left * unit, dy: top * unit, rect(width: (right - left) * unit, height: (bottom - top) * unit, fill: rgb("#e9edf2")))
    for cell in panel.cells {
      let (x, y) = cell.corner
      place(dx: x * unit, dy: y * unit, square(size: chart.cell_size * unit, fill: colour.transparentize(100% * (1 - cell.heat.at("")))))
    }
    for ends in diagram.lines { drawn(ends, 1.2 * unit + paint) }
    drawn(diagram.net, (thickness: 2.5 * unit, paint: ink, cap: "round"))
    for (_, spot, shape) in panel.marks { mark(shape, spot, unit, colour) }
  }))
}

#let courts(chart) = {
  let (columns, width) = if chart.panels.len() <= 2 { (2, 72mm) } else { (4, 41mm) }
  grid(columns: (1fr,) * columns, align: center, gutter: 4mm, ..chart.panels.map(panel => {
    text(8pt, named(panel.player, panel.team))
    if chart.cell_size == 0 { h(6pt) + note(counted(panel.marks.len(), "shot")) }
    court(chart, panel, width)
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

#let trend(one) = {
  let (width, height) = one.size
  let unit = 35mm / width
  let at(spot) = (spot.at(0) * unit + 5mm, spot.at(1) * unit * 1.4)
  stack(spacing: 6pt, text(8pt, one.label), text(13pt, weight: 650, one.value) + h(4pt) + text(6.5pt, fill: soft, one.basis))
  block(above: 9pt, below: 7pt, width: 100%, height: at((0, height)).at(1), {
    for (y, limit) in (0, height).zip(one.limits) {
      place(line(start: at((0, y)), end: at((width, y)), stroke: 0.5pt + rule))
      place(dy: at((0, y)).at(1) - 2pt, text(6pt, fill: soft, limit))
    }
    for (spot, lost, _) in one.dots {
      let ((x, y), radius) = (at(spot), one.dot_size * unit * 1.2)
      place(dx: x - radius, dy: y - radius, circle(radius: radius, fill: if not lost { blue }, stroke: 0.5pt + if lost { orange } else { blue }))
    }
    if one.line != () { place(curve(stroke: 0.9pt + ink, curve.move(at(one.line.first())), ..one.line.map(spot => curve.line(at(spot))))) }
  })
  text(6.5pt, fill: soft, one.change)
}

#let bars(chart) = {
  text(8pt, weight: 600, chart.title)
  for row in chart.bars {
    block(above: 7pt, below: 3pt, grid(columns: (1fr, auto, 8mm), align: (left + bottom, right + bottom, right + bottom), text(7.5pt, row.label), text(6.5pt, fill: soft, row.detail), text(7.5pt, weight: 650, row.value)))
    block(spacing: 0pt, bar(row.share, if chart.lost { orange } else { blue }, left))
  }
  block(above: 6pt, text(6.5pt, fill: soft, chart.note))
}

#let draw(chart) = block(breakable: false, width: 100%, above: 15pt, {
  if "title" in chart { heading(level: 2, chart.title) }
  (versus: versus, tiles: tiles, courts: courts, speeds: speeds, momentum: momentum).at(chart.kind)(chart)
  if chart.note != "" { block(above: 8pt, note(chart.note)) }
})
