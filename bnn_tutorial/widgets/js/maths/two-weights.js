/**
 * Exact inference in models with two weights, Gaussian noise and the prior N(0, priorStd^2 I).
 *
 * Each model is f(x) = base(w1, x) + gain(w1, x) w2. Given w1 it is linear in w2, so w2 integrates
 * out in closed form, and only w1 needs a grid. That grid can be fine enough for any posterior.
 */

import { extent, linspace, logSumExp, sum } from "./arrays.js";
import { logPdf } from "./normal.js";

/**
 * @typedef {object} Problem
 * @property {"line" | "unit"} model
 * @property {number[][]} points Rows [x, y].
 * @property {number} noiseStd
 * @property {number} priorStd
 *
 * @typedef {object} Slice A share of a distribution: one w1, and a Gaussian over w2.
 * @property {number} w1
 * @property {number} mass
 * @property {number} mean
 * @property {number} std
 *
 * @typedef {{mean: number[], std: number[], correlation: number}} Gaussian
 */

const MODELS = {
  line: { base: (w1, x) => w1 * x, gain: () => 1 },
  unit: { base: () => 0, gain: (w1, x) => Math.tanh(w1 * x) },
};

/** Data that conflict with a narrow prior can pull the posterior many prior widths away. */
const SURVEY = linspace(-80, 80, 321);
const NODES = linspace(-6, 6, 61);
const NODE_MASSES = NODES.map((z) => Math.exp(logPdf(z)) * (NODES[1] - NODES[0]));

/**
 * @param {"line" | "unit"} model
 * @param {number[]} w
 * @param {number} x
 * @returns {number} f(x; w).
 */
export function output(model, w, x) {
  return MODELS[model].base(w[0], x) + MODELS[model].gain(w[0], x) * w[1];
}

/**
 * The log-likelihood along the line of a fixed w1: constant + shift w2 - precision w2^2 / 2.
 * @param {Problem} problem
 * @param {number} w1
 * @returns {{constant: number, shift: number, precision: number}}
 */
function quadratic({ model, points, noiseStd }, w1) {
  let [constant, shift, precision] = [points.length * logPdf(0, 0, noiseStd), 0, 0];
  for (const point of points) {
    const residual = (point[1] - MODELS[model].base(w1, point[0])) / noiseStd;
    const gain = MODELS[model].gain(w1, point[0]) / noiseStd;
    constant -= (residual * residual) / 2;
    shift += residual * gain;
    precision += gain * gain;
  }
  return { constant, shift, precision };
}

/**
 * The log prior and the log-likelihood on a square lattice.
 * @param {Problem} problem
 * @param {number[]} xs Values of w1.
 * @param {number[]} ys Values of w2.
 * @returns {{prior: Float64Array, likelihood: Float64Array}} In the order of a grid's values.
 */
export function logMaps(problem, xs, ys) {
  const prior = new Float64Array(xs.length * ys.length);
  const likelihood = new Float64Array(prior.length);
  const rows = ys.map((w2) => logPdf(w2, 0, problem.priorStd));
  xs.forEach((w1, i) => {
    const { constant, shift, precision } = quadratic(problem, w1);
    const column = logPdf(w1, 0, problem.priorStd);
    ys.forEach((w2, j) => {
      prior[j * xs.length + i] = column + rows[j];
      likelihood[j * xs.length + i] = constant + shift * w2 - (precision * w2 * w2) / 2;
    });
  });
  return { prior, likelihood };
}

/**
 * The posterior of w2 given w1, and log p(data, w1).
 * @param {Problem} problem
 * @param {number} w1
 * @returns {{mean: number, std: number, logJoint: number}}
 */
function conditional(problem, w1) {
  const { constant, shift, precision } = quadratic(problem, w1);
  const variance = 1 / (precision + problem.priorStd ** -2);
  const [mean, std] = [variance * shift, Math.sqrt(variance)];
  const logLikelihood = constant + (shift * mean) / 2 + Math.log(std / problem.priorStd);
  return { mean, std, logJoint: logLikelihood + logPdf(w1, 0, problem.priorStd) };
}

/**
 * @param {Problem} problem
 * @returns {{slices: Slice[], logEvidence: number}}
 */
export function exactPosterior(problem) {
  // A coarse survey finds the stretch of w1 that matters, and the fine grid goes there.
  const heights = SURVEY.map((w1) => conditional(problem, w1).logJoint);
  const floor = extent(heights)[1] - 25;
  const [low, high] = extent(SURVEY.filter((_, i) => heights[i] > floor));
  const margin = SURVEY[1] - SURVEY[0];
  const axis = linspace(low - margin, high + margin, 601);

  const columns = axis.map((w1) => conditional(problem, w1));
  const total = logSumExp(columns.map((column) => column.logJoint));
  const slices = columns
    .map(({ mean, std, logJoint }, i) => ({ w1: axis[i], mass: Math.exp(logJoint - total), mean, std }))
    .filter((slice) => slice.mass > 1e-10);
  return { slices, logEvidence: total + Math.log(axis[1] - axis[0]) };
}

/**
 * Turn fixed noise into a posterior draw, which then moves smoothly as the data do.
 * @param {Slice[]} slices Those of `exactPosterior`.
 * @param {number} uniform In (0, 1). It picks w1.
 * @param {number} normal It picks w2.
 * @returns {number[]}
 */
export function draw(slices, uniform, normal) {
  let [i, left] = [0, uniform];
  while (i < slices.length - 1 && left > slices[i].mass) left -= slices[i++].mass;
  return [slices[i].w1, slices[i].mean + slices[i].std * normal];
}

/**
 * The mean and standard deviation of f.
 * @param {"line" | "unit"} model
 * @param {Slice[]} slices
 * @param {number[]} xs
 * @returns {{mean: number[], std: number[]}}
 */
export function predictive(model, slices, xs) {
  const { base, gain } = MODELS[model];
  const result = { mean: [], std: [] };
  for (const x of xs) {
    let first = 0;
    let second = 0;
    for (const slice of slices) {
      const g = gain(slice.w1, x);
      const f = base(slice.w1, x) + g * slice.mean;
      first += slice.mass * f;
      second += slice.mass * (f * f + g * g * slice.std * slice.std);
    }
    result.mean.push(first);
    result.std.push(Math.sqrt(Math.max(0, second - first * first)));
  }
  return result;
}

/**
 * @param {Gaussian} q
 * @returns {Slice[]}
 */
export function gaussianSlices({ mean, std, correlation }) {
  return NODES.map((z, i) => ({
    w1: mean[0] + std[0] * z,
    mass: NODE_MASSES[i],
    mean: mean[1] + correlation * std[1] * z,
    std: std[1] * Math.sqrt(1 - correlation ** 2),
  }));
}

/**
 * The ELBO and its terms. Nothing here knows the posterior or the evidence.
 * @param {Problem} problem
 * @param {Gaussian} q
 * @returns {{fit: number, complexity: number, elbo: number}}
 */
export function elboTerms(problem, q) {
  const fit = sum(
    gaussianSlices(q).map(({ w1, mass, mean, std }) => {
      const { constant, shift, precision } = quadratic(problem, w1);
      return mass * (constant + shift * mean - (precision * (mean * mean + std * std)) / 2);
    }),
  );
  const separate = [0, 1].map((i) => gaussianKl(q.mean[i], q.std[i], 0, problem.priorStd));
  const complexity = sum(separate) - Math.log(1 - q.correlation ** 2) / 2;
  return { fit, complexity, elbo: fit - complexity };
}

/**
 * KL(q || posterior), from the posterior itself: the divergence in w1, plus that in w2 given w1.
 * @param {Problem} problem
 * @param {Gaussian} q
 * @param {number} logEvidence
 * @returns {number}
 */
export function gap(problem, q, logEvidence) {
  const terms = gaussianSlices(q).map(({ w1, mass, mean, std }) => {
    const exact = conditional(problem, w1);
    const first = logPdf(w1, q.mean[0], q.std[0]) - (exact.logJoint - logEvidence);
    return mass * (first + gaussianKl(mean, std, exact.mean, exact.std));
  });
  return Math.max(0, sum(terms));
}

/**
 * @param {number} mu
 * @param {number} sigma
 * @param {number} m
 * @param {number} s
 * @returns {number} KL(N(mu, sigma^2) || N(m, s^2)).
 */
function gaussianKl(mu, sigma, m, s) {
  return Math.log(s / sigma) + (sigma ** 2 + (mu - m) ** 2) / (2 * s * s) - 0.5;
}
