/** Draws a match's charts (rallysdk/report/charts.py). It counts only the shots and points that pass the filters. */
const SVG_TAGS = new Set(["svg", "g", "rect", "line", "circle", "polygon", "text", "title"]);

/** An element from `tag.class.class`. Strings become text, never markup; `play` makes it play `[title, ids]`. */
function make(selector, { play, ...attributes } = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (play && play[1].length) {
    element.playlist = play;
    element.setAttribute("data-play", "");
    if (tag !== "button") element.setAttribute("role", "button");
  } else if (tag === "button") element.disabled = true;
  for (const child of children.flat(2)) if (child) element.append(child);
  return element;
}

const counted = (count, word) => `${count.toLocaleString("en")} ${word}${count === 1 ? "" : "s"}`;
/** As `percent` in rallysdk/words.py. */
const percent = (count, of) => `${Math.min(Math.max(Math.round((100 * count) / of), count ? 1 : 0), count < of ? 99 : 100)}%`;
const named = (name, team) => make(`span.name.${team ?? ""}`, {}, make("bdi", {}, name));

class Charts {
  /** `chosen` has the value of each filter, or "". */
  constructor(report, chosen) {
    Object.assign(this, { report, chosen, set: chosen.set ?? "" });
    const active = Object.entries(chosen).filter(([, value]) => value);
    this.passes = report.items.map(({ facets }) => active.every(([facet, value]) => !(facet in facets) || facets[facet] === value));
    this.teams = report.teams.filter(({ players }) => !chosen.player || players.some(({ name }) => name === chosen.player));
  }

  kept(ids) {
    return ids.filter((id) => this.passes[id]);
  }

  draw(block) {
    const title = block.title && make("h3", {}, block.title), note = block.note && make("p.note", {}, block.note);
    return make(`div.card.block.${block.kind}`, {}, title, this[block.kind](block), note);
  }

  sides(teams = this.report.teams) {
    return make("div.sides", {}, teams.map(({ name, key }) => named(name, key)));
  }

  /** The attributes and the tooltip of a mark that stands for one shot or point. */
  single(id) {
    const { clock, who, what, aside } = this.report.items[id], text = [clock, who, what, aside].filter(Boolean).join(" · ");
    return [{ play: [text, [id]] }, make("title", {}, text)];
  }

  versus({ title, rows }) {
    const most = Math.max(1, ...rows.flatMap(([, tallies]) => tallies.map((tally) => (tally && !tally.of ? this.kept(tally.ids).length : 0))));
    const side = (label, tally, key) => {
      const team = this.teams.find((team) => team.key === key), ids = this.kept(tally?.ids ?? []);
      const of = tally?.of && this.kept(tally.of).length, known = team && tally && of !== 0;
      const share = known ? ids.length / (of ?? most) : 0, name = `${team?.name ?? ""} · ${title} · ${label}`;
      const value = !known ? "–" : of ? percent(ids.length, of) : `${ids.length}`, basis = known && of ? `${ids.length}/${of}` : "";
      return make(`button.tally.${key}`, { play: known && [name, ids], "aria-label": `${name}: ${value} ${basis}` },
        make("b", {}, value), make("span.note", {}, basis), make("span.track", {}, make("i", { style: `width:${100 * share}%` })));
    };
    const row = ([label, [near, far]]) => make("div.contest", {}, side(label, near, "near"), make("span.label", {}, label), side(label, far, "far"));
    return [this.sides(), rows.map(row)];
  }

  tiles({ tiles }) {
    const tile = ({ label, by_set, player, team }) => {
      const { value, note, ids } = by_set[this.set] ?? { value: "–", note: "not measured", ids: [] };
      return make("button.tile", { play: [[player, label].filter(Boolean).join(" · "), ids] },
        player && named(player, team), make("span", {}, label), make("b", {}, value), make("span.note", {}, note));
    };
    return make("div", {}, tiles.filter(({ player }) => !player || this.shows(player)).map(tile));
  }

  shows(player) {
    return !this.chosen.player || this.chosen.player === player;
  }

  shape(name, [x, y], attributes, tooltip) {
    const outline = this.report.outlines[name], points = outline?.map(([dx, dy]) => `${x + dx},${y + dy}`).join(" ");
    return make(`${outline ? "polygon" : "circle"}.mark.${name}`, { ...attributes, ...(outline ? { points } : { cx: x, cy: y, r: 4 }) }, tooltip);
  }

  courts({ title, panels, legend, cell_size }) {
    const panel = ({ player, team, marks, cells }) => {
      const shown = marks.filter(([id]) => this.passes[id]), name = `${player} · ${title}`;
      const cell = ({ corner: [x, y], heat, ids }) => {
        const own = this.kept(ids), size = { width: cell_size, height: cell_size };
        return heat[this.set] && make("rect.mark.cell", { x, y, ...size, "fill-opacity": heat[this.set], play: [`${player} · Hit from here`, own] },
          make("title", {}, `${counted(own.length, "shot")} hit from here`));
      };
      const court = document.querySelector(`template[data-court="${title}"]`).content.firstElementChild.cloneNode(true);
      for (const [key, value] of Object.entries({ class: "roving", role: "group", "aria-label": name })) court.setAttribute(key, value);
      court.querySelector(".surface").after(...cells.map(cell).filter(Boolean));
      court.append(...shown.map(([id, place, shape]) => this.shape(shape, place, ...this.single(id))));
      return make(`figure.${team}`, {},
        make("figcaption", {}, named(player, team), !cell_size && make("button.note", { play: [name, shown.map(([id]) => id).sort((a, b) => a - b)] }, counted(shown.length, "shot"))),
        court);
    };
    const key = ([shape, label]) => make("span", {}, make("svg", { viewBox: "-9 -9 18 18" }, this.shape(shape, [0, 0])), label);
    return [make("div.panels", {}, panels.filter(({ player }) => this.shows(player)).map(panel)), legend.length && make("div.legend", {}, legend.map(key))];
  }

  speeds({ title, unit, ticks, rows }) {
    const at = (speed) => `${(100 * speed) / ticks.at(-1)}%`, upright = (name, speed) => make(`line.${name}`, { x1: at(speed), x2: at(speed), y1: 1, y2: 23 });
    const lane = (label, { team, dots }) => {
      const median = Math.round((dots[(dots.length - 1) >> 1][1] + dots[dots.length >> 1][1]) / 2);
      const name = `${this.report.teams.find(({ key }) => key === team).name} · ${label}, fastest first`;
      const dot = ([id, speed]) => {
        const [attributes, tooltip] = this.single(id);
        return make("circle.mark.in", { ...attributes, cx: at(speed), cy: 6 + ((id * 7) % 13), r: 2.6 }, tooltip);
      };
      return [
        make(`svg.roving.${team}`, { role: "group", "aria-label": `${title} · ${label}` }, ticks.map((tick) => upright("grid", tick)), dots.map(dot), upright("median", median)),
        make(`button.${team}`, { play: [name, dots.map(([id]) => id).reverse()], title: name }, make("b.name", {}, `${median}`), make("span.note", {}, ` ${unit} · ${counted(dots.length, "shot")}`)),
      ];
    };
    const row = ([label, lanes]) => {
      const shown = lanes.map(({ team, dots }) => ({ team, dots: dots.filter(([id]) => this.passes[id]) })).filter(({ dots }) => dots.length);
      return shown.length && make("div.strokes", { style: `--lanes:${shown.length}` }, make("span", {}, label), shown.map((one) => lane(label, one)));
    };
    const axis = make("svg", {}, ticks.map((tick) => make("text", { x: at(tick), y: 12, "text-anchor": "middle" }, `${tick}`)));
    return [this.sides(this.teams), rows.map(row), make("div.strokes", {}, axis)];
  }

  momentum({ title, bars, sets }) {
    const leads = bars.map(([, lead]) => lead), most = Math.max(0, ...leads), least = Math.min(0, ...leads);
    const y = (lead) => 26 + (152 * (most - lead)) / Math.max(most - least, 4), x = (bar) => `${(100 * bar) / Math.max(bars.length, 24)}%`;
    const bar = ([id, lead, broke], index) => {
      const [attributes, tooltip] = this.single(id), team = lead > 0 ? "near" : lead < 0 ? "far" : "";
      return make(`g.${team}.${this.passes[id] ? "" : "muted"}`, attributes, tooltip,
        make("rect.reach", { x: x(index), width: x(1), y: 18, height: 170 }),
        make("rect.swing", { x: x(index + 0.1), width: x(0.8), y: Math.min(y(lead), y(0)), height: Math.max(Math.abs(y(lead) - y(0)), 1) }),
        broke && make("circle.mark", { cx: x(index + 0.5), cy: y(lead) + (lead < 0 ? 6 : -6), r: 2.6 }));
    };
    const start = ([index, name]) => [make("line.grid", { x1: x(index), x2: x(index), y1: 2, y2: 190 }), make("text", { x: x(index), dx: 5, y: 12 }, name)];
    const caption = (key, lead) => {
      const team = this.report.teams.find((team) => team.key === key);
      return team && make("div.sides", {}, named(team.name, key), make("span.note", {}, lead ? `led by up to ${lead}` : "never led"));
    };
    return [caption("near", most), make("svg.roving", { role: "group", "aria-label": title }, sets.map(start), bars.map(bar)), caption("far", -least)];
  }
}
