/** The noisy gradients behind stochastic gradient ascent and stochastic variational inference. */

import { Mlp } from "./mlp.js";
import { logPdf } from "./normal.js";

/**
 * @typedef {object} Batch
 * @property {ArrayLike<number>} x All the inputs.
 * @property {ArrayLike<number>} y All the targets.
 * @property {number[]} rows The ones to use.
 */

/**
 * Unbiased estimates of two losses and of their gradients, which overwrite `gradient`.
 * @param {import("./shallow.js").Model} model
 * @returns {{
 *   point: (w: Float64Array, batch: Batch, gradient: Float64Array) => number,
 *   variational: (p: Float64Array, batch: Batch, noise: Float64Array[], gradient: Float64Array) => number,
 *   draw: (p: Float64Array, epsilon: Float64Array) => Float64Array,
 *   network: Mlp,
 *   priorStd: Float64Array,
 * }} `point` is minus the log joint. `variational` is minus the ELBO, where `p` holds the means and
 *   then the log standard deviations, and `noise` one standard normal vector for each draw.
 */
export function estimators({ width, weightStd, biasStd, noiseStd }) {
  const network = new Mlp([1, width, 1]);
  const { size } = network;
  const priorStd = network.priorStd(weightStd, biasStd);
  const slope = new Float64Array(size);

  // Minus the log-likelihood of all the data, as the batch sees it.
  const misfit = (w, { x, y, rows }, gradient) => {
    const scale = x.length / rows.length;
    let total = 0;
    gradient.fill(0);
    for (const n of rows) {
      const f = network.forward(w, x[n])[0];
      total -= scale * logPdf(y[n], f, noiseStd);
      network.backward(w, (scale * (f - y[n])) / noiseStd ** 2, gradient);
    }
    return total;
  };

  const point = (w, batch, gradient) => {
    let total = misfit(w, batch, gradient);
    for (let i = 0; i < size; i++) {
      total -= logPdf(w[i], 0, priorStd[i]);
      gradient[i] += w[i] / priorStd[i] ** 2;
    }
    return total;
  };

  const draw = (p, epsilon) => epsilon.map((e, i) => p[i] + Math.exp(p[size + i]) * e);

  const variational = (p, batch, noise, gradient) => {
    let total = 0;
    for (let i = 0; i < size; i++) {
      const ratio = Math.exp(p[size + i]) / priorStd[i];
      total += 0.5 * (ratio ** 2 + (p[i] / priorStd[i]) ** 2 - 1) - Math.log(ratio);
      gradient[i] = p[i] / priorStd[i] ** 2;
      gradient[size + i] = ratio ** 2 - 1;
    }
    for (const epsilon of noise) {
      const w = draw(p, epsilon);
      total += misfit(w, batch, slope) / noise.length;
      for (let i = 0; i < size; i++) {
        gradient[i] += slope[i] / noise.length;
        gradient[size + i] += (slope[i] * (w[i] - p[i])) / noise.length;
      }
    }
    return total;
  };

  return { point, variational, draw, network, priorStd };
}
