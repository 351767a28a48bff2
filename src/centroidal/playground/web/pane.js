// One method's run: its stage, its sentence and its cost curve.

import { drawCurve } from "./curve.js";
import { figure, make, unpack } from "./dom.js";
import { listen, makeHandle } from "./gestures.js";
import { Stage } from "./stage.js";
import { CURVED, METHODS } from "./state.js";
import { showTip } from "./tip.js";
import { View } from "./view.js";

/** @import {Hands} from "./gestures.js" */
/** @import {Frame, Point, Reading} from "./types.js" */

/** @type {Record<string, string>} */
const PHASES = { assign: "E · assign", update: "M · update" };

export class Pane {
  stage = new Stage();
  count = 1;
  done = false;
  /** @type {Map<string, Float64Array>} The latest sets of points, by their keys. */
  clouds = new Map();
  #title = make("h2");
  #tip = make("div", { class: "tip", role: "status", hidden: true });
  #handles = make("div", { class: "handles" });
  #phase = make("span", { class: "phase" });
  #text = make("span", { class: "sentence" });
  #measure = make("span");
  #cost = make("b", { class: "cost" });
  #curve = make("canvas", { role: "img", "aria-label": "The cost at each step" });
  #hands;
  #method = "";

  /** @param {Hands} hands */
  constructor(hands) {
    const help = "The points. Shift and the arrow keys move a cursor, and Enter uses the brush.";
    this.#hands = hands;
    Object.assign(this.stage.canvas, { tabIndex: 0, ariaLabel: help });
    this.element = make(
      "section",
      { class: "pane" },
      make("div", { class: "stage" }, this.stage.canvas, this.#handles, this.#title, this.#tip),
      make(
        "div",
        { class: "story" },
        make("p", { "aria-live": "polite" }, this.#phase, this.#text),
        make("figure", {}, make("figcaption", {}, this.#measure, this.#cost), this.#curve),
      ),
    );
    listen(this, hands);
  }

  view() {
    const { scene } = this.stage;
    return scene
      ? this.stage.viewOf(scene)
      : new View(
          [
            [0, 0],
            [1, 1],
          ],
          1,
          1,
          [0, 0],
        );
  }

  /** @returns {Point[]} */
  centers() {
    return this.stage.scene?.frame.centers ?? [];
  }

  /**
   * @param {Frame} frame
   * @param {string} method
   * @param {string[]} layers
   * @param {boolean} isSameRun
   */
  show(frame, method, layers, isSameRun) {
    const points = frame.points === null ? this.clouds.get(frame.key) : new Float64Array(unpack(frame.points).buffer);
    if (!points) throw new Error("The points are missing.");
    this.clouds.delete(frame.key);
    this.clouds = new Map([...[...this.clouds].slice(-1), [frame.key, points]]);
    const labels = frame.labels === null ? null : unpack(frame.labels);
    const links = frame.links === null ? null : new Float64Array(unpack(frame.links).buffer);
    this.count = Math.max(frame.count, isSameRun ? this.count : 0);
    this.done = frame.done || (isSameRun && this.done);
    this.#method = method;
    this.#title.textContent = METHODS[method];
    this.#phase.textContent = PHASES[frame.phase] ?? frame.phase;
    this.#phase.dataset.phase = frame.phase;
    this.#text.textContent = frame.text;
    const cost = frame.costs.findLast((value) => value !== null) ?? null;
    this.#measure.textContent = frame.measure + (frame.bound === null ? "" : `, at least ${figure(frame.bound)}`);
    this.#cost.textContent = cost === null ? "–" : figure(cost, 6);
    this.stage.layers = layers;
    const adjacent = isSameRun && Math.abs(frame.step - (this.stage.scene?.frame.step ?? -2)) === 1;
    this.stage.show({ frame, points, labels, links }, adjacent);
    this.element.dataset.step = String(frame.step);
    this.arrange();
  }

  /** What lies around the stage and on it. */
  arrange() {
    const frame = this.stage.scene?.frame;
    if (!frame) return;
    const movable = !CURVED.includes(this.#method) && this.view().dimensions === 2;
    const count = movable ? Math.min(this.centers().length, this.#method === "kcenter" ? 1 : frame.k) : 0;
    const handles = /** @type {HTMLCollectionOf<HTMLElement>} */ (this.#handles.children);
    while (handles.length > count) handles[count].remove();
    while (handles.length < count) this.#handles.append(makeHandle(this, handles.length, this.#hands));
    [...handles].forEach((handle, cluster) => {
      const [x, y] = this.view().place(this.centers()[cluster]);
      Object.assign(handle.style, { left: `${x}px`, top: `${y}px` });
    });
    this.element.classList.toggle("spatial", this.view().dimensions === 3);
    drawCurve(this.#curve, frame, this.count);
  }

  /** @param {Reading | null} reading */
  read(reading) {
    if (!reading && !this.stage.cursor) return;
    this.stage.cursor = reading && { point: reading.point, radius: reading.onRow ? 8 : 3 };
    showTip(this.#tip, reading, this.view());
    this.stage.draw();
  }
}
