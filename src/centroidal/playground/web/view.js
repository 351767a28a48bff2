// From the data's coordinates to the stage's, in CSS pixels.

/** @import {Point} from "./types.js" */

export class View {
  /**
   * A box of three dimensions is seen from the side, turned and tilted by `angles`.
   * @param {Point[]} box
   * @param {number} width
   * @param {number} height
   * @param {number[]} angles
   * @param {number} risen From 0, where space is pressed flat and seen from above, to 1.
   */
  constructor([low, high], width, height, [turn, tilt], risen = 1) {
    const sides = low.map((value, axis) => high[axis] - value);
    this.width = width;
    this.height = height;
    this.dimensions = low.length;
    this.middle = low.map((value, axis) => value + sides[axis] / 2);
    this.scale = Math.min(width / sides[0], height / sides[1]);
    this.across = [this.scale, 0, 0];
    this.down = [0, -this.scale, 0];
    if (this.dimensions === 3) {
      const span = Math.max(sides[0], sides[1]);
      const scale = this.scale + risen * (Math.min(width / span / 1.45, height / span / 1.35) - this.scale);
      const [yaw, pitch] = [turn * risen, Math.PI / 2 + risen * (tilt - Math.PI / 2)];
      const rise = (risen * Math.cos(pitch) * scale * span * 0.9) / sides[2];
      this.across = [scale * Math.cos(yaw), -scale * Math.sin(yaw), 0];
      this.down = [-scale * Math.sin(yaw) * Math.sin(pitch), -scale * Math.cos(yaw) * Math.sin(pitch), -rise];
    }
  }

  /**
   * The place of the point that starts at an index of a list of coordinates.
   * @param {ArrayLike<number>} values
   * @returns {[number, number]}
   */
  place(values, at = 0) {
    const { across, down, middle } = this;
    const x = values[at] - middle[0];
    const y = values[at + 1] - middle[1];
    const z = this.dimensions === 3 ? values[at + 2] - middle[2] : 0;
    return [this.width / 2 + across[0] * x + across[1] * y, this.height / 2 + down[0] * x + down[1] * y + down[2] * z];
  }

  /**
   * The point of the plane at a place, with no more digits than a tenth of a pixel needs.
   * @param {number} x
   * @param {number} y
   * @returns {Point}
   */
  pointAt(x, y) {
    const point = [
      this.middle[0] + (x - this.width / 2) / this.scale,
      this.middle[1] - (y - this.height / 2) / this.scale,
    ];
    const digits = (/** @type {number} */ value) => Math.ceil(Math.log10(Math.abs(value) * this.scale + 1)) + 1;
    return point.map((value) => Number(value.toPrecision(Math.min(17, digits(value)))));
  }
}
