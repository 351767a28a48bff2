// The state of a view, and its form in a URL.

/** @import {State} from "./types.js" */

/** A step past the last of any run. */
export const END = 9999;

/** @type {Record<string, string>} */
export const METHODS = {
  kmeans: "k-means",
  kcenter: "k-center",
  mahalanobis: "Mahalanobis",
  mixture: "Mixture",
  kernel: "Kernel",
  spectral: "Spectral",
  lift: "Lift",
  cvt: "CVT",
  cells: "Cells",
};

/** Methods whose centers do not lie in the plane. */
export const CURVED = ["kernel", "spectral", "lift"];

/** @type {Readonly<State>} */
export const DEFAULTS = {
  data: "blobs",
  n: 600,
  columns: [0, 1],
  scale: null,
  strokes: [],
  method: "kmeans",
  versus: "",
  k: 5,
  seeding: "k-means++",
  seed: 0,
  search: true,
  kernel: "rbf",
  bandwidth: null,
  start: null,
  step: 0,
  layers: ["cells", "trails"],
  lesson: "",
};

/**
 * The parts that differ from the defaults.
 * @param {State} state
 */
export function differences(state) {
  const usual = new Map(Object.entries(DEFAULTS));
  return Object.entries(state).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(usual.get(name)));
}

/** @param {State} state */
export function toFragment(state) {
  const pairs = differences(state).map(([name, value]) => [
    name,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  return new URLSearchParams(pairs).toString();
}

/**
 * The engine checks the values. Here they only have to be of the right kinds.
 * @param {string} fragment
 * @returns {Partial<State>}
 */
export function fromFragment(fragment) {
  const given = new URLSearchParams(fragment);
  const pairs = Object.entries(DEFAULTS).flatMap(([name, usual]) => {
    const text = given.get(name);
    if (text === null) return [];
    try {
      const value = typeof usual === "string" ? text : JSON.parse(text);
      if (usual === null || value?.constructor === usual.constructor) return [[name, value]];
    } catch {
      // It is refused below.
    }
    throw new Error(`The address is damaged: its "${name}" cannot be read.`);
  });
  return Object.fromEntries(pairs);
}

/**
 * What the engine needs to run each of the methods.
 * @param {State} state
 */
export function setupsOf({ step, layers, lesson, versus, ...setup }) {
  return [setup, ...(versus ? [{ ...setup, method: versus }] : [])];
}
