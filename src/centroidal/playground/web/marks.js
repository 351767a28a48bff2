// Each kind of shape, drawn in CSS pixels.

import { figure } from "./dom.js";
import { tintOf } from "./theme.js";

/** @import {Theme} from "./theme.js" */
/** @import {Cells, Frame, Point} from "./types.js" */
/** @import {View} from "./view.js" */

const TURN = 2 * Math.PI;

export class Marks {
  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {View} view
   * @param {Theme} theme
   */
  constructor(pen, view, theme) {
    this.pen = pen;
    this.view = view;
    this.theme = theme;
    pen.lineJoin = pen.lineCap = "round";
    pen.font = "600 12px system-ui, sans-serif";
  }

  /**
   * @param {ArrayLike<number>} values The coordinates of one point after another.
   * @param {Path2D} path
   */
  line(values, path = new Path2D()) {
    path.moveTo(...this.view.place(values));
    for (let at = 0; at < values.length; at += this.view.dimensions) path.lineTo(...this.view.place(values, at));
    return path;
  }

  /**
   * @param {Point} point
   * @param {number} radius In pixels.
   */
  circle(point, radius) {
    const path = new Path2D();
    path.arc(...this.view.place(point), radius, 0, TURN);
    return path;
  }

  /**
   * @param {Path2D} path
   * @param {string} color
   * @param {number[]} dashes
   */
  stroke(path, color, opacity = 1, width = 1, dashes = []) {
    Object.assign(this.pen, { strokeStyle: color, globalAlpha: opacity, lineWidth: width });
    this.pen.setLineDash(dashes);
    this.pen.stroke(path);
  }

  /**
   * @param {Path2D} path
   * @param {string} color
   */
  fill(path, color, opacity = 1) {
    Object.assign(this.pen, { fillStyle: color, globalAlpha: opacity });
    this.pen.fill(path, "evenodd");
  }

  /**
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {CanvasTextAlign} textAlign
   */
  write(text, x, y, textAlign = "left", fillStyle = this.theme.ink) {
    Object.assign(this.pen, { fillStyle, textAlign, strokeStyle: this.theme.paper, lineWidth: 3, globalAlpha: 1 });
    this.pen.setLineDash([]);
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }

  /** @param {string[]} names Of the two axes. */
  grid(names) {
    const { view, theme, pen } = this;
    const [[left, top], [right, bottom]] = [view.pointAt(0, 0), view.pointAt(view.width, view.height)];
    const power = 10 ** Math.floor(Math.log10(80 / view.scale));
    const step = power * ([1, 2, 5].find((factor) => factor * power * view.scale >= 80) ?? 10);
    const ticks = (/** @type {number} */ from, /** @type {number} */ to) =>
      Array.from(
        { length: Math.min(60, Math.ceil((to - from) / step)) },
        (_, at) => (Math.ceil(from / step) + at) * step,
      );
    pen.save();
    pen.font = "10px system-ui, sans-serif";
    for (const x of ticks(left, right)) {
      const [place] = view.place([x, 0]);
      this.stroke(this.line([x, top, x, bottom]), theme.faint, 0.14);
      if (place > 24) this.write(figure(x + 0, 12), place + 3, view.height - 5, "left", theme.faint);
    }
    for (const y of ticks(bottom, top)) {
      this.stroke(this.line([left, y, right, y]), theme.faint, 0.14);
      this.write(figure(y + 0, 12), 4, view.place([0, y])[1] - 4, "left", theme.faint);
    }
    pen.restore();
    this.write(names[0], view.width - 10, view.height - 20, "right");
    pen.save();
    pen.rotate(-TURN / 4);
    this.write(names[1], -view.height / 2, 42, "center");
    pen.restore();
  }

  /** @param {Point[]} box In space. Its floor and its upright edges are drawn. */
  cage([[x0, y0, z0], [x1, y1, z1]]) {
    const path = new Path2D();
    for (let at = 0; at <= 6; at++) {
      const [x, y] = [x0 + ((x1 - x0) * at) / 6, y0 + ((y1 - y0) * at) / 6];
      this.line([x, y0, z0, x, y1, z0], this.line([x0, y, z0, x1, y, z0], path));
    }
    for (const x of [x0, x1]) for (const y of [y0, y1]) this.line([x, y, z0, x, y, z1], path);
    this.stroke(path, this.theme.faint, 0.35);
  }

  /** @param {Cells} cells */
  cells(cells, opacity = 1, strength = 1) {
    const walls = new Path2D();
    cells.forEach((rings, cluster) => {
      const path = new Path2D();
      for (const ring of rings) this.line(ring, path);
      this.fill(path, tintOf(this.theme, cluster), opacity * strength * (this.theme.dark ? 0.13 : 0.1));
      walls.addPath(path);
    });
    this.stroke(walls, this.theme.ink, 0.5 * opacity, 1.2);
  }

  /** @param {number[][]} faces */
  faces(faces) {
    for (const face of faces) {
      const path = this.line(face);
      path.closePath();
      this.fill(path, this.theme.ink, 0.09);
      this.stroke(path, this.theme.ink, 0.5);
    }
  }

  /** @param {Float64Array} links */
  links(links) {
    const path = new Path2D();
    for (let at = 0; at < links.length; at += 4) this.line(links.subarray(at, at + 4), path);
    this.stroke(path, this.theme.ink, 0.35);
  }

  /**
   * @param {Frame} frame
   * @param {string[]} layers
   */
  geometry({ centers, bisectors = [], dual = [], circles = [] }, layers) {
    const { view, theme } = this;
    for (const [x, y, dx, dy] of layers.includes("bisectors") ? bisectors : []) {
      const far = (view.width + view.height) / view.scale / Math.hypot(dx, dy);
      this.stroke(this.line([x - dy * far, y + dx * far, x + dy * far, y - dx * far]), theme.ink, 0.35, 1, [2, 5]);
    }
    for (const [x, y, radius] of layers.includes("circles") ? circles : []) {
      if (radius * view.scale < 1e5) this.stroke(this.circle([x, y], radius * view.scale), theme.ink, 0.3);
      this.fill(this.circle([x, y], 2.5), theme.ink, 0.8);
    }
    for (const [first, second] of layers.includes("dual") ? dual : []) {
      if (centers) this.stroke(this.line([...centers[first], ...centers[second]]), theme.ink, 0.7, 1.4, [7, 5]);
    }
  }

  /** @param {Point[][]} trail The centers at each step. */
  trails(trail) {
    trail[0]?.forEach((_, cluster) => {
      const places = trail.map((centers) => centers[cluster]);
      const path = this.line(places.flat());
      this.stroke(path, this.theme.paper, 0.8, 4.5);
      this.stroke(path, this.theme.ink, 0.75, 1.5);
      for (const place of places) this.fill(this.circle(place, 2.4), this.theme.ink, 0.8);
    });
  }

  /**
   * @param {Point[]} centers
   * @param {number} radius
   */
  balls(centers, radius) {
    centers.forEach((center, cluster) => {
      const path = this.circle(center, radius * this.view.scale);
      this.fill(path, tintOf(this.theme, cluster), 0.06);
      this.stroke(path, tintOf(this.theme, cluster), 0.9, 1.6);
    });
  }

  /**
   * @param {Point} point
   * @param {Point} center
   */
  witness(point, center) {
    const [x, y] = this.view.place(point);
    const side = x > this.view.width - 80 ? -1 : 1;
    this.stroke(this.line([...point, ...center]), this.theme.ink, 0.9, 1.5, [5, 4]);
    this.stroke(this.circle(point, 10), this.theme.ink, 1, 2);
    this.write("witness", x + 14 * side, y - 10, side > 0 ? "left" : "right");
  }

  /**
   * At one deviation and at two.
   * @param {Point[]} centers
   * @param {number[][][]} ellipses
   */
  ellipses(centers, ellipses) {
    ellipses.forEach(([[a, b], [c, d]], cluster) => {
      const unit = new Path2D();
      unit.arc(0, 0, 100, 0, TURN);
      for (const size of [0.5, 1]) {
        const path = new Path2D();
        const axes = [a, -c, b, -d].map((value) => (value * size * this.view.scale) / 100);
        path.addPath(unit, new DOMMatrix([...axes, ...this.view.place(centers[cluster])]));
        this.fill(path, tintOf(this.theme, cluster), 0.08);
        this.stroke(path, tintOf(this.theme, cluster), 1, size === 1 ? 2 : 1);
      }
    });
  }

  /** @param {Point[]} centers */
  crosshairs(centers) {
    const size = centers.length > 20 ? 4.5 : 7;
    /** @type {Map<string, number[]>} */
    const numbers = new Map();
    centers.forEach((center, cluster) => {
      const [x, y] = this.view.place(center);
      const cross = new Path2D(`M${x - 2 * size} ${y}h${4 * size}M${x} ${y - 2 * size}v${4 * size}`);
      this.stroke(cross, this.theme.paper, 0.9, 4.5);
      this.stroke(cross, this.theme.ink, 1, 1.6);
      this.fill(this.circle(center, size + 2), this.theme.paper);
      this.fill(this.circle(center, size), tintOf(this.theme, cluster));
      this.stroke(this.circle(center, size), this.theme.ink, 1, 1.8);
      numbers.set(String(center), [...(numbers.get(String(center)) ?? []), cluster]);
    });
    for (const clusters of centers.length > 20 ? [] : numbers.values()) {
      const [x, y] = this.view.place(centers[clusters[0]]);
      this.write(clusters.join(", "), x + 10, y - 10);
    }
  }
}
