// The card that shows a point's distances, ties and margin.

import { figure, make } from "./dom.js";
import { themeOf, tintOf } from "./theme.js";

/** @import {Reading} from "./types.js" */
/** @import {View} from "./view.js" */

const MOST_LISTED = 5;

/**
 * @param {HTMLElement} tip
 * @param {Reading | null} reading
 * @param {View} view
 */
export function showTip(tip, reading, view) {
  tip.hidden = !reading;
  if (!reading) return;
  const { point, ranks, ties, values, margin, name } = reading;
  const digits = (/** @type {number} */ value) => Math.min(17, Math.ceil(Math.log10(Math.abs(value) * view.scale + 2)));
  const rows = ranks.slice(0, MOST_LISTED).map((cluster) => {
    const swatch = make("i");
    swatch.style.background = tintOf(themeOf(tip), cluster);
    return make(
      "div",
      { class: ties.includes(cluster) ? "row best" : "row" },
      swatch,
      `${cluster}`,
      make("span", {}, figure(values[cluster])),
    );
  });
  tip.replaceChildren(
    make(
      "b",
      {},
      `${reading.onRow ? "Point" : "At"} (${point.map((value) => figure(value, digits(value))).join(", ")})`,
    ),
    make("small", {}, name),
    ...rows,
    ...(ties.length > 1 ? [make("div", {}, `A tie of ${ties.join(", ")}: it goes to ${ties[0]}.`)] : []),
    ...(margin === null ? [] : [make("div", { class: "row" }, "margin", make("span", {}, figure(margin)))]),
  );
  const [x, y] = view.place(point);
  tip.style.left = `${Math.max(4, x + 18 + tip.offsetWidth < view.width ? x + 18 : x - 18 - tip.offsetWidth)}px`;
  tip.style.top = `${Math.max(4, Math.min(y + 12, view.height - tip.offsetHeight - 4))}px`;
}
