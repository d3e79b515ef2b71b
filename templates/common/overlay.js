/** One span's tracks, as rallysdk/report/playback.py packs them, and their drawing. */
class RallyTracks {
  static async unpack(text) {
    const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new RallyTracks(await new Response(stream).json());
  }

  constructor({ first_frame, frames, players, courts, events, missing }) {
    const summed = (steps, total = 0) => steps.map((step) => ((total += step) === missing ? NaN : total));
    const [ticks, x, y, inferred] = frames.map((steps) => summed(steps));
    Object.assign(this, { first_frame, courts, events, times_s: ticks.map((tick) => tick / 1e4) });
    this.balls = x.map((_, at) => [x[at], y[at], inferred[at]]);
    this.players = players.map(({ columns, ...player }) => ({ ...player, columns: columns.map((steps) => summed(steps)) }));
  }

  /** The index of the frame on show at a time. Containers round timestamps to a millisecond. */
  indexAt(time_s) {
    return Math.max(this.times_s.findLastIndex((start_s) => start_s <= time_s + 0.0015), 0);
  }

  cameraAt(index) {
    return this.courts.findLast(({ frame }) => frame <= this.first_frame + index)?.camera;
  }

  /** Each player in view, between the stored samples on either side. */
  playersAt(index) {
    return this.players.flatMap(({ name, team, columns: [samples, ...columns] }) => {
      const before = samples.findLastIndex((sample) => sample <= index), after = samples[before] === index ? before : before + 1;
      const [from_s, to_s] = [before, after].map((at) => this.times_s[samples[at]]);
      if (!(to_s - from_s < 0.3)) return [];
      const part = (this.times_s[index] - from_s) / (to_s - from_s) || 0;
      const [x_cm, y_cm, ...pixels] = columns.map((values) => values[before] + (values[after] - values[before]) * part);
      const joint = (number) => pixels.slice(4 + 2 * number, 6 + 2 * number);
      return [{ name, team, place_m: [x_cm / 100, y_cm / 100], box: pixels.slice(0, 4), joint }];
    });
  }
}

class RallyOverlay {
  static COLOURS = { near: "#5fa5ff", far: "#ffa04d", ball: "#f4f95a", hit: "#fff", bounce: "#f4f95a", net: "#ff7ab8" };
  static TRAIL_S = 0.45;
  static EVENT_S = 0.6;

  /** The pixel of a point on the ground, as `Camera.project` gives it; NaN behind the camera. */
  static project([focal, cx, cy, cz, yaw, pitch, roll, k, shiftX, shiftY, stretch], [width, height], [x_m, y_m]) {
    const turn = (a, b, angle) => [a * Math.cos(angle) - b * Math.sin(angle), a * Math.sin(angle) + b * Math.cos(angle)];
    const [right, ahead] = turn(x_m - cx, y_m - cy, yaw), [down, depth] = turn(cz, ahead, pitch);
    const [across, below] = turn(right, down, -roll), scale = depth > 0.05 ? focal / depth : NaN;
    const u = across * scale * stretch, v = below * scale;
    const bend = 2 / (1 + Math.sqrt(Math.max(1 - (16 * k * (u * u + v * v)) / (width ** 2 + height ** 2), 0)));
    return [(width - 1) / 2 + shiftX + u * bend, (height - 1) / 2 + shiftY + v * bend];
  }

  constructor(picture, mini, setup) {
    Object.assign(this, { picture, mini, setup });
  }

  /** Clears a canvas that shows `width` by `height` units, and sets `dot` to the units in one CSS pixel. */
  begin(canvas, width, height) {
    const scale = Math.min(canvas.clientWidth / width, canvas.clientHeight / height) || 1 / 4;
    canvas.width = Math.round(width * scale * devicePixelRatio);
    canvas.height = Math.round(height * scale * devicePixelRatio);
    this.dot = 1 / scale;
    this.pen = Object.assign(canvas.getContext("2d"), { lineCap: "round", lineJoin: "round", textAlign: "center" });
    this.pen.scale(canvas.width / width, canvas.height / height);
  }

  line(points, colour, width, alpha = 1) {
    const pen = Object.assign(this.pen, { strokeStyle: colour, lineWidth: width * this.dot, globalAlpha: alpha });
    pen.beginPath();
    points.forEach((point, at) => (at && !isNaN(points[at - 1][0]) ? pen.lineTo(...point) : pen.moveTo(...point)));
    pen.stroke();
  }

  circle([x, y], radius, colour, { filled = false, alpha = 1 } = {}) {
    const pen = Object.assign(this.pen, { strokeStyle: colour, fillStyle: colour, lineWidth: 1.5 * this.dot, globalAlpha: alpha });
    pen.beginPath();
    pen.arc(x, y, radius * this.dot, 0, 2 * Math.PI);
    filled ? pen.fill() : pen.stroke();
  }

  label(text, x, y, colour, alpha = 1) {
    const font = `600 ${11 * this.dot}px ${getComputedStyle(this.picture).fontFamily}`;
    Object.assign(this.pen, { font, fillStyle: colour, strokeStyle: "#000a", lineWidth: 3 * this.dot, globalAlpha: alpha });
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }

  /** `tracks` may be null, which leaves the picture bare. */
  drawPicture(tracks, index) {
    const { size_px, court, bones } = this.setup, { COLOURS, TRAIL_S, EVENT_S, project } = RallyOverlay;
    this.begin(this.picture, ...size_px);
    if (!tracks) return;
    this.pen.translate(0.5, 0.5); // whole numbers are pixels' centres
    const camera = tracks.cameraAt(index), now_s = tracks.times_s[index];
    for (const [[x0, y0], [x1, y1]] of camera ? court.lines : []) {
      const along = Array.from({ length: 13 }, (_, step) => [x0 + ((x1 - x0) * step) / 12, y0 + ((y1 - y0) * step) / 12]);
      this.line(along.map((point) => project(camera, size_px, point)), "#9ff3e4", 1, 0.6);
    }
    for (const { name, team, box: [left, top, right, bottom], joint } of tracks.playersAt(index)) {
      const seen = bones.map((bone) => bone.map(joint)).filter((ends) => !ends.flat().some(isNaN));
      const outline = [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]];
      for (const ends of seen.length ? seen : [outline]) this.line(ends, COLOURS[team], 1.5);
      if (this.picture.clientWidth > 360) this.label(name, (left + right) / 2, top - 5 * this.dot, COLOURS[team]);
    }
    for (let at = index; at > 0 && now_s - tracks.times_s[at] < TRAIL_S; at--) {
      const fresh = 1 - (now_s - tracks.times_s[at]) / TRAIL_S;
      this.line([at - 1, at].map((end) => tracks.balls[end].slice(0, 2)), COLOURS.ball, 0.5 + 1.5 * fresh, 0.8 * fresh);
    }
    this.circle(tracks.balls[index], 5, COLOURS.ball, { alpha: tracks.balls[index][2] ? 0.45 : 1 });
    for (const { frame, kind, label, pixel } of tracks.events) {
      const age = (now_s - tracks.times_s[frame - tracks.first_frame]) / EVENT_S;
      if (!pixel || !(age >= 0 && age < 1)) continue;
      this.circle(pixel, 7 + 6 * age, COLOURS[kind], { alpha: 1 - age });
      this.label(label, pixel[0], pixel[1] + 24 * this.dot, COLOURS[kind], 1 - age ** 3);
    }
  }

  /** The court from above. The ball goes straight from one contact to the next. */
  drawMini(tracks, index) {
    const { court } = this.setup, { COLOURS } = RallyOverlay;
    if (!court) return;
    const [across, along] = court.half_size_m;
    this.begin(this.mini, 2.7 * across, 2.7 * along);
    this.pen.transform(1, 0, 0, -1, 1.35 * across, 1.35 * along);
    this.pen.fillStyle = "#222b37";
    this.pen.fillRect(-across, -along, 2 * across, 2 * along);
    for (const line of court.lines) this.line(line, "#66738a", 1);
    this.line([[-1.12 * across, 0], [1.12 * across, 0]], "#c5ccd6", 1.5);
    if (!tracks) return;
    const now_s = tracks.times_s[index], placed = tracks.events.filter(({ place_m }) => place_m);
    const next = placed.find(({ time_s }) => time_s > now_s), last = placed.findLast(({ time_s }) => time_s <= now_s);
    for (const event of placed.filter(({ kind, time_s, rally }) => kind !== "hit" && time_s <= now_s && rally === last.rally)) {
      this.circle(event.place_m, 2, COLOURS[event.kind], { alpha: event === last ? 1 : 0.4 });
    }
    for (const { place_m, team } of tracks.playersAt(index)) this.circle(place_m, 4.5, COLOURS[team], { filled: true });
    if (!last || last.rally !== next?.rally) return;
    const part = (now_s - last.time_s) / (next.time_s - last.time_s);
    const ball = last.place_m.map((from, axis) => from + (next.place_m[axis] - from) * part);
    this.line([last.place_m, ball], COLOURS.ball, 1, 0.5);
    this.circle(ball, 2.5, COLOURS.ball, { filled: true });
  }
}
