// A mark or a find as a picture, with what can be done to it.

import { clock, element } from "./common.js";

export function card(video, moment, { classes, badge, onChoose, actions }) {
  const [first, end] = [moment.frame ?? 0, moment.end_frame ?? (moment.frame === null ? video.frames : null)];
  const times = [first, end].filter((frame) => frame !== null).map((frame) => clock(video.edges[frame]));
  const shown = end === null ? first : Math.floor((first + end - 1) / 2);
  const buttons = actions.map(([text, className, onclick]) => element("button", { className, onclick }, text));
  return element(
    "div",
    { className: ["card", ...classes.filter(Boolean)].join(" ") },
    element(
      "button",
      { className: "show", ariaLabel: `${moment.label} at ${times[0]}`, onclick: onChoose },
      element("img", { loading: "lazy", src: video.tileUrl(shown), alt: "" }),
      moment.box && video.place(element("span", { className: "frame-box" }), moment.box),
      badge && element("span", { className: "badge" }, badge),
    ),
    element("div", { className: "caption" }, element("span", {}, times.join("–")), element("span", {}, moment.label)),
    element("div", { className: "actions" }, ...buttons),
  );
}
