// The page that `centroidal playground` serves. Its state lives in the URL.

import { mount } from "./app.js";
import { DEFAULTS, fromFragment, toFragment } from "./state.js";

/** @type {import("./types.js").Ask} */
async function askServer(question, request, content) {
  const query = content ? `?${new URLSearchParams({ name: String(request.name) })}` : "";
  const response = await fetch(`api/${question}${query}`, {
    method: "POST",
    body: content ?? JSON.stringify(request),
  }).catch(() => {
    throw new Error("The playground's server does not answer. Start it again with: centroidal playground");
  });
  const answer = await response
    .json()
    .catch(() => ({ error: "That failed. The terminal that runs the playground has the details." }));
  if (answer.error) throw new Error(answer.error);
  return answer;
}

let pending = 0;
const { theater, menu } = await mount(document.body, askServer, (state) => {
  clearTimeout(pending); // browsers refuse very frequent changes of the address
  pending = window.setTimeout(() => history.replaceState(null, "", `#${toFragment(state)}`), 150);
});

async function followAddress() {
  clearTimeout(pending);
  theater.player.toggle(false);
  try {
    await theater.change({ ...DEFAULTS, ...fromFragment(location.hash.slice(1)) });
  } catch (problem) {
    await theater.change({});
    theater.say(problem);
  }
}

const isBare = !location.hash;
document.addEventListener("keydown", (event) => theater.player.onKey(event));
window.addEventListener("hashchange", followAddress);
await followAddress();
if (isBare && menu.hasFile) theater.say("To see your file, open the whole address that the command printed.");
else if (isBare && !matchMedia("(prefers-reduced-motion: reduce)").matches) theater.player.toggle(true);
