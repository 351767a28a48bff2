// The playground in a notebook, by anywidget. Its state is the widget's.

import { mount } from "./app.js";
import { DEFAULTS, differences } from "./state.js";

/** @param {{model: any, el: HTMLElement}} widget */
function render({ model, el }) {
  /** @type {Map<string, (answer: any) => void>} */
  const waiting = new Map();
  model.on("msg:custom", (/** @type {{id: string, answer: unknown}} */ { id, answer }) => waiting.get(id)?.(answer));
  /** @type {import("./types.js").Ask} */
  const ask = async (question, request, content) => {
    const [id, buffers] = [String(Math.random()), content ? [await content.arrayBuffer()] : []];
    const answer = await new Promise((resolve) => {
      waiting.set(id, resolve);
      model.send({ id, question, request }, undefined, buffers);
    });
    waiting.delete(id);
    if (answer.error) throw new Error(answer.error);
    return answer;
  };
  let remembering = false;
  const start = async () => {
    const { theater } = await mount(el, ask, (state) => {
      remembering = true;
      model.set("state", Object.fromEntries(differences(state)));
      model.save_changes();
      remembering = false;
    });
    const follow = () => remembering || theater.change({ ...DEFAULTS, ...model.get("state") });
    model.on("change:state", follow);
    el.addEventListener("keydown", (event) => theater.player.onKey(event));
    follow();
  };
  el.classList.add("centroidal-host");
  el.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the arrow keys
  start(); // not awaited: a busy kernel would hold up the notebook's other outputs
}

export default { render };
