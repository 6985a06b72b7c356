/** Two estimators of the gradient of E[g(w)] under N(mean, std^2), and its exact value. */

import { pdf } from "./normal.js";

/**
 * @typedef {object} Setting
 * @property {"bowl" | "ripples" | "step"} shape
 * @property {number} offset A constant that is added to g.
 * @property {number} mean
 * @property {number} std
 * @property {"mean" | "std"} parameter What the gradient is with respect to.
 */

const FREQUENCY = 8;
const [EDGE, HEIGHT] = [0.5, 4];

/** Each function g, with its slope and the exact gradient of its expectation. */
export const SHAPES = {
  bowl: {
    value: (w) => w * w,
    slope: (w) => 2 * w,
    gradient: (mean, std) => ({ mean: 2 * mean, std: 2 * std }),
  },
  ripples: {
    value: (w) => w / 2 + Math.sin(FREQUENCY * w),
    slope: (w) => 0.5 + FREQUENCY * Math.cos(FREQUENCY * w),
    gradient: (mean, std) => {
      const damped = FREQUENCY * Math.exp(-((FREQUENCY * std) ** 2) / 2);
      const phase = FREQUENCY * mean;
      return { mean: 0.5 + damped * Math.cos(phase), std: -damped * FREQUENCY * std * Math.sin(phase) };
    },
  },
  step: {
    value: (w) => (w > EDGE ? HEIGHT : 0),
    slope: () => 0,
    gradient: (mean, std) => {
      const rate = HEIGHT * pdf(EDGE, mean, std);
      return { mean: rate, std: (rate * (EDGE - mean)) / std };
    },
  },
};

/**
 * Estimate the gradient many times over, each time from the next few numbers of the noise.
 * @param {Setting} setting
 * @param {ArrayLike<number>} noise Standard normal, at least `attempts * draws` long.
 * @param {number} attempts
 * @param {number} draws
 * @returns {{score: Float64Array, pathwise: Float64Array}} One estimate for each attempt.
 */
export function estimates({ shape, offset, mean, std, parameter }, noise, attempts, draws) {
  const { value, slope } = SHAPES[shape];
  const [score, pathwise] = [new Float64Array(attempts), new Float64Array(attempts)];
  for (let k = 0; k < attempts * draws; k++) {
    const attempt = Math.floor(k / draws);
    const epsilon = noise[k];
    const w = mean + std * epsilon;
    const scoreOfW = (parameter === "mean" ? epsilon : epsilon * epsilon - 1) / std;
    const speedOfW = parameter === "mean" ? 1 : epsilon;
    score[attempt] += ((value(w) + offset) * scoreOfW) / draws;
    pathwise[attempt] += (slope(w) * speedOfW) / draws;
  }
  return { score, pathwise };
}
