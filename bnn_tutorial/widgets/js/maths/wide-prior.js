/** Draws from the prior of a finite ReLU network at one input, and from its wide limit at many. */

import { reluKernel } from "./gp.js";
import { cholesky, matrix, multiply } from "./linalg.js";

/**
 * Draw the hidden layers of a network at one input. Given them, f is Gaussian with mean zero.
 * Given one layer, the next one's pre-activations are independent Gaussians, so no weights are needed.
 * @param {number} x
 * @param {Required<import("./gp.js").Prior> & {width: number}} prior
 * @param {import("./random.js").Random} rng
 * @returns {number} The variance of f, given the hidden layers.
 */
export function conditionalVariance(x, { width, depth, weightStd, biasStd }, rng) {
  let variance = biasStd ** 2 + (weightStd * x) ** 2;
  for (let layer = 0; layer < depth; layer++) {
    let squares = 0;
    for (let i = 0; i < width; i++) squares += Math.max(0, rng.normal()) ** 2;
    variance = biasStd ** 2 + (weightStd ** 2 * variance * squares) / width;
  }
  return variance;
}

/**
 * Draw functions from the Gaussian process.
 * @param {ArrayLike<number>} xs
 * @param {import("./gp.js").Prior} prior
 * @param {number} count
 * @param {import("./random.js").Random} rng
 * @returns {Float64Array[]}
 */
export function processDraws(xs, prior, count, rng) {
  const k = reluKernel(prior);
  // Neighbouring values are so alike that rounding would spoil the factorisation.
  const entry = (i, j) => (j > i ? 0 : k(xs[i], xs[j]) * (i === j ? 1 + 1e-10 : 1));
  const factor = cholesky(matrix(xs.length, xs.length, entry));
  return Array.from({ length: count }, () => multiply(factor, rng.normals(xs.length)));
}
