// The cost at each step so far.

import { cleared } from "./dom.js";
import { themeOf } from "./theme.js";

/** @import {Frame} from "./types.js" */

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Frame} frame
 * @param {number} count Steps in the whole run, as far as they are known.
 */
export function drawCurve(canvas, { costs, bound }, count) {
  const [width, height, density] = [canvas.clientWidth, canvas.clientHeight, Math.min(2, devicePixelRatio)];
  const pen = cleared(canvas, Math.round(width * density), Math.round(height * density));
  const theme = themeOf(canvas);
  const known = costs.flatMap((cost, step) => (cost === null ? [] : [[step, cost]]));
  const values = [...known.map(([, cost]) => cost), ...(bound === null ? [] : [bound])];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const first = known[0]?.[0] ?? 0;
  const span = Math.max(1, Math.min(count - 1 - first, 16 + 1.2 * (costs.length - first)));
  const across = (/** @type {number} */ step) => 6 + ((width - 12) * (step - first)) / span;
  const up = (/** @type {number} */ cost) => 6 + ((height - 16) * (high - cost)) / (high - low || 1);
  pen.scale(density, density);
  Object.assign(pen, { strokeStyle: theme.faint, lineJoin: "round", globalAlpha: 0.5 });
  pen.stroke(new Path2D(`M0 ${height - 0.5}H${width}`));
  if (!known.length) return;
  const places = known.map(([step, cost]) => [across(step), up(cost)]);
  const [line, [x, y]] = [`M${places.join("L")}`, places[places.length - 1]];
  Object.assign(pen, { strokeStyle: theme.tints[0], fillStyle: theme.tints[0], lineWidth: 2, globalAlpha: 0.13 });
  pen.fill(new Path2D(`${line}V${height}H${places[0][0]}Z`));
  pen.globalAlpha = 1;
  pen.stroke(new Path2D(line));
  pen.arc(x, y, 3.5, 0, 2 * Math.PI);
  pen.fill();
  if (bound !== null) {
    Object.assign(pen, { strokeStyle: theme.ink, lineWidth: 1 });
    pen.setLineDash([4, 4]);
    pen.stroke(new Path2D(`M0 ${up(bound)}H${width}`));
  }
}
