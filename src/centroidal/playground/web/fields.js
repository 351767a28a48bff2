// Controls that each set a part of the state, and follow it.

import { button, make, press } from "./dom.js";

/** @import {Frame, State} from "./types.js" */
/** @typedef {(state: State, frame: Frame) => void} Follower */

export class Fields {
  /** @type {Follower[]} */
  followers = [];

  /**
   * @param {HTMLElement} element
   * @param {(state: State, frame: Frame) => unknown} test
   */
  when(test, element) {
    element.hidden = true;
    this.followers.push((state, frame) => {
      element.hidden = !test(state, frame);
    });
    return element;
  }

  /**
   * @param {string} name
   * @param {Record<string, string>} options
   * @param {(key: string, state: State) => boolean} isOn
   * @param {(key: string) => void} pick
   */
  chips(name, options, isOn, pick) {
    const buttons = Object.entries(options).map(([key, text]) => {
      const chip = button(text, () => pick(key));
      this.followers.push((state) => press(chip, isOn(key, state)));
      return chip;
    });
    return make("div", { class: "chips", role: "group", "aria-label": name }, ...buttons);
  }

  /**
   * @param {string} name
   * @param {(state: State, frame: Frame) => [string | number, string][]} options Values and their texts.
   * @param {(state: State) => string | number} read
   * @param {(value: string) => void} write
   */
  menu(name, options, read, write) {
    const select = make("select", { "aria-label": name });
    let listed = "";
    select.addEventListener("change", () => write(select.value));
    this.followers.push((state, frame) => {
      const pairs = options(state, frame);
      if (listed !== JSON.stringify(pairs))
        select.replaceChildren(...pairs.map(([value, text]) => make("option", { value }, text)));
      listed = JSON.stringify(pairs);
      if (select.value !== String(read(state))) select.value = String(read(state));
    });
    return make("label", { class: "field" }, make("span", {}, name), select);
  }

  /**
   * @param {string} name
   * @param {Record<string, string | number>} attributes
   * @param {(state: State, frame: Frame) => [number, string]} read The value, and a text to stand beside it.
   * @param {(value: number) => void} write
   */
  number(name, attributes, read, write) {
    const [input, output] = [make("input", { "aria-label": name, ...attributes }), make("span", { class: "value" })];
    let shown = Number.NaN;
    input.addEventListener("input", () => input.value && write(input.valueAsNumber));
    this.followers.push((state, frame) => {
      const [value, text] = read(state, frame);
      if (value !== input.valueAsNumber && (value !== shown || input.value)) input.valueAsNumber = value;
      shown = value;
      output.textContent = text;
    });
    return make("label", { class: "field" }, make("span", {}, name), input, output);
  }

  /**
   * @param {string} name
   * @param {(state: State, frame: Frame) => boolean} read
   * @param {(value: boolean) => void} write
   */
  check(name, read, write) {
    const input = make("input", { type: "checkbox" });
    input.addEventListener("change", () => write(input.checked));
    this.followers.push((state, frame) => {
      input.checked = read(state, frame);
    });
    return make("label", { class: "check" }, input, name);
  }
}
