/** Divergences between a Gaussian q and a mixture p of Gaussians, on the line. */

import { logSumExp } from "./arrays.js";
import { logPdf, softplus } from "./normal.js";

/** @typedef {{weights: number[], means: number[], stds: number[]}} Mixture */

/** Each divergence's integrand, from log q and log p at one point. */
export const INTEGRANDS = {
  kl_q_p: (logQ, logP) => Math.exp(logQ) * (logQ - logP),
  kl_p_q: (logQ, logP) => Math.exp(logP) * (logP - logQ),
  jensen_shannon: (logQ, logP) => {
    const qOverM = Math.LN2 - softplus(logP - logQ);
    return (Math.exp(logQ) * qOverM + Math.exp(logP) * (qOverM + logP - logQ)) / 2;
  },
};

/** Densities are taken to end this many standard deviations out, and by REACH at the latest. */
const TAIL = 6;
const REACH = 24;

/**
 * @param {Mixture} p
 * @param {number} w
 * @returns {number}
 */
export function mixtureLogDensity({ weights, means, stds }, w) {
  return logSumExp(weights.map((weight, k) => Math.log(weight) + logPdf(w, means[k], stds[k])));
}

/**
 * Tabulate p once, to compare many Gaussians with it.
 * @param {Mixture} p
 * @param {number} [step] Of the grid. Keep it below every standard deviation.
 * @returns {(name: string, mean: number, std: number) => number} The divergence, in nats.
 */
export function divergenceFrom(p, step = 0.04) {
  const middle = Math.ceil(REACH / step);
  const logP = new Float64Array(2 * middle + 1).map((_, i) => mixtureLogDensity(p, (i - middle) * step));
  const ends = p.means.flatMap((mean, k) => [mean - TAIL * p.stds[k], mean + TAIL * p.stds[k]]);
  return (name, mean, std) => {
    const [integrand, peak] = [INTEGRANDS[name], logPdf(0, 0, std)];
    const all = [...ends, mean - TAIL * std, mean + TAIL * std];
    const first = Math.max(0, middle + Math.floor(Math.min(...all) / step));
    const last = Math.min(2 * middle, middle + Math.ceil(Math.max(...all) / step));
    let total = 0;
    for (let i = first; i <= last; i++) {
      const z = ((i - middle) * step - mean) / std;
      total += integrand(peak - (z * z) / 2, logP[i]);
    }
    return Math.max(0, total * step);
  };
}
