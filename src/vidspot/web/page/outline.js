// The keyframes, and under them the timeline: each one's stretch, the score curves, the marks and the finds.

import { ask, byId, clamp, clock, element } from "./common.js";

const FAN_PIXELS = 22;
const RESTING_MS = 60;
const AXIS_PIXELS = 16;
const CURVE_COLOURS = ["#5aa9ff", "#c792ea", "#4dd0e1", "#ff9e64"];
const narrow = matchMedia("(max-width: 860px)");

export function tileCount() {
  const count = narrow.matches ? 4 : 8;
  byId("tiles").style.setProperty("--tiles", count);
  return count;
}

export class Outline {
  tiles = [];
  #request = 0;

  constructor(video, { onSeek, contents }) {
    Object.assign(this, { video, onSeek, contents, levels: [[0, video.frames]], canvas: byId("timeline") });
    narrow.onchange = () => this.load();
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    this.canvas.onpointerdown = this.canvas.onpointermove = (event) => {
      if (!event.buttons) return;
      this.canvas.setPointerCapture(event.pointerId);
      const [start, end] = this.stretch.map((frame) => video.edges[frame]);
      const frame = video.frameAt(start + (event.offsetX / this.canvas.clientWidth) * (end - start));
      onSeek(clamp(frame, this.stretch[0], this.stretch[1] - 1));
    };
  }

  get stretch() {
    return this.levels.at(-1);
  }

  async choose(number) {
    const tile = this.tiles[number];
    if (!tile) return;
    if (tile.can_zoom) {
      this.levels.push([tile.start_frame, tile.end_frame]);
      this.tiles = [];
    }
    this.onSeek(tile.frame);
    if (tile.can_zoom) await this.load();
  }

  async zoomOut() {
    if (this.levels.length < 2) return;
    this.levels.pop();
    await this.load();
  }

  /** Zoom out as far as it takes to have this frame in view. */
  follow(frame) {
    const depth = this.levels.length;
    while (frame < this.stretch[0] || frame >= this.stretch[1]) this.levels.pop();
    if (this.levels.length < depth) this.load();
    this.draw();
  }

  async load() {
    const [[start, end], request, { edges }] = [this.stretch, ++this.#request, this.video];
    const tiles = await this.#tilesOf(start, end, true);
    if (request !== this.#request) return;
    this.tiles = tiles;
    const focused = [...byId("tiles").children].indexOf(document.activeElement);
    const buttons = tiles.map((tile, number) => {
      const time = clock(edges[tile.frame]);
      const onfocus = (event) => this.#anticipate(tile, event.currentTarget);
      const handlers = { onclick: () => this.choose(number), onfocus, onpointerenter: onfocus };
      return element(
        "button",
        { className: tile.can_zoom ? "tile zooms" : "tile", ariaLabel: `Keyframe at ${time}`, ...handlers },
        element("img", { src: this.video.tileUrl(tile.frame), alt: "" }),
        element("span", { className: "caption" }, time, element("kbd", {}, String(number + 1))),
      );
    });
    byId("tiles").replaceChildren(...buttons);
    if (focused >= 0) buttons[Math.min(focused, buttons.length - 1)].focus();
    byId("zoom-out").disabled = this.levels.length < 2;
    byId("stretch").textContent = `${clock(edges[start])} to ${clock(edges[end])}`;
    this.draw();
  }

  #tilesOf(start, end, isShown = false) {
    return ask(`${this.video.path}/tiles?start=${start}&end=${end}&count=${tileCount()}&is_shown=${isShown}`);
  }

  /** While the pointer or the focus rests on a keyframe, fetch the pictures that a click would show. */
  #anticipate(tile, button) {
    if (!tile.can_zoom) return;
    setTimeout(async () => {
      if (!button.matches(":hover, :focus")) return;
      for (const { frame } of await this.#tilesOf(tile.start_frame, tile.end_frame)) {
        new Image().src = this.video.tileUrl(frame);
      }
    }, RESTING_MS);
  }

  draw() {
    const { canvas, video } = this;
    const [width, height, pen] = [canvas.clientWidth, canvas.clientHeight, canvas.getContext("2d")];
    const { frame, rangeStart, marks, finds, curves, threshold } = this.contents();
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    const colour = (name) => style.getPropertyValue(`--${name}`);
    const [start, end] = this.stretch.map((edge) => video.edges[edge]);
    const xOf = (at) => ((video.edges[at] - start) / (end - start)) * width;
    const [top, bottom] = [FAN_PIXELS, height - AXIS_PIXELS];
    const yOf = (score) => bottom - score * (bottom - top - 12);
    const path = (points) => {
      pen.beginPath();
      for (const point of points) pen.lineTo(...point);
    };

    pen.font = "11px system-ui";
    this.tiles.forEach((tile, number) => {
      const button = byId("tiles").children[number];
      const isCurrent = frame >= tile.start_frame && frame < tile.end_frame;
      const left = button.offsetLeft - canvas.offsetLeft;
      const [from, to] = [xOf(tile.start_frame) + 1, xOf(tile.end_frame) - 1];
      button.classList.toggle("current", isCurrent);
      pen.fillStyle = isCurrent ? "#27415f" : number % 2 ? colour("panel") : colour("control");
      path([[left + 4, 0], [left + button.offsetWidth - 4, 0], [to, top], [to, bottom], [from, bottom], [from, top]]);
      pen.fill();
      pen.fillStyle = colour("quiet");
      if (to - from > 48) pen.fillText(clock(video.edges[tile.start_frame], end - start > 600 ? 0 : 1), from, height - 3);
    });

    const labels = [...new Set(curves.map((curve) => curve.label))];
    for (const { label, frames, scores } of curves) {
      pen.strokeStyle = CURVE_COLOURS[labels.indexOf(label) % CURVE_COLOURS.length];
      path(frames.map((at, number) => [xOf(at), yOf(scores[number])]));
      pen.stroke();
    }
    if (curves.length) {
      pen.strokeStyle = colour("quiet");
      pen.setLineDash([3, 4]);
      path([[0, yOf(threshold)], [width, yOf(threshold)]]);
      pen.stroke();
    }

    const band = (name, from, to) => {
      pen.fillStyle = colour(name);
      const length = Math.max(xOf(to) - xOf(from), 5);
      pen.fillRect((xOf(from) + xOf(to) - length) / 2, top + 2, length, 7);
    };
    for (const find of finds) if (find.score >= threshold) band("find", find.frame, find.end_frame ?? find.frame + 1);
    for (const mark of marks) {
      if (mark.frame !== null) band(mark.match ? "mark" : "counter", mark.frame, mark.end_frame ?? mark.frame + 1);
    }
    if (rangeStart !== null) band("text", Math.min(rangeStart, frame), Math.max(rangeStart, frame) + 1);
    pen.fillStyle = colour("text");
    pen.fillRect(xOf(frame) - 0.5, top, 2, bottom - top);
  }
}
