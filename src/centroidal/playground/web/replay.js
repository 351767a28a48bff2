// An exported run, which is played from its recorded frames.

import { make } from "./dom.js";
import { Theater } from "./theater.js";

const { state, caption, films, strings } = JSON.parse(document.getElementById("recording")?.textContent ?? "");

/** @type {import("./types.js").Ask} */
async function askRecording(_, request) {
  const { method } = /** @type {{method: string}} */ (request.setup);
  const film = films[method === state.method ? 0 : 1];
  const frame = { ...film[Math.min(Number(request.step), film.length - 1)] };
  const known = /** @type {string[]} */ (request.known).includes(frame.key);
  frame.points = known ? null : film.find((/** @type {{key: string}} */ other) => other.key === frame.key).points;
  for (const name of ["labels", "points", "links"]) frame[name] = strings[frame[name]] ?? null;
  return frame;
}

const theater = new Theater(askRecording, false);
theater.caption.append(caption);
theater.caption.hidden = !caption;
document.body.append(
  make("div", { class: "centroidal replay" }, make("header", {}, make("h1", {}, "Centroidal")), theater.element),
);
document.addEventListener("keydown", (event) => theater.player.onKey(event));
theater.change(state);
