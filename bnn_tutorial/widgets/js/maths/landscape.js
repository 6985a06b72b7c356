/** Two small learning tasks, and their log-likelihood as a function of two weights. */

import { linspace } from "./arrays.js";
import { Mlp } from "./mlp.js";
import { logPdf, sigmoid, softplus } from "./normal.js";
import { random } from "./random.js";

/**
 * @typedef {object} Task Data that come from a known network.
 * @property {Mlp} net
 * @property {number[]} truth The weights that make the data.
 * @property {number[]} free The indices of the two weights that a map varies.
 * @property {(rng: import("./random.js").Random) => number | number[]} input Draws an x.
 * @property {(f: number, rng: import("./random.js").Random) => number} observe Draws a y.
 * @property {(f: number, y: number) => number} logLikelihood
 */

/** @typedef {{x: (number | number[])[], y: number[]}} Data */

export const NOISE_STD = 0.6;

/** @type {Task} */
export const REGRESSION = {
  net: new Mlp([1, 3, 1], "tanh"),
  truth: [1.5, 1.2, 1.5, 2, -2, 0, -1.2, -1.2, 1.7, 0],
  free: [0, 1],
  input: (rng) => 6 * rng.uniform() - 3,
  observe: (f, rng) => f + NOISE_STD * rng.normal(),
  logLikelihood: (f, y) => logPdf(y, f, NOISE_STD),
};

/** @type {Task} */
export const CLASSIFICATION = {
  net: new Mlp([2, 2, 1], "tanh"),
  truth: [1.2, -1.2, 1.5, 0.3, 0.3, 1.2, 3, 2.5, -1.5],
  free: [0, 1],
  input: (rng) => [5 * rng.uniform() - 2.5, 5 * rng.uniform() - 2.5],
  observe: (f, rng) => Number(rng.uniform() < sigmoid(f)),
  logLikelihood: (f, y) => -softplus(y === 1 ? -f : f),
};

/**
 * Draw a data set. With one seed, a larger set begins with the smaller.
 * @param {Task} task
 * @param {number} count
 * @param {number} seed
 * @returns {Data}
 */
export function drawData(task, count, seed) {
  const rng = random(seed);
  const data = { x: [], y: [] };
  for (let n = 0; n < count; n++) {
    data.x.push(task.input(rng));
    data.y.push(task.observe(task.net.forward(task.truth, data.x[n])[0], rng));
  }
  return data;
}

/**
 * A copy of all the weights, with the two free ones replaced.
 * @param {Task} task
 * @param {ArrayLike<number>} w
 * @param {number[]} pair
 * @returns {Float64Array}
 */
export function withPair({ free }, w, pair) {
  const copy = Float64Array.from(w);
  [copy[free[0]], copy[free[1]]] = pair;
  return copy;
}

/**
 * The log-likelihood per data point.
 * @param {Task} task
 * @param {ArrayLike<number>} w
 * @param {Data} data
 * @returns {number}
 */
export function meanLogLikelihood(task, w, { x, y }) {
  const f = task.net.predict(w, x);
  return y.reduce((total, value, n) => total + task.logLikelihood(f[n], value), 0) / y.length;
}

/**
 * The log-likelihood per data point over a square of values of the two free weights.
 *
 * They belong to different units of the only hidden layer, so their effects on f add up, and the
 * network need only be run along the two sides of the square.
 * @param {Task} task
 * @param {ArrayLike<number>} w The values of the other weights.
 * @param {Data} data
 * @param {number[]} domain Of each of the two.
 * @param {number} size Points along each side.
 * @returns {import("./arrays.js").Grid}
 */
export function landscape(task, w, { x, y }, domain, size) {
  const axis = linspace(domain[0], domain[1], size);
  const at = (pair) => task.net.predict(withPair(task, w, pair), x);
  const corner = at([0, 0]);
  const first = axis.map((value) => at([value, 0]));
  const second = axis.map((value) => at([0, value]));
  const values = new Float64Array(size * size);
  for (let j = 0; j < size; j++) {
    for (let i = 0; i < size; i++) {
      let total = 0;
      for (let n = 0; n < y.length; n++) {
        total += task.logLikelihood(first[i][n] + second[j][n] - corner[n], y[n]);
      }
      values[j * size + i] = total / y.length;
    }
  }
  return { values, xs: axis, ys: axis };
}

/**
 * The lattice point at which a grid is highest.
 * @param {import("./arrays.js").Grid} grid
 * @returns {number[]}
 */
export function summit({ values, xs, ys }) {
  const best = values.reduce((top, value, k) => (value > values[top] ? k : top), 0);
  return [xs[best % xs.length], ys[Math.floor(best / xs.length)]];
}
