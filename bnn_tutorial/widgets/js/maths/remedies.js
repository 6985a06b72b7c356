/**
 * Laplace and ensembles for one input and one hidden ReLU layer: the counterparts of `bnn.laplace`
 * and `bnn.ensemble`.
 */

import { mean, variance } from "./arrays.js";
import { cholesky, dot, matrix, solveLower } from "./linalg.js";
import { Mlp } from "./mlp.js";
import { random } from "./random.js";
import { dropout } from "./shallow.js";

/** @typedef {import("./shallow.js").Model} Model */
/** @typedef {import("./shallow.js").Family} Family */
/** @typedef {{mean: Float64Array, variance: Float64Array}} Moments */

/**
 * The MAP objective, which is dropout's when nothing is dropped.
 * @param {Model} model
 * @returns {Family}
 */
export function pointEstimate(model) {
  return dropout({ ...model, rate: 0 });
}

/**
 * The objective of one member of an anchored ensemble, with its own prior mean and its own noise.
 * @param {Model} model
 * @param {number} seed
 * @param {number} points The size of the data.
 * @returns {Family & {anchor: Float64Array, noise: Float64Array}}
 */
export function anchoredEstimate(model, seed, points) {
  const plain = pointEstimate(model);
  const rng = random(seed);
  const priorStd = new Mlp([1, model.width, 1]).priorStd(model.weightStd, model.biasStd);
  const anchor = priorStd.map((std) => std * rng.normal());
  const noise = Float64Array.from(rng.normals(points), (e) => model.noiseStd * e);
  const pull = anchor.map((a, i) => a / priorStd[i] ** 2);
  const loss = (w, { x, y }, gradient) => {
    const total = plain.loss(w, { x, y: noise.map((e, n) => y[n] + e) }, gradient);
    for (let i = 0; i < w.length; i++) gradient[i] -= pull[i];
    return total - dot(pull, w) + dot(pull, anchor) / 2;
  };
  return { size: plain.size, predict: plain.predict, initial: () => anchor.slice(), loss, anchor, noise };
}

/**
 * @param {ArrayLike<number>[]} functions Each member's values at the same inputs.
 * @returns {Moments}
 */
export function ensembleMoments(functions) {
  const across = (summary) => Float64Array.from(functions[0], (_, m) => summary(functions.map((f) => f[m])));
  return { mean: across(mean), variance: across(variance) };
}

/**
 * The linearised Laplace approximation around the weights `w`.
 * @param {Model} model
 * @param {Float64Array} w
 * @param {number[]} x The training inputs. The targets matter only through `w`.
 * @param {number[]} xs Where to predict.
 * @param {{lastLayer?: boolean, diagonal?: boolean}} [options]
 * @returns {Moments} Of f.
 */
export function laplace(model, w, x, xs, { lastLayer = false, diagonal = false } = {}) {
  const net = new Mlp([1, model.width, 1]);
  const priorStd = net.priorStd(model.weightStd, model.biasStd);
  const noise = model.noiseStd ** 2;
  // The gradient of f by the weights, in units that make the prior standard normal.
  const features = (at) => {
    const gradient = new Float64Array(net.size);
    net.forward(w, at);
    net.backward(w, 1, gradient);
    for (let i = 0; i < net.size; i++) gradient[i] *= priorStd[i];
    return gradient.subarray(lastLayer ? net.layers[1].weights : 0);
  };
  const rows = x.map(features);
  let spread;
  if (diagonal) {
    const precision = rows[0].map((_, i) => rows.reduce((total, row) => total + row[i] ** 2 / noise, 1));
    spread = (j) => j.reduce((total, value, i) => total + value ** 2 / precision[i], 0);
  } else {
    const factor = cholesky(matrix(x.length, x.length, (n, m) => dot(rows[n], rows[m]) + (n === m ? noise : 0)));
    spread = (j) => {
      const explained = solveLower(factor, rows.map((row) => dot(row, j)));
      return Math.max(0, dot(j, j) - dot(explained, explained));
    };
  }
  return { mean: net.predict(w, xs), variance: Float64Array.from(xs, (at) => spread(features(at))) };
}
