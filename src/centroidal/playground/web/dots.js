// The points, stamped straight into pixels: a canvas draws 10,000 circles too slowly.

import { cleared } from "./dom.js";

/** @import {Theme} from "./theme.js" */
/** @import {Scene} from "./types.js" */
/** @import {View} from "./view.js" */

/**
 * The pixels of a disc, as offsets, each with its opacity up to 256.
 * @param {number} radius
 * @param {number} width Of the image.
 * @param {number} opacity
 */
function stampOf(radius, width, opacity) {
  const stamp = [];
  const reach = Math.ceil(radius);
  for (let y = -reach; y <= reach; y++) {
    for (let x = -reach; x <= reach; x++) {
      const cover = Math.min(1, radius + 0.5 - Math.hypot(x, y));
      if (cover > 0.1) stamp.push(y * width + x, Math.round(256 * cover * opacity));
    }
  }
  return Int32Array.from(stamp);
}

/** @param {string} color As #rrggbb. Returns a pixel with no opacity, in the little-endian order of an image. */
function pixelOf(color) {
  const value = Number.parseInt(color.slice(1), 16);
  return ((value & 255) << 16) | (value & 0xff00) | (value >> 16);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {View} view
 * @param {Theme} theme
 * @param {number} density Pixels of the canvas to one of CSS.
 */
export function drawDots(canvas, { points, labels }, view, theme, density) {
  const width = Math.round(view.width * density);
  const height = Math.round(view.height * density);
  const pen = cleared(canvas, width, height);
  const { across, down, middle, dimensions } = view;
  const count = points.length / dimensions;
  const room = Math.min(1, Math.sqrt(view.width * view.height) / 650) ** 0.6;
  const radius = density * Math.max(0.55, room * Math.min(6, 3.3 * (600 / count) ** 0.29));
  const stamp = stampOf(radius, width, count > 50_000 ? 0.6 : 0.88);
  const colors = labels ? theme.tints.map(pixelOf) : [pixelOf(theme.faint)];
  const image = pen.createImageData(width, height);
  const pixels = new Int32Array(image.data.buffer);
  const reach = Math.ceil(radius);
  // This repeats View.place, which would allocate for each point.
  for (let row = 0, at = 0; row < count; row++, at += dimensions) {
    const dx = points[at] - middle[0];
    const dy = points[at + 1] - middle[1];
    const dz = dimensions === 3 ? points[at + 2] - middle[2] : 0;
    const x = width / 2 + density * (across[0] * dx + across[1] * dy);
    const y = height / 2 + density * (down[0] * dx + down[1] * dy + down[2] * dz);
    if (!(x >= reach && y >= reach && x < width - reach && y < height - reach)) continue;
    const color = colors[labels ? labels[row] % colors.length : 0];
    const origin = (y | 0) * width + (x | 0);
    for (let part = 0; part < stamp.length; part += 2) {
      const old = pixels[origin + stamp[part]];
      const under = old >>> 24;
      const over = stamp[part + 1];
      const opacity = under + (((255 - under) * over) >> 8);
      pixels[origin + stamp[part]] = (opacity << 24) | (2 * over >= opacity ? color : old & 0xffffff);
    }
  }
  pen.putImageData(image, 0, 0);
}
