// The whole playground, for any way of reaching the engine.

import { FRESH, sidePanel } from "./controls.js";
import { button, make } from "./dom.js";
import { Fields } from "./fields.js";
import { METHODS } from "./state.js";
import { exportMenu } from "./takeaway.js";
import { Theater } from "./theater.js";

/** @import {Ask, Menu, State} from "./types.js" */

const TOOLS = { move: "Move", paint: "Paint", erase: "Erase" };

/**
 * @param {Fields} fields
 * @param {Theater} theater
 */
function toolbar(fields, theater) {
  const pick = (/** @type {string} */ tool) => {
    theater.tool = theater.element.dataset.tool = tool;
    theater.change({});
  };
  const undo = button("Undo", () => theater.restart({ strokes: theater.state.strokes.slice(0, -1) }));
  const tools = fields.chips("Tools", TOOLS, (key) => theater.tool === key, pick);
  tools.prepend(fields.when((state) => state.strokes.length, undo));
  tools.classList.add("tools");
  return tools;
}

/**
 * @param {HTMLElement} parent
 * @param {Ask} ask
 * @param {(state: State) => void} remember Hears of each state that is shown.
 */
export async function mount(parent, ask, remember) {
  /** @type {Menu} */
  const menu = await ask("menu", {});
  const [theater, fields] = [new Theater(ask, true), new Fields()];
  const open = async (/** @type {File} */ file) => {
    try {
      if (file.size > menu.largestFile) {
        throw new Error(
          `The limit for a dropped file is ${menu.largestFile / 2 ** 20} MB. Name a larger one when you start the playground.`,
        );
      }
      theater.restart({ ...FRESH, ...(await ask("upload", { name: file.name }, file)) });
    } catch (problem) {
      theater.say(problem);
    }
  };
  const methods = fields.chips(
    "Method",
    METHODS,
    (key, state) => state.method === key,
    (method) => theater.restart({ method }),
  );
  methods.className = "tabs";
  const root = make(
    "div",
    { class: "centroidal" },
    make("header", {}, make("h1", {}, "Centroidal"), methods, exportMenu(theater, ask)),
    theater.element,
    sidePanel(fields, theater, menu, open),
  );
  theater.player.element.append(toolbar(fields, theater));
  theater.onShow = (state, frame) => {
    const lesson = Object.hasOwn(menu.lessons, state.lesson) ? menu.lessons[state.lesson] : null;
    theater.caption.hidden = !lesson;
    theater.caption.replaceChildren(make("b", {}, lesson?.title ?? ""), make("span", {}, lesson?.caption ?? ""));
    for (const follow of fields.followers) follow(state, frame);
    remember(state);
  };
  for (const name of ["dragover", "dragleave", "drop"]) {
    root.addEventListener(name, (event) => {
      const file = /** @type {DragEvent} */ (event).dataTransfer?.files[0];
      event.preventDefault();
      root.classList.toggle("dropping", name === "dragover");
      if (name === "drop" && file) open(file);
    });
  }
  parent.append(root);
  return { theater, menu };
}
