/** What the figures of a two-weight posterior share. */

import { extent } from "../../maths/arrays.js";

export const MODEL_NAMES = { line: "line", unit: "one unit" };
export const FORMULAS = { line: "f(x) = w_1 x + w_2", unit: "f(x) = w_2 tanh(w_1 x)" };

/**
 * A grid for a heat map: the exponentials of some logarithms, scaled so that the greatest is 1.
 * @param {Float64Array} logs
 * @param {number[]} xs
 * @param {number[]} ys
 * @returns {import("../../maths/arrays.js").Grid}
 */
export function relative(logs, xs, ys) {
  const top = extent(logs)[1];
  const values = new Float64Array(logs.length);
  for (let k = 0; k < logs.length; k++) values[k] = Math.exp(logs[k] - top);
  return { xs, ys, values };
}

/**
 * The edges of the band that reaches two standard deviations each side of the mean.
 * @param {{mean: ArrayLike<number>, std: ArrayLike<number>}} moments
 * @returns {number[][]} The lower, then the upper.
 */
export function edges({ mean, std }) {
  return [-2, 2].map((k) => Array.from(mean, (centre, i) => centre + k * std[i]));
}
