/** The wide limit of a ReLU network, and its exact posterior: the counterpart of `bnn.gp`. */

import { cholesky, dot, logDeterminant, matrix, solveLower } from "./linalg.js";

/**
 * @typedef {object} Prior
 * @property {number} [depth] The number of hidden layers: 1 unless given, and 0 for a linear model.
 * @property {number} weightStd
 * @property {number} [biasStd] 1 unless given.
 */

/** @typedef {number | ArrayLike<number>} Input One number, or a row of them. */

/**
 * The prior covariance of f at two inputs.
 * @param {Prior} prior
 * @returns {(a: Input, b: Input) => number}
 */
export function reluKernel({ depth = 1, weightStd, biasStd = 1 }) {
  const weight = weightStd * weightStd;
  const bias = biasStd * biasStd;
  const linear = (a, b) => bias + weight * (typeof a === "number" ? a * b : dot(a, b) / a.length);
  return (a, b) => {
    let aa = linear(a, a);
    let bb = linear(b, b);
    let ab = linear(a, b);
    for (let layer = 0; layer < depth; layer++) {
      const norm = Math.sqrt(aa * bb);
      const cosine = Math.max(-1, Math.min(1, ab / norm));
      const sine = Math.sqrt((1 - cosine) * (1 + cosine));
      ab = bias + (weight * norm * (sine + Math.acos(-cosine) * cosine)) / (2 * Math.PI);
      aa = bias + (weight * aa) / 2;
      bb = bias + (weight * bb) / 2;
    }
    return ab;
  };
}

/**
 * @typedef {object} GaussianProcess
 * @property {number} logEvidence
 * @property {(xs: ArrayLike<Input>) => {mean: Float64Array, variance: Float64Array}} predict Of f.
 */

/**
 * Condition the wide limit on data. With no data it is the prior.
 * @param {ArrayLike<Input>} x
 * @param {ArrayLike<number>} y
 * @param {Prior & {noiseStd: number}} model
 * @returns {GaussianProcess}
 */
export function fitGp(x, y, model) {
  const k = reluKernel(model);
  const noise = model.noiseStd ** 2;
  const entry = (i, j) => (j > i ? 0 : k(x[i], x[j]) + (i === j ? noise : 0));
  const factor = cholesky(matrix(x.length, x.length, entry));
  const whitened = solveLower(factor, y);
  const column = new Float64Array(x.length);

  const predict = (xs) => {
    const mean = new Float64Array(xs.length);
    const variance = new Float64Array(xs.length);
    for (let m = 0; m < xs.length; m++) {
      for (let n = 0; n < x.length; n++) column[n] = k(x[n], xs[m]);
      const explained = solveLower(factor, column);
      mean[m] = dot(explained, whitened);
      variance[m] = Math.max(0, k(xs[m], xs[m]) - dot(explained, explained));
    }
    return { mean, variance };
  };
  const constant = x.length * Math.log(2 * Math.PI);
  return { predict, logEvidence: -0.5 * (dot(whitened, whitened) + logDeterminant(factor) + constant) };
}
