// Exact frames come from the server as pictures. The browser's own player is used only to play, if it can.

import { byId, clamp, clock } from "./common.js";

const LEAST_BOX_PIXELS = 4;

export class Player {
  frame = 0;
  box = null;
  isPlaying = false;
  #loading = null;
  #canPlayFile = true;

  constructor(video, { onMove, onBox }) {
    Object.assign(this, { video, onMove, onBox, picture: byId("picture"), movie: byId("movie") });
    this.movie.src = `${video.path}/file`;
    this.picture.onload = this.picture.onerror = () => {
      this.picture.dataset.frame = this.#loading;
      this.#loading = null;
      if (!this.isPlaying) this.movie.hidden = true;
      this.#fetch();
    };
    byId("screen").onpointerdown = (down) => this.#drag(down);
  }

  seek(frame) {
    this.pause();
    this.#show(frame);
  }

  showBox(box) {
    this.box = box;
    byId("box").hidden = !box;
    if (box) this.video.place(byId("box"), box);
  }

  /** Move or size the box by a fiftieth of the picture, or start one. */
  adjustBox(right, down, isSizing) {
    const { width, height } = this.video;
    let [x, y, w, h] = this.box ?? [width / 3, height / 3, width / 3, height / 3];
    if (isSizing) [w, h] = [w + (right * width) / 50, h + (down * height) / 50];
    else [x, y] = [x + (right * width) / 50, y + (down * height) / 50];
    [w, h] = [clamp(w, LEAST_BOX_PIXELS, width), clamp(h, LEAST_BOX_PIXELS, height)];
    this.showBox([clamp(x, 0, width - w), clamp(y, 0, height - h), w, h].map(Math.round));
    this.onBox(this.box);
  }

  async toggle() {
    if (this.isPlaying) return this.pause();
    this.isPlaying = true;
    byId("play").textContent = "Pause";
    const startSeconds = this.video.edges[this.frame === this.video.frames - 1 ? 0 : this.frame];
    if (this.#canPlayFile) {
      this.movie.currentTime = startSeconds;
      const fault = await this.movie.play().catch((error) => error);
      if (!this.isPlaying) return;
      // A browser that knows the container but not the codec plays only the sound.
      this.#canPlayFile = !fault && this.movie.videoWidth > 0;
      this.movie.hidden = !this.#canPlayFile;
      if (!this.#canPlayFile) this.movie.pause();
    }
    const startedMs = performance.now();
    const tick = () => {
      if (!this.isPlaying) return;
      const seconds = this.#canPlayFile ? this.movie.currentTime : startSeconds + (performance.now() - startedMs) / 1000;
      this.#show(this.video.frameAt(seconds));
      if (this.frame === this.video.frames - 1 || (this.#canPlayFile && this.movie.ended)) this.pause();
      else requestAnimationFrame(tick);
    };
    tick();
  }

  pause() {
    if (!this.isPlaying) return;
    this.isPlaying = false;
    byId("play").textContent = "Play";
    this.movie.pause();
    delete this.picture.dataset.frame;
    this.#fetch();
  }

  #show(frame) {
    this.frame = clamp(frame, 0, this.video.frames - 1);
    byId("clock").value = `${clock(this.video.edges[this.frame], 2)}  ·  frame ${this.frame}`;
    this.#fetch();
    this.onMove();
  }

  /** One picture at a time, and always the latest wanted, so that holding a key builds no queue. */
  #fetch() {
    const isCovered = this.isPlaying && this.#canPlayFile;
    if (this.#loading !== null || isCovered || this.picture.dataset.frame === String(this.frame)) return;
    this.#loading = this.frame;
    this.picture.src = `${this.video.path}/frames/${this.frame}`;
  }

  #drag(down) {
    const [screen, { width, height }] = [byId("screen"), this.video];
    const pixelOf = ({ clientX, clientY }) => {
      const area = screen.getBoundingClientRect();
      const shares = [(clientX - area.left) / area.width, (clientY - area.top) / area.height];
      return shares.map((share, axis) => Math.round(clamp(share, 0, 1) * [width, height][axis]));
    };
    const [x, y] = pixelOf(down);
    const follow = (event) => {
      const [toX, toY] = pixelOf(event);
      const box = [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)];
      this.showBox(Math.min(box[2], box[3]) >= LEAST_BOX_PIXELS ? box : null);
    };
    screen.setPointerCapture(down.pointerId);
    screen.onpointermove = follow;
    screen.onpointerup = (up) => {
      screen.onpointermove = screen.onpointerup = null;
      follow(up);
      if (this.box) this.onBox(this.box);
    };
  }
}
