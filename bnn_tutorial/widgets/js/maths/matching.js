/** Matching a bump by least squares, over a handful of bounded parameters. */

import { adam } from "./adam.js";
import { clamp, linspace } from "./arrays.js";

const GRID = linspace(-1, 1, 41);
const NUDGE = 1e-5;
const STEPS = 400;
const RATE = 0.04;

/**
 * A variance with in-between uncertainty.
 * @param {number[]} peak Its position and height.
 * @param {number} x
 * @returns {number}
 */
export function bump([centre, height], x) {
  return 0.03 + Math.max(0, height - 0.03) * Math.exp(-(((x - centre) / 0.4) ** 2));
}

/**
 * The mean squared distance of a function from the bump, on [-1, 1].
 * @param {(x: number) => number} variance
 * @param {number[]} peak
 * @returns {number}
 */
export function mismatch(variance, peak) {
  return GRID.reduce((total, x) => total + (variance(x) - bump(peak, x)) ** 2, 0) / GRID.length;
}

/**
 * A run of Adam at a decaying rate. With so few parameters, central differences are quick enough.
 * @param {(rows: number[][]) => number} loss
 * @param {number[][]} limits The least and greatest value in each row.
 * @returns {(rows: number[][]) => {rows: number[][], finished: boolean}} Takes one step from
 *   wherever it is given, so the reader may move a weight meanwhile.
 */
export function descent(loss, limits) {
  let [steps, updates] = [0, null];
  return (start) => {
    const rows = start.map((row) => [...row]);
    updates ??= rows.map((row) => adam(row.length));
    const gradients = rows.map((row) =>
      row.map((value, i) => {
        const [above, below] = [NUDGE, -NUDGE].map((nudge) => ((row[i] = value + nudge), loss(rows)));
        row[i] = value;
        return (above - below) / (2 * NUDGE);
      }),
    );
    const rate = RATE * (1 - steps++ / STEPS);
    rows.forEach((row, r) => updates[r](row, gradients[r], rate));
    return { rows: rows.map((row, r) => row.map((value) => clamp(value, ...limits[r]))), finished: steps >= STEPS };
  };
}
