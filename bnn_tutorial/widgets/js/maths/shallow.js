/**
 * Mean-field and dropout for one input and one hidden ReLU layer, with no sampling at all.
 *
 * The units are independent under both families, so the mean and variance of f are sums over
 * units, and the expected squared error at a point is (y - mean)^2 + variance. The weights lie as
 * in the Python package: input weights u, hidden biases v, output weights w, output bias b.
 */

import { reluMoments } from "./relu.js";

/** A unit that adds less than this to f is doing nothing. */
const IDLE = 1e-3;

/**
 * @typedef {object} Model
 * @property {number} width
 * @property {number} weightStd
 * @property {number} biasStd
 * @property {number} noiseStd
 */

/**
 * @typedef {object} Data
 * @property {ArrayLike<number>} x
 * @property {ArrayLike<number>} y
 * @property {number} [copies] How many times each point was observed: 1 unless given.
 */

/**
 * @typedef {object} Family
 * @property {number} size The number of parameters.
 * @property {(rng: import("./random.js").Random) => Float64Array} initial
 * @property {(p: Float64Array, xs: ArrayLike<number>) => {mean: Float64Array, variance: Float64Array}} predict
 * @property {(p: Float64Array, data: Data, gradient: Float64Array) => number} loss The objective to
 *   minimise, summed over the data. It overwrites `gradient`.
 * @property {(p: Float64Array, data: Data, rng: import("./random.js").Random) => void} [revive] Start
 *   dead units afresh, leaving f as it was on the data. No gradient would bring them back, and a
 *   fit that is carried from one data set to the next would run out of units.
 */

/**
 * What the two families share.
 * @param {Model} model
 * @returns {{priorStd: Float64Array, weights: (rng: object) => Float64Array, constant: number}}
 */
function common({ width, weightStd, biasStd, noiseStd }) {
  const priorStd = new Float64Array(3 * width + 1).fill(biasStd);
  priorStd.fill(weightStd, 0, width).fill(weightStd / Math.sqrt(width), 2 * width, 3 * width);
  // Uniform within 1 / sqrt(fan_in), as `Network.initial` draws them.
  const weights = (rng) => priorStd.map((_, i) => (2 * rng.uniform() - 1) * (i < 2 * width ? 1 : width ** -0.5));
  return { priorStd, weights, constant: Math.log(noiseStd * Math.sqrt(2 * Math.PI)) };
}

/**
 * The moments at each of many inputs.
 * @param {ArrayLike<number>} xs
 * @param {(x: number) => void} forward Leaves the mean and the variance in `f`.
 * @param {Float64Array} f
 * @returns {{mean: Float64Array, variance: Float64Array}}
 */
function tabulate(xs, forward, f) {
  const mean = new Float64Array(xs.length);
  const variance = new Float64Array(xs.length);
  for (let n = 0; n < xs.length; n++) {
    forward(xs[n]);
    mean[n] = f[0];
    variance[n] = f[1];
  }
  return { mean, variance };
}

/**
 * Factorised Gaussians. The parameters are the means of all weights, then the logs of their
 * standard deviations. The loss is the negative ELBO.
 * @param {Model} model
 * @returns {Family}
 */
export function meanField(model) {
  const { width, noiseStd } = model;
  const { priorStd, weights, constant } = common(model);
  const [V, W, B, P] = [width, 2 * width, 3 * width, 3 * width + 1];
  const variances = new Float64Array(P);
  const stds = new Float64Array(width);
  const units = Array.from({ length: width }, () => reluMoments(0.5, 1));
  const f = new Float64Array(2);

  const prepare = (p) => {
    for (let i = 0; i < P; i++) variances[i] = Math.exp(2 * p[P + i]);
  };
  const forward = (p, x) => {
    let mean = p[B];
    let variance = variances[B];
    for (let i = 0; i < width; i++) {
      stds[i] = Math.sqrt(variances[i] * x * x + variances[V + i]);
      const h = reluMoments(p[i] * x + p[V + i], stds[i], units[i]);
      mean += p[W + i] * h.mean;
      variance += variances[W + i] * (h.variance + h.mean * h.mean) + p[W + i] * p[W + i] * h.variance;
    }
    f[0] = mean;
    f[1] = variance;
  };

  const loss = (p, { x, y, copies = 1 }, gradient) => {
    prepare(p);
    let total = copies * x.length * constant;
    for (let i = 0; i < P; i++) {
      const precision = 1 / (priorStd[i] * priorStd[i]);
      total += 0.5 * ((variances[i] + p[i] * p[i]) * precision - 1) - p[P + i] + Math.log(priorStd[i]);
      gradient[i] = p[i] * precision;
      gradient[P + i] = variances[i] * precision - 1;
    }
    const byVariance = copies / (2 * noiseStd * noiseStd);
    for (let n = 0; n < x.length; n++) {
      forward(p, x[n]);
      total += byVariance * ((f[0] - y[n]) ** 2 + f[1]);
      const byMean = 2 * byVariance * (f[0] - y[n]);
      gradient[B] += byMean;
      gradient[P + B] += 2 * byVariance * variances[B];
      for (let i = 0; i < width; i++) {
        const h = units[i];
        const w = p[W + i];
        gradient[W + i] += byMean * h.mean + 2 * byVariance * w * h.variance;
        gradient[P + W + i] += 2 * byVariance * variances[W + i] * (h.variance + h.mean * h.mean);
        // Back through the unit's mean and variance, to those of its pre-activation.
        const byUnitMean = byMean * w + 2 * byVariance * variances[W + i] * h.mean;
        const byUnitVariance = byVariance * (variances[W + i] + w * w);
        const byCentre = byUnitMean * h.cdf + 2 * byUnitVariance * h.mean * (1 - h.cdf);
        const byStd = byUnitMean * h.pdf + 2 * byUnitVariance * (stds[i] * h.cdf - h.mean * h.pdf);
        const share = byStd / stds[i];
        gradient[i] += byCentre * x[n];
        gradient[V + i] += byCentre;
        gradient[P + i] += share * variances[i] * x[n] * x[n];
        gradient[P + V + i] += share * variances[V + i];
      }
    }
    return total;
  };

  return {
    size: 2 * P,
    loss,
    initial: (rng) => Float64Array.of(...weights(rng), ...priorStd.map((std) => Math.log(0.01 * std))),
    predict(p, xs) {
      prepare(p);
      return tabulate(xs, (x) => forward(p, x), f);
    },
  };
}

/**
 * Dropout of the hidden units, with masks that are not rescaled. The parameters are the weights.
 * The loss is the expected negative log-likelihood plus the prior's penalty.
 * @param {Model & {rate: number}} model
 * @returns {Family}
 */
export function dropout(model) {
  const { width, noiseStd, rate } = model;
  const { priorStd, weights, constant } = common(model);
  const [V, W, B, P] = [width, 2 * width, 3 * width, 3 * width + 1];
  const keep = 1 - rate;
  const penalty = priorStd.map((std, i) => (i >= W && i < B ? keep : 1) / (std * std));
  const units = new Float64Array(width);
  const f = new Float64Array(2);

  const forward = (p, x) => {
    let total = 0;
    let squares = 0;
    for (let i = 0; i < width; i++) {
      units[i] = Math.max(0, p[i] * x + p[V + i]);
      const share = p[W + i] * units[i];
      total += share;
      squares += share * share;
    }
    f[0] = p[B] + keep * total;
    f[1] = rate * keep * squares;
  };

  const loss = (p, { x, y, copies = 1 }, gradient) => {
    let total = copies * x.length * constant;
    for (let i = 0; i < P; i++) {
      gradient[i] = penalty[i] * p[i];
      total += 0.5 * gradient[i] * p[i];
    }
    const byVariance = copies / (2 * noiseStd * noiseStd);
    for (let n = 0; n < x.length; n++) {
      forward(p, x[n]);
      total += byVariance * ((f[0] - y[n]) ** 2 + f[1]);
      const byMean = 2 * byVariance * (f[0] - y[n]);
      gradient[B] += byMean;
      for (let i = 0; i < width; i++) {
        if (units[i] === 0) continue;
        const byShare = keep * (byMean + 2 * byVariance * rate * p[W + i] * units[i]);
        gradient[i] += byShare * p[W + i] * x[n];
        gradient[V + i] += byShare * p[W + i];
        gradient[W + i] += byShare * units[i];
      }
    }
    return total;
  };

  const revive = (p, { x }, rng) => {
    for (let i = 0; i < width; i++) {
      if (x.some((at) => Math.abs(p[W + i]) * (p[i] * at + p[V + i]) > IDLE)) continue;
      p[i] = 2 * rng.uniform() - 1;
      p[V + i] = 2 * rng.uniform() - 1;
      p[W + i] = 0;
    }
  };

  const predict = (p, xs) => tabulate(xs, (x) => forward(p, x), f);
  return { size: P, loss, revive, predict, initial: weights };
}
