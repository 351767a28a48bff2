// Pointers and keys on a pane: dragging centers, brushing, turning space, and probing.

import { make } from "./dom.js";

/** @import {Pane} from "./pane.js" */
/** @import {Point, Stroke} from "./types.js" */

/**
 * @typedef {object} Hands What gestures ask of the application.
 * @property {() => string} tool
 * @property {(centers: Point[]) => void} moveCenters
 * @property {(stroke: Stroke, isNew: boolean) => void} brush
 * @property {(pane: Pane, point: Point | null, reach: number) => void} probe
 */

const BRUSH = 24;
const SNAP = 9;
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Call `move` for each movement of a pointer that is down on the element.
 * @param {HTMLElement} element
 * @param {(event: PointerEvent) => ((event: PointerEvent) => void)} begin Returns `move`.
 */
function onDrag(element, begin) {
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    const move = begin(event);
    event.preventDefault();
    element.setPointerCapture(event.pointerId);
    element.addEventListener("pointermove", move);
    element.addEventListener("lostpointercapture", () => element.removeEventListener("pointermove", move), {
      once: true,
    });
  });
}

/**
 * @param {Pane} pane
 * @param {PointerEvent} event
 * @returns {[number, number]}
 */
function placeOf(pane, event) {
  const { left, top, width, height } = pane.stage.canvas.getBoundingClientRect();
  return [Math.min(Math.max(event.clientX - left, 0), width), Math.min(Math.max(event.clientY - top, 0), height)];
}

/**
 * A button that lies on a center, and moves it.
 * @param {Pane} pane
 * @param {number} cluster
 * @param {Hands} hands
 */
export function makeHandle(pane, cluster, hands) {
  const handle = make("button", {
    type: "button",
    class: "handle",
    "aria-label": `Center ${cluster}: drag it, or use the arrow keys`,
  });
  /** @type {(centers: Point[], x: number, y: number) => void} */
  const put = (centers, x, y) => hands.moveCenters(centers.with(cluster, pane.view().pointAt(x, y)));
  onDrag(handle, () => {
    const centers = pane.centers();
    return (event) => put(centers, ...placeOf(pane, event));
  });
  handle.addEventListener("keydown", (event) => {
    if (!(event.key in ARROWS)) return;
    const [[x, y], [dx, dy]] = [pane.view().place(pane.centers()[cluster]), ARROWS[event.key]];
    const stride = event.shiftKey ? 40 : 10;
    event.preventDefault();
    put(pane.centers(), x + stride * dx, y + stride * dy);
  });
  return handle;
}

/**
 * @param {Pane} pane
 * @param {Hands} hands
 */
export function listen(pane, hands) {
  const { stage } = pane;
  const brushes = () => hands.tool() !== "move" && pane.view().dimensions === 2;
  /** @type {(x: number, y: number) => Stroke} */
  const dab = (x, y) => ({
    tool: hands.tool(),
    radius: Number((BRUSH / pane.view().scale).toPrecision(3)),
    path: [pane.view().pointAt(x, y)],
  });
  /** @type {(x: number, y: number) => void} */
  const point = (x, y) => {
    const view = pane.view();
    if (!brushes()) return hands.probe(pane, view.dimensions === 2 ? view.pointAt(x, y) : null, SNAP / view.scale);
    stage.cursor = { point: view.pointAt(x, y), radius: BRUSH };
    stage.draw();
  };
  /** @type {(dx: number, dy: number) => void} */
  const turn = (dx, dy) => {
    stage.angles = [stage.angles[0] + dx / 150, Math.min(1.5, Math.max(0, stage.angles[1] + dy / 150))];
    stage.draw();
  };
  onDrag(stage.canvas, (event) => {
    let [x, y] = placeOf(pane, event);
    let stroke = dab(x, y);
    if (brushes()) hands.brush(stroke, true);
    else point(x, y);
    return (next) => {
      const [toX, toY] = placeOf(pane, next);
      const count = brushes() ? Math.floor(Math.hypot(toX - x, toY - y) / (BRUSH / 2)) : 0;
      if (pane.view().dimensions === 3) turn(toX - x, toY - y);
      else if (!count) return;
      const path = Array.from({ length: count }, (_, at) =>
        pane.view().pointAt(x + ((toX - x) * (at + 1)) / count, y + ((toY - y) * (at + 1)) / count),
      );
      stroke = { ...stroke, path: [...stroke.path, ...path] };
      [x, y] = [toX, toY];
      if (count) hands.brush(stroke, false);
    };
  });
  stage.canvas.addEventListener("pointermove", (event) => stage.scene && point(...placeOf(pane, event)));
  stage.canvas.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && hands.probe(pane, null, 0));
  stage.canvas.addEventListener("blur", () => hands.probe(pane, null, 0));
  let cursor = [0.5, 0.5];
  stage.canvas.addEventListener("keydown", (event) => {
    const { width, height, dimensions } = pane.view();
    if (event.key === "Enter" && brushes()) hands.brush(dab(cursor[0] * width, cursor[1] * height), true);
    if (!(event.shiftKey && event.key in ARROWS)) return;
    const [dx, dy] = ARROWS[event.key];
    event.preventDefault();
    if (dimensions === 3) return turn(15 * dx, 15 * dy);
    cursor = [cursor[0] + (12 * dx) / width, cursor[1] + (12 * dy) / height].map((share) =>
      Math.min(1, Math.max(0, share)),
    );
    point(cursor[0] * width, cursor[1] * height);
  });
}
