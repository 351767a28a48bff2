// One canvas: a scene, and the motion from the scene before.

import { cleared, make } from "./dom.js";
import { drawDots } from "./dots.js";
import { Marks } from "./marks.js";
import { themeOf } from "./theme.js";
import { View } from "./view.js";

/** @import {Point, Scene} from "./types.js" */

const GLIDE_TIME = 380;
const LIFT_TIME = 900;

/**
 * Nested lists of numbers, part of the way from one to another of the same shape.
 * @template T
 * @param {T | null | undefined} from
 * @param {T} to
 * @param {number} share
 * @returns {T}
 */
function between(from, to, share) {
  if (typeof from === "number" && typeof to === "number") return /** @type {T} */ (from + share * (to - from));
  if (!(Array.isArray(from) && Array.isArray(to))) return to;
  return /** @type {T} */ (to.map((value, at) => between(from[at], value, share)));
}

export class Stage {
  canvas = make("canvas");
  angles = [0.5, 0.33];
  /** @type {Scene | null} */
  scene = null;
  /** @type {string[]} */
  layers = [];
  /** @type {{point: Point, radius: number} | null} A ring to draw, with its radius in pixels. */
  cursor = null;
  /** @type {Scene | null} */
  #before = null;
  #began = 0;
  #request = 0;
  /** @type {{canvas: HTMLCanvasElement, shows: unknown[]}[]} The latest two images of the points. */
  #images = [0, 1].map(() => ({ canvas: make("canvas"), shows: [] }));

  /** @param {Scene} scene */
  viewOf(scene, risen = 1) {
    return new View(scene.frame.box, this.canvas.clientWidth || 1, this.canvas.clientHeight || 1, this.angles, risen);
  }

  /**
   * @param {Scene} scene
   * @param {boolean} glide
   */
  show(scene, glide) {
    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.#before = glide && !calm ? this.scene : null;
    this.#began = performance.now() - 30; // so that the first image already differs
    this.scene = scene;
    this.draw();
  }

  /**
   * @param {Scene} scene
   * @param {View} view
   * @param {import("./theme.js").Theme} theme
   * @param {number} density
   */
  #dots(scene, view, theme, density) {
    const shows = [scene.points, scene.frame.labels, JSON.stringify(view), theme.dark, density];
    const holds = this.#images.map((image) => shows.every((part, at) => part === image.shows[at]));
    if (!holds[0]) this.#images.reverse();
    if (!holds.includes(true)) drawDots(this.#images[0].canvas, scene, view, theme, density);
    this.#images[0].shows = shows;
    return this.#images[0].canvas;
  }

  draw() {
    cancelAnimationFrame(this.#request);
    if (!this.scene) return;
    const lifting = this.#before && this.#before.frame.box[0].length !== this.scene.frame.box[0].length;
    const time = this.#before ? Math.min(1, (performance.now() - this.#began) / (lifting ? LIFT_TIME : GLIDE_TIME)) : 1;
    const share = lifting ? (1 - Math.cos(Math.PI * time)) / 2 : 1 - (1 - time) ** 2;
    if (time < 1) this.#request = requestAnimationFrame(() => this.draw());
    else this.#before = null;
    if (!(lifting && this.#before)) this.#paint(this.scene, this.#before, share, 1);
    else if (this.scene.frame.box[0].length === 3) this.#paint(this.scene, null, 1, share);
    else this.#paint(this.#before, null, 1, 1 - share);
  }

  /**
   * @param {Scene} scene
   * @param {Scene | null} before
   * @param {number} share Of the way from `before`.
   * @param {number} risen
   */
  #paint(scene, before, share, risen) {
    const { frame } = scene;
    const [view, theme, density] = [this.viewOf(scene, risen), themeOf(this.canvas), Math.min(2, devicePixelRatio)];
    const pen = cleared(this.canvas, Math.round(view.width * density), Math.round(view.height * density));
    pen.fillStyle = theme.paper;
    pen.fillRect(0, 0, this.canvas.width, this.canvas.height);
    pen.scale(density, density);
    const marks = new Marks(pen, view, theme);
    if (view.dimensions === 3) marks.cage(frame.box);
    else marks.grid(frame.axes);
    const glide = before && (before.frame.step < frame.step ? frame.glide : before.frame.glide?.toReversed());
    const steps = glide?.length ? [before?.frame.cells, ...glide, frame.cells] : null;
    // The centers keep to the diagrams that the engine has drawn for the way.
    const way = steps ? Math.ceil(share * (steps.length - 1)) / (steps.length - 1) : share;
    if (this.layers.includes("cells")) {
      const strength = frame.region ? 2.6 : frame.radius === null ? 1 : 0.3;
      if (steps) marks.cells(steps[Math.round(way * (steps.length - 1))] ?? [], 1, strength);
      else {
        if (before) marks.cells(before.frame.cells ?? [], 1 - share, strength);
        marks.cells(frame.cells ?? [], share, strength);
      }
    }
    if (scene.links) marks.links(scene.links);
    for (const [shown, opacity] of /** @type {const} */ ([
      [before, 1],
      [scene, share],
    ])) {
      if (!shown || frame.region || (shown === before && before.frame.labels === frame.labels)) continue;
      pen.globalAlpha = before?.frame.labels === frame.labels ? 1 : opacity;
      pen.drawImage(this.#dots(shown, view, theme, density), 0, 0, view.width, view.height);
    }
    if (this.layers.includes("cells")) marks.faces(frame.faces ?? []);
    if (!steps) marks.geometry(frame, this.layers);
    const centers = between(before?.frame.centers, frame.centers, way) ?? [];
    if (frame.radius !== null) marks.balls(centers, between(before?.frame.radius, frame.radius, way));
    if (frame.ellipses) marks.ellipses(centers, between(before?.frame.ellipses, frame.ellipses, way));
    if (this.layers.includes("trails") && frame.trail.length > 1) marks.trails([...frame.trail.slice(0, -1), centers]);
    if (frame.witness !== null && scene.labels && frame.radius) {
      marks.witness(
        [...scene.points.subarray(2 * frame.witness, 2 * frame.witness + 2)],
        centers[scene.labels[frame.witness]],
      );
    }
    marks.crosshairs(centers);
    if (this.cursor && view.dimensions === 2)
      marks.stroke(marks.circle(this.cursor.point, this.cursor.radius), theme.ink, 0.8, 1.5);
  }
}
