// What every part of the page needs: the server, elements and clock times.

export const byId = (id) => document.getElementById(id);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Children that are strings become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null));
  return made;
}

/** What the server refused, as against a fault in the page. */
export class Refusal extends Error {}

export async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body === undefined ? {} : post).catch(() => {
    throw new Refusal("vidspot has stopped. Your marks are saved; run vidspot browse again.");
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Refusal(typeof answer.detail === "string" ? answer.detail : response.statusText);
  return answer;
}

let messageTimer;
export function say(text, isFault = false) {
  const className = isFault ? "fault" : "";
  Object.assign(byId("message"), { textContent: text[0].toUpperCase() + text.slice(1), hidden: false, className });
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => (byId("message").hidden = true), 7000);
}

export function clock(seconds, decimals = 1) {
  const rounded = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export class Video {
  constructor(path, { width, height, edges }) {
    Object.assign(this, { path, width, height, edges, frames: edges.length - 1 });
  }

  /** The frame on screen at this time. */
  frameAt(seconds) {
    let [low, high] = [0, this.frames - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.edges[middle] <= seconds + 0.001) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  tileUrl(frame) {
    return `${this.path}/frames/${frame}?tile=1`;
  }

  /** Lay an element over a box that is in the video's pixels. */
  place(node, [x, y, w, h]) {
    const [across, down] = [(part) => `${(100 * part) / this.width}%`, (part) => `${(100 * part) / this.height}%`];
    Object.assign(node.style, { left: across(x), top: down(y), width: across(w), height: down(h) });
    return node;
  }
}
