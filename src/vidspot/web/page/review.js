// Marks and finds. The table on disk is the truth about marks; this only mirrors it.

import { card } from "./cards.js";
import { ask, byId, clamp, clock, say } from "./common.js";

const DOUBTFUL = 0.15;
const MOVED_SECONDS = 0.5;
const [MOST_CARDS, MOST_DAMAGE] = [200, 3];
const [BUSY_POLL_MS, IDLE_POLL_MS] = [100, 1500];

const same = (a, b) => a && b && a.label === b.label && a.frame === b.frame && a.end_frame === b.end_frame;

export class Review {
  marks = [];
  finds = [];
  curves = [];
  chosen = null;
  #undos = [];
  #turn = Promise.resolve();
  #isSearching = false;
  #hasSearched = false;
  #timer;

  constructor(video, { onChoose, onDraw, onOutline }) {
    Object.assign(this, { video, onChoose, onDraw, onOutline });
  }

  get threshold() {
    return Number(byId("threshold").value);
  }

  /** The doubtful ones first, on either side of the threshold: an answer to those teaches the most. */
  get offered() {
    const doubt = (find) => Math.abs(find.score - this.threshold);
    return this.finds.filter((find) => find.score >= this.threshold - DOUBTFUL).sort((a, b) => doubt(a) - doubt(b));
  }

  /** In turn, so that quick keys cannot overtake one another or an older answer replace a newer. */
  #inTurn(work) {
    const done = this.#turn.then(work);
    this.#turn = done.catch(() => {});
    return done;
  }

  change(added, removed = [], isUndo = false) {
    return this.#inTurn(async () => {
      const gone = await ask(`${this.video.path}/marks`, { added, removed });
      if (!isUndo) this.#undos.push([gone, added]);
      byId("undo").disabled = !this.#undos.length;
      await this.#refresh(true);
      const canLearn = this.marks.some((mark) => mark.match) || byId("sentence").value.trim();
      if (this.#hasSearched && canLearn) await this.#start();
    });
  }

  async undo() {
    await this.#turn;
    if (!this.#undos.length) return;
    // Or its card would go on showing the change.
    this.choose(null);
    await this.change(...this.#undos.pop(), true);
  }

  search() {
    return this.#inTurn(() => this.#start());
  }

  async #start() {
    await ask(`${this.video.path}/search`, { sentence: byId("sentence").value });
    this.#isSearching = true;
    await this.#refresh();
  }

  cancel() {
    return this.#inTurn(() => ask(`${this.video.path}/cancel`, {}).then(() => this.#refresh()));
  }

  refresh(withFinds) {
    return this.#inTurn(() => this.#refresh(withFinds));
  }

  async #refresh(withFinds = false) {
    clearTimeout(this.#timer);
    try {
      const { answer, marks, labels, damage, outline, search } = await ask(`${this.video.path}/state`);
      const hasEnded = this.#isSearching && !search?.running;
      const isStale = withFinds || hasEnded || answer !== byId("finds").dataset.answer || JSON.stringify(marks) !== JSON.stringify(this.marks);
      this.#isSearching = Boolean(search?.running);
      if (hasEnded && search?.error) say(search.error, true);
      if (isStale) {
        const { searched, finds, curves } = await ask(`${this.video.path}/finds`);
        Object.assign(this, { marks, finds, curves });
        this.#followChosen();
        [this.#hasSearched, byId("finds").dataset.answer] = [searched, answer];
        byId("labels").replaceChildren(...labels.map((label) => new Option(label)));
        this.render();
      }
      byId("searching").hidden = !this.#isSearching;
      byId("doing").textContent = search?.doing || "Learning from the marks";
      if (search?.doing) byId("progress").value = search.share;
      else byId("progress").removeAttribute("value");
      const stretches = damage.slice(0, MOST_DAMAGE).map((stretch) => stretch.map((edge) => clock(edge)).join(" to "));
      const more = damage.length > MOST_DAMAGE ? ` and ${damage.length - MOST_DAMAGE} more` : "";
      byId("damage").textContent = damage.length ? `Damaged or missing, and not searched: ${stretches.join(", ")}${more}` : "";
      this.onOutline(outline);
    } finally {
      this.#timer = setTimeout(() => this.refresh(), this.#isSearching ? BUSY_POLL_MS : IDLE_POLL_MS);
    }
  }

  /** A new answer may move the chosen find a little. It is still the same one, and must not be offered again. */
  #followChosen() {
    const { chosen, video } = this;
    if (!chosen?.isFind) return;
    const middleOf = (find) => (video.edges[find.frame] + video.edges[find.end_frame ?? find.frame]) / 2;
    const apart = (find) => Math.abs(middleOf(find) - middleOf(chosen.original));
    const reach = Math.max(MOVED_SECONDS, middleOf(chosen.original) - video.edges[chosen.original.frame]);
    const near = this.finds.filter((find) => find.label === chosen.original.label && apart(find) <= reach);
    chosen.original = near.sort((a, b) => apart(a) - apart(b))[0] ?? chosen.original;
  }

  choose(moment) {
    // A copy, so that a find can be nudged before it is accepted.
    this.chosen = moment && { ...moment, original: moment, isFind: this.finds.includes(moment) };
    this.onChoose(this.chosen);
    if (this.chosen?.isFind) ask(`${this.video.path}/consider`, { find: moment, sentence: byId("sentence").value });
    this.render();
    document.querySelector(".card.chosen")?.scrollIntoView({ block: "nearest" });
  }

  step(by) {
    const offered = this.offered;
    const place = offered.findIndex((find) => same(find, this.chosen?.original));
    if (offered.length) this.choose(offered.at(place < 0 ? Math.min(by, 0) : (place + by) % offered.length));
  }

  async answer(match, moment = this.chosen) {
    if (!moment) return;
    const isChosen = same(moment.original ?? moment, this.chosen?.original);
    if (moment.isFind === false) {
      if (!match) await this.remove(moment.original);
      return;
    }
    const edited = isChosen ? this.chosen : moment;
    this.finds = this.finds.filter((find) => !same(find, edited.original ?? edited));
    if (isChosen) this.choose(this.offered[0] ?? null);
    await this.change([{ ...(match ? edited : (edited.original ?? edited)), match }]);
  }

  async remove(mark) {
    if (same(mark, this.chosen?.original)) this.choose(null);
    await this.change([], [mark]);
  }

  async nudge(by, isEnd) {
    const { chosen, video } = this;
    if (!chosen || chosen.frame === null) return;
    const endsHere = isEnd && chosen.end_frame !== null;
    if (endsHere) chosen.end_frame = clamp(chosen.end_frame + by, chosen.frame + 1, video.frames);
    else chosen.frame = clamp(chosen.frame + by, 0, (chosen.end_frame ?? video.frames) - 1);
    this.onChoose(chosen, endsHere ? chosen.end_frame - 1 : chosen.frame);
    await this.edit({});
  }

  /** A mark changes on disk at once; a find, when it is accepted. */
  async edit(changes) {
    const chosen = Object.assign(this.chosen, changes);
    if (chosen.isFind) return this.render();
    const { original, isFind, ...edited } = chosen;
    chosen.original = edited;
    await this.change([edited], [original]);
  }

  render() {
    const { video, threshold, chosen } = this;
    const cardOf = (moment, look, actions) => {
      const isChosen = same(moment, chosen?.original);
      const classes = [...look.classes, isChosen && "chosen"];
      return card(video, isChosen ? chosen : moment, { ...look, classes, actions, onChoose: () => this.choose(moment) });
    };
    const finds = this.offered.slice(0, MOST_CARDS).map((find) =>
      cardOf(find, { classes: [find.score < threshold && "under"], badge: find.score.toFixed(2) }, [
        ["Accept", "accept", () => this.answer(true, find)],
        ["Reject", "reject", () => this.answer(false, find)],
      ]),
    );
    const marks = this.marks.toSorted((a, b) => b.match - a.match || a.frame - b.frame).map((mark) =>
      cardOf(mark, { classes: [!mark.match && "counter"], badge: mark.match ? null : "Not this" }, [
        ["Delete", "", () => this.remove(mark)],
      ]),
    );
    // The cards are made anew, so whoever is tabbing through them is put back in the same place.
    const buttons = () => [...document.querySelectorAll(".card button")];
    const focused = buttons().indexOf(document.activeElement);
    byId("finds").replaceChildren(...finds);
    byId("marks").replaceChildren(...marks);
    buttons()[focused]?.focus({ preventScroll: true });
    const count = this.finds.filter((find) => find.score >= threshold).length;
    byId("find-count").textContent = count ? `${count} found, the doubtful first` : "nothing more above the threshold";
    byId("mark-count").textContent = this.marks.length || "";
    byId("threshold-value").value = threshold.toFixed(2);
    byId("review").hidden = !this.#hasSearched;
    byId("hint").hidden = this.marks.length > 0;
    this.onDraw();
  }
}
