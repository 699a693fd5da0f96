// Listing the frames of a long file takes a while the first time. Meanwhile one can already zoom, by shares of its length.

import { byId, element } from "./common.js";
import { tileCount } from "./outline.js";

const DEEPEST = 3;

export class Opening {
  /** The stretches zoomed into, as shares of the video. */
  levels = [];
  #listening = new AbortController();

  constructor(path) {
    this.path = path;
  }

  show() {
    const onKey = ({ key, target }) => {
      if (target.matches("input, select")) return;
      if (key === "Escape") this.#zoom(null);
      else if (/^[1-8]$/.test(key)) byId("tiles").children[key - 1]?.click();
    };
    addEventListener("keydown", onKey, { signal: this.#listening.signal });
    byId("zoom-out").onclick = () => this.#zoom(null);
    byId("stretch").textContent = "Opening the video; you can zoom already";
    this.#draw();
  }

  close() {
    this.#listening.abort();
  }

  #zoom(stretch) {
    if (!stretch) this.levels.pop();
    else if (this.levels.length < DEEPEST) this.levels.push(stretch);
    this.#draw();
  }

  #draw() {
    const [[start, end], count] = [this.levels.at(-1) ?? [0, 1], tileCount()];
    const at = (number) => start + ((end - start) * number) / count;
    const tiles = Array.from({ length: count }, (_, number) =>
      element(
        "button",
        { className: "tile", ariaLabel: `Part ${number + 1}`, onclick: () => this.#zoom([at(number), at(number + 1)]) },
        element("img", { src: `${this.path}/glimpse?share=${at(number + 0.5)}`, alt: "" }),
        element("span", { className: "caption" }, element("span"), element("kbd", {}, String(number + 1))),
      ),
    );
    byId("tiles").replaceChildren(...tiles);
    byId("zoom-out").disabled = !this.levels.length;
  }
}
