// The report of a season: `Content` of rallysdk/report/season/content.py.
#import "/common/style.typ": *
#show: report.with(title: isolated(data.title) + " · Season report")

#let (blue, orange) = (team-colour("near"), team-colour("far"))
#let opening(kind, title, summary) = block(below: 12pt, stack(
  spacing: 10pt,
  eyebrow(kind),
  text(19pt, weight: 700, tracking: -0.015em, isolated(title)),
  note(summary),
))
#let linked(url, body) = if url == "" { body } else { link(url, text(fill: blue, body)) }
#let sheet(columns, words, header, rows) = {
  set text(8pt)
  set table(inset: (x: 3pt, y: 4pt), align: (x, y) => if x < words { left } else { right } + if y == 0 { bottom } else { horizon })
  show table.cell.where(y: 0): set text(6.5pt)
  table(columns: columns, table.header(..header), ..rows.flatten())
}

#let trend(one) = {
  let (width, height) = data.chart_size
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
  for bar in chart.bars {
    block(above: 7pt, below: 3pt, grid(columns: (1fr, auto, 8mm), align: (left + bottom, right + bottom, right + bottom), text(7.5pt, bar.label), text(6.5pt, fill: soft, bar.detail), text(7.5pt, weight: 650, bar.value)))
    block(above: 0pt, below: 0pt, width: 100%, height: 3pt, radius: 2pt, fill: wash, block(width: 100% * bar.share, height: 3pt, radius: 2pt, fill: if chart.lost { orange } else { blue }))
  }
  block(above: 6pt, text(6.5pt, fill: soft, chart.note))
}

#let heat-map(map) = {
  let (plan, unit) = (map.plan, 46mm / map.plan.size.at(0))
  let drawn((start, end), stroke) = place(line(start: start.map(v => v * unit), end: end.map(v => v * unit), stroke: stroke))
  let ((left, top), (right, bottom)) = plan.surface
  block(below: 4pt, width: 100%, height: plan.size.at(1) * unit, {
    place(dx: left * unit, dy: top * unit, rect(width: (right - left) * unit, height: (bottom - top) * unit, fill: rgb("#e9edf2")))
    for ((x, y), heat, _) in map.cells {
      place(dx: x * unit, dy: y * unit, square(size: map.cell_size * unit, fill: blue.transparentize(100% * (1 - heat))))
    }
    for ends in plan.lines { drawn(ends, 1.2 * unit + faint) }
    drawn(plan.net, (thickness: 2.5 * unit, paint: ink, cap: "round"))
  })
  text(6.5pt, fill: soft, map.note)
}

#opening("Season report", data.title, data.summary)
#data.warnings.map(warning).join()
#for discipline in data.disciplines {
  heading(discipline.title)
  if discipline.players != () {
    sheet((1fr, ..(13.5mm,) * (1 + discipline.columns.len()), 16mm), 1, ([Player], [Matches], [Won–lost], ..discipline.columns), discipline.players.map(player => {
      let name = text(weight: 600, isolated(player.name))
      (if player.page == none { name } else { link(label(player.key), text(fill: blue, name)) }, str(player.matches), player.record, ..player.cells)
    }))
  }
  block(below: 10pt, note(discipline.note))
  sheet((20mm, 28mm, 1fr, auto, auto, auto), 5, ([Date], [Event], [Players], [Score], [Points], []), discipline.matches.map(match => (
    match.when,
    isolated(match.event),
    match.sides.map(((name, won)) => text(weight: if won { 700 } else { 400 }, isolated(name))).join(note[ v ], default: ""),
    match.score,
    note(match.points),
    linked(match.link, if match.link == "" [] else [Report]),
  )))
}

#for discipline in data.disciplines {
  for player in discipline.players.filter(player => player.page != none) {
    let page = player.page
    pagebreak()
    [#opening(discipline.title, player.name, page.summary) #label(player.key)]
    if page.trends != () {
      heading(outlined: false)[Trends]
      grid(columns: (1fr,) * 4, column-gutter: 5mm, row-gutter: 6mm, ..page.trends.map(trend))
      note(page.trends_note)
    }
    heading(outlined: false)[Match against match]
    sheet((1fr, 18mm, auto, ..discipline.columns.map(name => if name.ends-with("speed") { 15mm } else { 11.5mm })), 3, ([Opponent], [Date], [Result], ..discipline.columns), page.outings.map(row => (
      text(weight: 600, isolated(row.opponent)),
      text(7pt, linked(row.link, row.when)),
      text(7pt, weight: 600, fill: if row.result == "Won" { blue } else { orange }, row.result) + text(7pt, " " + row.score),
      ..row.cells.map(text.with(7pt)),
    )))
    if page.topics != () and page.trends != () { pagebreak() }
    heading("Scouting " + isolated(player.name))
    block(below: 8pt, note(page.scouting_note))
    for (headline, detail) in page.findings {
      block(spacing: 0pt, inset: (y: 7pt), width: 100%, stroke: (top: 0.5pt + rule), text(9.5pt, weight: 600, headline) + h(8pt) + note(detail))
    }
    for topic in page.topics {
      block(above: 15pt, breakable: false, {
        heading(level: 2, outlined: false, topic.title)
        let columns = if topic.map == none { (1fr,) * 3 } else { (46mm, 1fr, 1fr) }
        grid(columns: columns, gutter: 7mm, ..if topic.map != none { (heat-map(topic.map),) }, ..topic.charts.map(bars))
      })
    }
  }
}
