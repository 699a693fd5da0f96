// Put the parts together, and give them their buttons and keys.

import { ask, byId, element, Refusal, say, Video } from "./common.js";
import { Opening } from "./opening.js";
import { Outline } from "./outline.js";
import { Player } from "./player.js";
import { Review } from "./review.js";

const SLOW_OPENING_MS = 300;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

addEventListener("unhandledrejection", (event) => {
  say(event.reason.message, true);
  if (event.reason instanceof Refusal) event.preventDefault();
});
start();

async function start() {
  const session = await ask("session");
  const number = Number(new URLSearchParams(location.search).get("video"));
  byId("video").append(...session.videos.map((name, each) => new Option(name, each, false, each === number)));
  byId("video").onchange = (event) => (location.search = `video=${event.target.value}`);
  byId("format").append(...session.formats.map((name) => new Option(name)));
  byId("table").textContent = session.table;
  byId("threshold").min = session.least;
  document.title = `${session.videos[number]} · vidspot`;
  for (const id of ["label", "sentence", "threshold", "format"]) {
    byId(id).value = sessionStorage.getItem(id) ?? byId(id).value;
    byId(id).addEventListener("input", () => sessionStorage.setItem(id, byId(id).value));
  }

  const path = `videos/${number}`;
  const opening = new Opening(path);
  const timer = setTimeout(() => opening.show(), SLOW_OPENING_MS);
  const video = new Video(path, await ask(path).finally(() => (clearTimeout(timer), opening.close())));
  document.body.style.setProperty("--aspect", video.width / video.height);
  await work(video, opening.levels);
}

async function work(video, zoomedShares) {
  let [rangeStart, outlineShare] = [null, null];
  const player = new Player(video, {
    onMove: () => outline.follow(player.frame),
    onBox: (box) => review.chosen && review.edit({ box }),
  });
  const goTo = (frame) => {
    // A chosen moment stays chosen only while it is on screen, so that a box goes where the user is looking.
    const { chosen } = review;
    if (chosen && (frame < chosen.frame || frame >= (chosen.end_frame ?? chosen.frame + 1))) review.choose(null);
    player.seek(frame);
  };
  const outline = new Outline(video, {
    onSeek: goTo,
    contents: () => {
      const { marks, finds, curves, threshold } = review;
      return { frame: player.frame, rangeStart, marks, finds, curves, threshold };
    },
  });
  const review = new Review(video, {
    onDraw: () => outline.draw(),
    onChoose: (moment, frame) => {
      player.showBox(moment?.box ?? null);
      if (moment) player.seek(frame ?? moment.frame ?? 0);
    },
    onOutline: (share) => {
      byId("outline").textContent = share < 1 ? `Choosing better keyframes: ${Math.round(100 * share)}%` : "";
      if (share === 1 && outlineShare !== 1) outline.load();
      outlineShare = share;
    },
  });

  const label = () => byId("label").value.trim() || byId("sentence").value.trim() || "moment";
  const setRangeStart = (frame) => {
    rangeStart = frame;
    byId("range-in").ariaPressed = String(frame !== null);
    outline.draw();
  };
  const mark = async (frame, end_frame) => {
    const made = { label: label(), frame, end_frame, box: player.box, match: true, extra: {} };
    setRangeStart(null);
    review.chosen = { ...made, original: made, isFind: false };
    await review.change([made]);
  };
  const actions = {
    "back-one": () => goTo(player.frame - 1),
    "on-one": () => goTo(player.frame + 1),
    play: () => player.toggle(),
    mark: () => mark(player.frame, null),
    "range-in": () => setRangeStart(rangeStart === player.frame ? null : player.frame),
    "range-out": () =>
      rangeStart === null
        ? say("go to the range's first frame and choose Start, then to its last and choose End", true)
        : mark(Math.min(rangeStart, player.frame), Math.max(rangeStart, player.frame) + 1),
    undo: () => review.undo(),
    "zoom-out": () => outline.zoomOut(),
    find: () => review.search(),
    cancel: () => review.cancel(),
    complete: async () => {
      const [start, end] = outline.stretch;
      if (!review.marks.some((each) => each.match && each.label === label()) && label() !== byId("sentence").value.trim()) {
        return say(`nothing is marked “${label()}” yet; choose the label that is fully marked`, true);
      }
      await review.change(await ask(`${video.path}/rest?${new URLSearchParams({ label: label(), start, end })}`));
      say(`the rest of this stretch now counts as not “${label()}”`);
    },
    export: async () => {
      byId("export").disabled = true;
      const request = ask(`${video.path}/export`, { to: byId("format").value, threshold: review.threshold });
      say(`saved as ${await request.finally(() => (byId("export").disabled = false))}`);
    },
    "show-keys": () => byId("keys").showModal(),
    "close-keys": () => byId("keys").close(),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  byId("threshold").addEventListener("input", () => review.render());

  const keys = {
    " ": actions.play, m: actions.mark, i: actions["range-in"], o: actions["range-out"], u: actions.undo,
    escape: actions["zoom-out"], f: actions.find, e: actions.export, "?": actions["show-keys"],
    l: () => byId("label").select(), t: () => byId("sentence").select(), b: () => player.adjustBox(0, 0),
    n: () => review.step(1), p: () => review.step(-1), a: () => review.answer(true), x: () => review.answer(false),
    ",": () => review.nudge(-1), ".": () => review.nudge(1), "<": () => review.nudge(-1, true), ">": () => review.nudge(1, true),
  };
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (byId("keys").open) return;
    if (target.matches("input:not([type=range])")) {
      if (key === "Enter" && target.id === "sentence") actions.find();
      if (key === "Enter" || key === "Escape") target.blur();
      return;
    }
    const isTheControls = target.matches("select") || (target.matches("input") && key in ARROWS);
    let action = /^[1-8]$/.test(key) ? () => outline.choose(key - 1) : keys[key.toLowerCase()];
    if (key in ARROWS && event.altKey) action = () => player.adjustBox(...ARROWS[key], event.shiftKey);
    else if (ARROWS[key]?.[0]) action = () => goTo(player.frame + ARROWS[key][0] * (event.shiftKey ? 10 : 1));
    if (event.ctrlKey || event.metaKey) action = key === "z" ? actions.undo : null;
    if (!action || isTheControls) return;
    event.preventDefault();
    action();
  });

  for (const shares of zoomedShares) {
    const [first, last] = shares.map((share) => video.frameAt(share * video.edges.at(-1)));
    outline.levels.push([first, last + 1]);
  }
  await outline.load();
  player.seek(outline.stretch[0]);
  await review.refresh(true);
  byId("label").value ||= review.marks.findLast((each) => each.match)?.label ?? "";
}
