/** One axis of a panel: its scale and its ticks. */

import { format } from "./dom.js";

/**
 * @typedef {object} AxisOptions
 * @property {string} label
 * @property {number[]} domain The values at its two ends.
 * @property {boolean} [log]
 * @property {number[]} [ticks] By default, round numbers. An empty list hides them.
 * @property {(value: number) => string} [format] The text of a tick.
 */

export class Axis {
  /**
   * The options become properties, which a figure may reassign before it draws its marks.
   * @param {AxisOptions} options
   */
  constructor(options) {
    this.label = options.label;
    this.domain = options.domain;
    this.log = options.log ?? false;
    this.ticks = options.ticks;
    this.format = options.format ?? ((value) => format(value));
    /** The pixels at its two ends. */
    this.range = [0, 1];
  }

  /**
   * @param {number} value
   * @returns {number} CSS pixels from the panel's left or top.
   */
  toPixel(value) {
    const { domain, range } = this;
    const t = this.log
      ? Math.log(value / domain[0]) / Math.log(domain[1] / domain[0])
      : (value - domain[0]) / (domain[1] - domain[0]);
    return range[0] + t * (range[1] - range[0]);
  }

  /**
   * @param {number} pixel
   * @returns {number} The nearest value on the axis.
   */
  fromPixel(pixel) {
    const [low, high] = this.domain;
    const t = (pixel - this.range[0]) / (this.range[1] - this.range[0]);
    if (t <= 0) return low;
    if (t >= 1) return high;
    return this.log ? low * (high / low) ** t : low + t * (high - low);
  }

  /**
   * @param {number} spacing The least distance between ticks, in pixels.
   * @returns {number[]}
   */
  tickValues(spacing) {
    if (this.ticks) return this.ticks;
    const ends = this.log ? this.domain.map(Math.log10) : this.domain;
    const [low, high] = [Math.min(...ends), Math.max(...ends)];
    const least = ((high - low) * spacing) / Math.abs(this.range[1] - this.range[0]);
    if (!(least > 0 && least < Infinity)) return [];
    const power = 10 ** Math.floor(Math.log10(least));
    const round = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
    const step = this.log ? Math.ceil(least) : round;
    const values = [];
    for (let k = Math.ceil(low / step - 1e-9); k <= high / step + 1e-9; k++) {
      values.push(this.log ? Number(`1e${k * step}`) : k * step);
    }
    return values;
  }
}
