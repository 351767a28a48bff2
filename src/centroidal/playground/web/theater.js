// The panes and their player. It asks the engine for what a state shows, one request at a time.

import { make } from "./dom.js";
import { Pane } from "./pane.js";
import { Player } from "./player.js";
import { DEFAULTS, END, setupsOf } from "./state.js";

/** @import {Ask, Frame, Point, State, Stroke} from "./types.js" */

const PATIENCE = 400;

export class Theater {
  /** @type {State} What is wanted. */
  state = DEFAULTS;
  /** @type {State | null} What is on show. */
  shown = null;
  tool = "move";
  /** @type {(state: State, frame: Frame) => void} */
  onShow = () => {};
  /** @type {Pane[]} */
  panes = [];
  player = new Player((step) => this.change({ step }));
  caption = make("div", { class: "lesson", hidden: true });
  #alert = make("p", { class: "alert", role: "alert", hidden: true });
  #wait = make("p", { class: "wait", role: "status" }, "Working… A method compiles on its first use, once.");
  #row = make("div", { class: "panes" });
  element = make("main", {}, this.caption, this.#alert, this.#row, this.player.element, this.#wait);
  #ask;
  #editable;
  /** @type {{key: string, frames: Promise<Frame[]>} | null} */
  #latest = null;
  #busy = false;
  #outlining = 0;
  #probing = false;
  /** @type {[Pane, Point | null, number] | null} */
  #probed = null;

  /**
   * @param {Ask} ask
   * @param {boolean} editable
   */
  constructor(ask, editable) {
    this.#ask = ask;
    this.#editable = editable;
    this.element.classList.toggle("fixed", !editable);
    const redraw = () => {
      for (const pane of this.panes) {
        pane.stage.draw();
        pane.arrange();
      }
    };
    new ResizeObserver(() => {
      redraw();
      if (this.shown && !this.#busy) this.change({}, true);
    }).observe(this.#row);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  }

  /** @param {unknown} problem Nothing clears the message. */
  say(problem) {
    this.#alert.hidden = !problem;
    this.#alert.textContent = problem instanceof Error ? problem.message : String(problem);
  }

  aspect() {
    const canvas = this.panes[0]?.stage.canvas;
    return Math.min(20, Math.max(0.05, (canvas?.clientWidth || 3) / (canvas?.clientHeight || 2)));
  }

  /**
   * If the engine refuses the new state, the old one stays.
   * @param {Partial<State>} patch
   * @param {boolean} quietly Whether to leave a message in place.
   */
  async change(patch, quietly = false) {
    if (!quietly) this.say("");
    this.state = { ...this.state, ...patch };
    if (this.#busy) return;
    this.#busy = true;
    clearTimeout(this.#outlining);
    const slow = setTimeout(() => this.element.classList.add("slow"), PATIENCE);
    this.element.ariaBusy = "true";
    while (this.state !== this.shown) {
      const wanted = this.state;
      try {
        await this.#show(wanted);
      } catch (problem) {
        this.say(problem);
        this.player.toggle(false);
        if (this.state === wanted) this.state = this.shown ?? DEFAULTS;
        if (wanted === DEFAULTS) break;
        this.#arrange(this.state);
        const frame = this.panes[0].stage.scene?.frame;
        if (frame) this.onShow(this.state, frame);
      }
    }
    clearTimeout(slow);
    this.element.classList.remove("slow");
    this.element.ariaBusy = "false";
    this.#busy = false;
    this.#outlining = window.setTimeout(() => {
      if (this.shown) this.#frames({ ...this.shown, step: this.shown.step + 1 });
      this.#outline();
    }, 120);
    this.#probe();
  }

  /**
   * A change of the run itself. One that was at its end stays there.
   * @param {Partial<State>} patch
   */
  restart(patch) {
    const ended = this.state.step > 0 && this.panes.every((pane) => pane.done && pane.count <= this.state.step + 1);
    this.player.toggle(false);
    return this.change({ step: ended || this.state.step === END ? END : 0, lesson: "", ...patch });
  }

  /** @param {State} state */
  #arrange(state) {
    const hands = {
      tool: () => this.tool,
      moveCenters: (/** @type {Point[]} */ start) => this.#moveCenters(start),
      brush: (/** @type {Stroke} */ stroke, /** @type {boolean} */ isNew) => this.#brush(stroke, isNew),
      probe: (/** @type {[Pane, Point | null, number]} */ ...asked) => {
        this.#probed = asked;
        this.#probe();
      },
    };
    const count = setupsOf(state).length;
    while (this.panes.length < count) this.panes.push(new Pane(hands));
    this.panes.length = count;
    if (this.#row.children.length !== count) this.#row.replaceChildren(...this.panes.map((pane) => pane.element));
  }

  /** @param {Point[]} centers */
  #moveCenters(centers) {
    const { k, method, versus } = this.state;
    // Farthest-first uses only its first center, so its start is filled up with copies.
    const covers = [method, versus].includes("kcenter") && centers.length < k;
    const start = covers ? Array.from({ length: k }, (_, at) => centers[at] ?? centers[0]) : centers;
    this.player.toggle(false);
    this.change({ start, k: start.length, step: method === "kcenter" ? Math.min(this.state.step, k - 1) : 0 });
  }

  /**
   * @param {Stroke} stroke
   * @param {boolean} isNew
   */
  #brush(stroke, isNew) {
    const { strokes } = this.state;
    const goesOn = !isNew && strokes.at(-1)?.path[0] === stroke.path[0];
    this.player.toggle(false);
    this.change({ strokes: [...(goesOn ? strokes.slice(0, -1) : strokes), stroke], step: 0, lesson: "" });
  }

  /**
   * The latest answer is kept, so that the next step can be asked for before it is wanted.
   * @param {State} state
   * @returns {Promise<Frame[]>}
   */
  #frames(state) {
    const requests = setupsOf(state).map((setup, at) => ({
      setup,
      step: state.step,
      aspect: this.aspect(),
      known: [...this.panes[at].clouds.keys()],
    }));
    const key = JSON.stringify(requests);
    if (this.#latest?.key !== key) {
      const frames = Promise.all(requests.map((request) => this.#ask("frame", request)));
      this.#latest = { key, frames };
      frames.catch(() => {
        this.#latest = null;
      });
    }
    return this.#latest.frames;
  }

  /** @param {State} wanted */
  async #show(wanted) {
    this.#arrange(wanted);
    const [setups, before] = [setupsOf(wanted), this.shown ? setupsOf(this.shown) : []];
    const frames = await this.#frames(wanted);
    frames.forEach((frame, at) => {
      const isSameRun = JSON.stringify(setups[at]) === JSON.stringify(before[at]);
      this.panes[at].show(frame, setups[at].method, wanted.layers, isSameRun);
    });
    const step = Math.max(...frames.map((frame) => frame.step));
    this.shown = { ...wanted, step };
    if (this.state !== wanted) return;
    this.state = this.shown;
    this.player.arrive(step, frames[0].phase, ...this.#length());
    this.onShow(this.shown, frames[0]);
  }

  /** @returns {[number, boolean]} */
  #length() {
    return [Math.max(...this.panes.map((pane) => pane.count)), this.panes.every((pane) => pane.done)];
  }

  /** While nothing else is asked, let the runs go on to their ends, so that they can be scrubbed. */
  async #outline() {
    const { shown } = this;
    const at = this.panes.findIndex((pane) => !pane.done);
    if (!shown || at < 0 || this.#busy) return;
    const answer = await this.#ask("outline", { setup: setupsOf(shown)[at] }).catch((problem) => this.say(problem));
    if (!answer || this.shown !== shown || this.#busy) return;
    Object.assign(this.panes[at], answer).arrange();
    this.player.measure(...this.#length());
    this.#outline();
  }

  async #probe() {
    const [asked, shown] = [this.#probed, this.shown];
    if (!asked || !shown || !this.#editable || this.#probing) return;
    const [pane, point, reach] = asked;
    const setup = setupsOf(shown)[this.panes.indexOf(pane)];
    if (!point || !setup || this.tool !== "move") {
      this.#probed = null;
      return pane.read(null);
    }
    this.#probing = true;
    const answer = await this.#ask("probe", { setup, step: shown.step, point, reach }).catch(() => null);
    this.#probing = false;
    pane.read(this.#probed?.[0] === pane ? (answer?.reading ?? null) : null);
    if (this.#probed !== asked || this.shown !== shown) this.#probe();
  }
}
