// Forward, back, play and scrub.

import { button, make } from "./dom.js";
import { END } from "./state.js";

const BEAT = 620;
const SEED_BEAT = 280;

export class Player {
  playing = false;
  #step = 0;
  #isLast = false;
  #timer = 0;
  #go;
  #back;
  #forward;
  #play = button("", () => this.toggle(), { class: "play", "aria-label": "Play" });
  #slider = make("input", { type: "range", min: 0, max: 0, value: 0, "aria-label": "Step" });
  #counter = make("output");

  /** @param {(step: number) => void} go */
  constructor(go) {
    this.#go = go;
    this.#back = button("", () => this.move(-1), { class: "back", "aria-label": "Step back" });
    this.#forward = button("", () => this.move(1), { class: "forward", "aria-label": "Step forward" });
    this.#slider.addEventListener("input", () => this.jump(this.#slider.valueAsNumber));
    this.element = make("div", { class: "player" }, this.#back, this.#play, this.#forward, this.#slider, this.#counter);
  }

  /** @param {number} step */
  jump(step) {
    this.toggle(false);
    this.#step = step;
    this.#go(step);
  }

  /** @param {number} by */
  move(by) {
    this.jump(Math.max(0, this.#step + by));
  }

  toggle(playing = !this.playing) {
    clearTimeout(this.#timer);
    this.playing = playing;
    this.#play.className = playing ? "pause" : "play";
    this.#play.ariaLabel = playing ? "Pause" : "Play";
    if (playing) this.#go(this.#isLast ? 0 : this.#step + 1);
  }

  /**
   * @param {number} count
   * @param {boolean} done
   */
  measure(count, done) {
    this.#isLast = done && this.#step >= count - 1;
    this.#slider.max = String(count - 1);
    this.#slider.value = String(this.#step);
    this.#counter.textContent = `${Math.min(this.#step + 1, count)} / ${done ? count : "…"}`;
    this.#back.ariaDisabled = String(this.#step === 0);
    this.#forward.ariaDisabled = String(this.#isLast);
  }

  /**
   * A step is on show. If it is playing, the next follows after a beat.
   * @param {number} step
   * @param {string} phase
   * @param {number} count
   * @param {boolean} done
   */
  arrive(step, phase, count, done) {
    this.#step = step;
    this.measure(count, done);
    clearTimeout(this.#timer);
    if (this.#isLast) this.toggle(false);
    const beat = phase === "seed" ? SEED_BEAT : phase in { assign: 0, update: 0 } ? BEAT / (1 + step / 60) : 2 * BEAT;
    if (this.playing) this.#timer = window.setTimeout(() => this.#go(step + 1), beat);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const target = /** @type {Element} */ (event.composedPath()[0]);
    const taken = target.matches(event.key === " " ? "input, select, button, summary" : "input, select");
    if (taken || event.defaultPrevented || event.shiftKey || event.altKey || event.ctrlKey || event.metaKey) return;
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => this.move(-1),
      ArrowRight: () => this.move(1),
      Home: () => this.jump(0),
      End: () => this.jump(END),
      " ": () => this.toggle(),
    };
    if (!(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
  }
}
