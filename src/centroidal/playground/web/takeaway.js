// The export menu.

import { button, cleared, download, make, unpack } from "./dom.js";
import { METHODS, setupsOf } from "./state.js";
import { themeOf } from "./theme.js";

/** @import {Theater} from "./theater.js" */
/** @import {Ask} from "./types.js" */

/** @param {Theater} theater */
function savePicture({ panes, state }) {
  const stages = panes.map((pane) => pane.stage.canvas);
  const [{ width, height, clientWidth }, canvas, theme] = [stages[0], make("canvas"), themeOf(stages[0])];
  const density = width / clientWidth;
  const pen = cleared(canvas, width * stages.length, height);
  pen.font = `600 ${14 * density}px system-ui, sans-serif`;
  stages.forEach((stage, at) => {
    pen.drawImage(stage, at * width, 0);
    pen.fillStyle = theme.ink;
    pen.fillText(METHODS[setupsOf(state)[at].method], at * width + 36 * density, 26 * density);
    if (at) pen.fillRect(at * width, 0, density, height);
  });
  canvas.toBlob((picture) => picture && download(picture, "centroidal.png"));
}

/**
 * @param {Theater} theater
 * @param {Ask} ask
 */
export function exportMenu(theater, ask) {
  /** @type {(kind: string, name: string) => () => Promise<void>} */
  const saver = (kind, name) => async () => {
    const { state } = theater;
    const caption = theater.caption.hidden ? "" : theater.caption.lastChild?.textContent;
    const request = { kind, setups: setupsOf(state), step: state.step, state, aspect: theater.aspect(), caption };
    try {
      download(new Blob([unpack((await ask("export", request)).content)]), name);
    } catch (problem) {
      theater.say(problem);
    }
  };
  const choices = make(
    "div",
    { class: "list" },
    button("Picture (PNG)", () => savePicture(theater)),
    button("Labels (CSV)", saver("labels", "labels.csv")),
    button("Python script", saver("python", "clustering.py")),
    button("Replay (HTML)", saver("replay", "replay.html")),
  );
  const menu = make("details", { class: "export" }, make("summary", {}, "Export"), choices);
  choices.addEventListener("click", () => menu.removeAttribute("open"));
  menu.addEventListener("keydown", (event) => event.key === "Escape" && menu.removeAttribute("open"));
  return menu;
}
