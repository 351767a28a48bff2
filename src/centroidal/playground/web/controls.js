// The side panel: points, the run's settings, layers and lessons.

import { button, figure, make } from "./dom.js";
import { CURVED, DEFAULTS, END, METHODS } from "./state.js";

/** @import {Fields} from "./fields.js" */
/** @import {Theater} from "./theater.js" */
/** @import {Frame, Menu, State} from "./types.js" */

/** What depends on the points, and so ends with them. */
export const FRESH = { strokes: [], start: null, bandwidth: null, columns: [0, 1], scale: null };

const LAYERS = { cells: "Cells", trails: "Trails", bisectors: "Bisectors", dual: "Delaunay", circles: "Circles" };
const KERNELS = { rbf: "Gaussian", linear: "x·y", lift: "x·y + |x|²|y|²" };
const SEEDINGS = { "k-means++": "k-means++", random: "Random", farthest: "Farthest-first" };

/** @type {(title: string, ...children: HTMLElement[]) => HTMLElement} */
const group = (title, ...children) => make("section", {}, make("h2", {}, title), ...children);

/** @type {(state: State, methods: string[]) => boolean} */
const runsAny = (state, methods) => methods.includes(state.method) || methods.includes(state.versus);

/**
 * @param {Fields} fields
 * @param {Theater} theater
 * @param {Menu} menu
 * @param {(file: File) => void} open
 */
function pointControls(fields, theater, menu, open) {
  const names = Object.fromEntries(
    Object.keys(menu.presets).map((name) => [name, name[0].toUpperCase() + name.slice(1)]),
  );
  const picker = make("input", { type: "file", hidden: true });
  picker.addEventListener("change", () => {
    if (picker.files?.length) open(picker.files[0]);
    picker.value = "";
  });
  const counts = (/** @type {State} */ { n }) =>
    [...new Set([100, 300, 600, 2000, 10_000, 50_000, 200_000, n])].sort((a, b) => a - b);
  const column = (/** @type {number} */ axis) =>
    fields.menu(
      ["Across", "Up"][axis],
      (_, frame) => [...(frame.file?.columns ?? []).entries()],
      (state) => state.columns[axis],
      (at) =>
        theater.restart({
          ...FRESH,
          scale: theater.state.scale,
          columns: theater.state.columns.with(axis, Number(at)),
        }),
    );
  const [name, notes] = [make("b", { class: "file" }), make("small")];
  fields.followers.push((_, frame) => {
    name.textContent = frame.file?.name ?? "";
    notes.textContent = frame.notes.join(" ");
  });
  return group(
    "Points",
    fields.chips(
      "Presets",
      names,
      (key, state) => state.data === key,
      (data) => theater.restart({ ...FRESH, data, k: menu.presets[data] }),
    ),
    fields.when(
      (state) => state.data in menu.presets && state.data !== "blank",
      fields.menu(
        "Count",
        (state) => counts(state).map((n) => [n, figure(n)]),
        (state) => state.n,
        (n) => theater.restart({ n: Number(n) }),
      ),
    ),
    fields.when(
      (_, frame) => frame.file,
      make(
        "div",
        { class: "stack" },
        name,
        column(0),
        column(1),
        fields.check(
          "Standardize",
          (_, frame) => frame.scaled,
          (scale) => theater.restart({ ...FRESH, columns: theater.state.columns, scale }),
        ),
        notes,
      ),
    ),
    button("Open a file, or drop one here", () => picker.click(), { class: "drop" }),
    picker,
  );
}

/**
 * @param {Fields} fields
 * @param {Theater} theater
 */
function runControls(fields, theater) {
  const size = (/** @type {Frame | undefined} */ frame) =>
    frame ? Math.max(...frame.plane[1].map((high, axis) => high - frame.plane[0][axis])) : 1;
  const widthAt = (/** @type {number} */ power) =>
    Number((size(theater.panes[0].stage.scene?.frame) * 2 ** power).toPrecision(3));
  const hasWidth = (/** @type {State} */ state) =>
    runsAny(state, state.kernel === "rbf" ? ["kernel", "spectral"] : ["spectral"]);
  const reseed = () => theater.restart({ seed: theater.state.seed + 1, start: null });
  const seed = fields.number(
    "Seed",
    { type: "number", min: 0, step: 1 },
    (state) => [state.seed, ""],
    (seed) => theater.restart({ seed, start: null }),
  );
  return group(
    "Run",
    fields.number(
      "k",
      { type: "range", min: 1, max: 40 },
      (state) => [state.k, `${state.k}`],
      (k) => theater.restart({ k, start: null }),
    ),
    fields.menu(
      "Seeding",
      (state) =>
        Object.entries(state.start && !CURVED.includes(state.method) ? { "": "By hand", ...SEEDINGS } : SEEDINGS),
      (state) => (state.start && !CURVED.includes(state.method) ? "" : state.seeding),
      (seeding) => theater.restart({ seeding, start: null }),
    ),
    make("div", { class: "pair" }, seed, button("Next seed", reseed)),
    fields.when(
      (state) => runsAny(state, ["kernel"]),
      fields.menu(
        "Kernel",
        () => Object.entries(KERNELS),
        (state) => state.kernel,
        (kernel) => theater.restart({ kernel }),
      ),
    ),
    fields.when(
      hasWidth,
      make(
        "div",
        { class: "stack" },
        fields.number(
          "Bandwidth",
          { type: "range", min: -8, max: 0, step: 0.125 },
          ({ bandwidth }, frame) =>
            bandwidth ? [Math.log2(bandwidth / size(frame)), figure(bandwidth, 2)] : [-4, "auto"],
          (power) => theater.restart({ bandwidth: widthAt(power), step: END }),
        ),
        fields.check(
          "Automatic bandwidth",
          (state) => !state.bandwidth,
          (auto) => theater.restart({ bandwidth: auto ? null : widthAt(-4) }),
        ),
      ),
    ),
    fields.when(
      (state) => runsAny(state, ["kmeans", "kcenter", "mahalanobis", "mixture", "kernel", "lift"]),
      fields.check(
        "Then search for better",
        (state) => state.search,
        (search) => theater.restart({ search }),
      ),
    ),
    fields.menu(
      "Beside",
      () => Object.entries({ "": "Nothing", ...METHODS }),
      (state) => state.versus,
      (versus) => theater.restart({ versus }),
    ),
  );
}

/**
 * @param {Fields} fields
 * @param {Theater} theater
 * @param {Menu} menu
 * @param {(file: File) => void} open
 */
export function sidePanel(fields, theater, menu, open) {
  const toggle = (/** @type {string} */ layer) => {
    const { layers } = theater.state;
    theater.change({ layers: layers.includes(layer) ? layers.filter((other) => other !== layer) : [...layers, layer] });
  };
  const titles = Object.fromEntries(Object.entries(menu.lessons).map(([key, lesson]) => [key, lesson.title]));
  const teach = (/** @type {string} */ lesson) => {
    theater.restart({ ...DEFAULTS, ...menu.lessons[lesson].state, lesson });
    theater.element.scrollIntoView({ block: "nearest" });
  };
  const lessons = fields.chips("Lessons", titles, (key, state) => state.lesson === key, teach);
  lessons.className = "list";
  return make(
    "aside",
    {},
    pointControls(fields, theater, menu, open),
    runControls(fields, theater),
    group(
      "Layers",
      fields.chips("Layers", LAYERS, (key, state) => state.layers.includes(key), toggle),
    ),
    group("Lessons", lessons),
  );
}
