/** Leads through a queue of points, sends each correction to the server, and shows the match that comes back. */
class ReviewPage {
  constructor(setup) {
    const root = document.getElementById("player");
    this.player = new RallyPlayer(root, setup, (index) => {
      const [start_s, end_s] = setup.spans_s[index];
      return this.request(`tracks?${new URLSearchParams({ start_s, end_s })}`);
    });
    this.player.skip = (count) => this.move(count);
    this.court = new CourtDragger(this);
    root.addEventListener("frame", () => this.markEvent());
    document.getElementById("undo").onclick = () => this.undoLast();
    document.addEventListener("keydown", (event) => this.press(event));
    this.request("state").then((state) => {
      this.match = new ReviewedMatch(state, setup.duration_s);
      this.open(Object.keys(ReviewedMatch.QUEUES).find((name) => this.match.queue(name).length), false);
    }, (error) => this.tell(error.message, "failed"));
  }

  async request(path, told) {
    const sent = told && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(told) };
    const answer = await fetch(path, sent).catch(() => Promise.reject(new Error("rally review has stopped. Start it again: earlier corrections are saved.")));
    const content = await answer.json();
    if (content.error) throw new Error(content.error);
    return content;
  }

  add(type, fields) {
    return this.change("add", { type, ...fields });
  }

  undoLast() {
    if (this.match.corrections.length) this.change("undo", this.match.corrections.at(-1).told);
  }

  /** Whether it was done. One at a time, since each is aimed at what is on show. */
  async change(action, told) {
    if (this.busy) return false;
    const bar = document.querySelector("#status progress"), slow = told.type === "MoveCourt";
    const watch = slow && setInterval(() => this.request("progress").then(({ share }) => (bar.value = share), () => {}), 400);
    this.busy = document.body.ariaBusy = true;
    this.tell(slow ? "Measuring the match again…" : "Saving…", "busy");
    Object.assign(bar, { hidden: !slow, value: 0 });
    try {
      this.match = new ReviewedMatch(await this.request(action, told), this.player.setup.duration_s);
      this.item = action === "add" && told.type === "AddEvent" ? this.match.at(told.time_s) : this.match.nearest(this.item.span.start_s);
      this.tell(`${action === "add" ? "Saved" : "Undone"}: ${this.match.describe(told)}`, "saved");
      this.load(!(this.item.span.start_s <= this.player.time_s + 0.1 && this.player.time_s <= this.item.span.end_s + 0.1));
      return true;
    } catch (error) {
      this.tell(error.message, "failed");
      this.draw(["SetScore", "NamePlayers"].includes(told.type) ? [] : undefined); // what was typed stays, to be mended
      return false;
    } finally {
      clearInterval(watch);
      bar.hidden = true;
      this.busy = document.body.ariaBusy = false;
    }
  }

  tell(text, kind) {
    const status = Object.assign(document.getElementById("status"), { hidden: false, className: kind });
    status.firstElementChild.textContent = text;
    clearTimeout(this.fading);
    if (kind !== "busy") this.fading = setTimeout(() => (status.hidden = true), kind === "failed" ? 12000 : 3000);
  }

  setWinner(end) {
    if (this.item.rallies.length) this.add("SetWinner", { time_s: this.item.shots.at(-1).time_s, end });
  }

  open(queue, playing = true) {
    this.queue = queue;
    this.select(this.match.queue(queue)[0] ?? this.item, playing);
  }

  /** The queue and the item that come next or before. When a queue ends, the next one begins. */
  following(count) {
    const { start_s } = this.item.span, names = Object.keys(ReviewedMatch.QUEUES), own = this.match.queue(this.queue);
    const item = count > 0 ? own.find(({ span }) => span.start_s > start_s) : own.findLast(({ span }) => span.start_s < start_s);
    const later = count > 0 && names.slice(names.indexOf(this.queue) + 1).find((name) => this.match.queue(name).length);
    return item ? [this.queue, item] : later && [later, this.match.queue(later)[0]];
  }

  move(count) {
    const [queue, item] = this.following(count) || [];
    if (item) (this.queue = queue), this.select(item);
  }

  /** Among the close calls it stops on the landing; elsewhere it plays the rally that ended the point. */
  async select(item, playing = true) {
    this.court.stop();
    this.item = item;
    const close = this.queue === "close" ? item.events.findLastIndex((event) => event.close) : -1;
    await this.load(true);
    if (item !== this.item) return;
    if (close >= 0) return this.showAt((item.events[close + 1] ?? item.events[close]).time_s);
    if (item.rallies.length > 1) await this.player.seek(item.rallies.at(-1).span_s[0]);
    if (playing) this.player.toggle();
  }

  load(fromStart) {
    const { player, item: { span } } = this;
    this.draw();
    player.reload([[span.start_s, span.end_s]]);
    if (fromStart) return player.cue([span]);
    player.list = [span];
  }

  /** A rally that was missed lies there. */
  showPause() {
    const { items } = this.match, { start_s, end_s } = this.item.span;
    const from_s = Math.max(Math.min(items[items.indexOf(this.item) - 1]?.span.end_s ?? 0, start_s), start_s - ReviewedMatch.MAX_GAP_S);
    this.player.reload([[from_s, end_s]]);
    this.player.play([{ start_s: from_s, end_s }]);
  }

  showAt(time_s) {
    this.player.pause();
    return this.player.seek(time_s + this.player.setup.frame_s / 2); // a contact belongs to its nearest frame
  }

  async goTo(time_s) {
    await this.select(this.match.at(time_s), false);
    this.showAt(time_s);
  }

  /** The last of the events that has happened, of that kind if one is given. */
  eventNow(kind) {
    const now_s = this.player.time_s + this.player.setup.frame_s / 2;
    return this.item?.events.findLast((event) => event.time_s <= now_s && (!kind || event.kind === kind));
  }

  markEvent() {
    const shot = this.eventNow("hit");
    for (const row of document.querySelectorAll(".events li")) row.classList.toggle("marked", row.event === shot);
  }

  press(event) {
    if (!this.item || event.altKey || event.target.closest("input:not([type=range]), select")) return;
    const call = (call) => () => this.eventNow("hit") && this.add("SetCall", { time_s: this.eventNow("hit").time_s, call });
    const step = (count) => () => {
      const { events } = this.item, next = events[events.indexOf(this.eventNow()) + count];
      if (next) this.showAt(next.time_s);
    };
    const undo = () => this.undoLast();
    const actions = event.ctrlKey || event.metaKey ? { z: undo } : {
      1: () => this.setWinner("near"), 2: () => this.setWinner("far"), i: call("in"), x: call("out"), t: call("net"),
      j: step(-1), l: step(1), u: undo, escape: () => this.court.stop(),
    };
    const action = actions[event.key.toLowerCase()];
    if (action) event.preventDefault(), action();
  }

  draw(parts = Object.keys(VIEWS)) {
    const focused = document.activeElement.dataset.key;
    for (const id of parts) document.getElementById(id).replaceChildren(...[VIEWS[id](this)].flat().filter(Boolean));
    document.getElementById("undo").disabled = !this.match.corrections.length;
    if (focused) document.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
    const list = document.getElementById("queue"), current = list.querySelector("[aria-current=true]");
    if (current) list.scrollTop = current.offsetTop - list.offsetTop - list.clientHeight / 2;
    this.markEvent();
  }
}
