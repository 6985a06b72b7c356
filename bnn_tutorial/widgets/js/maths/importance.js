/** Importance sampling with the prior as the proposal. */

import { logSumExp } from "./arrays.js";
import { logPdf } from "./normal.js";

/**
 * The log-likelihood of every draw, after each number of data points from none to all.
 * @param {ArrayLike<number>[]} outputs Each draw's f at the data's inputs.
 * @param {number[]} targets
 * @param {number} noiseStd
 * @returns {Float64Array[]} Entry n is for the first n points, with a value for each draw.
 */
export function runningLogLikelihoods(outputs, targets, noiseStd) {
  const totals = [new Float64Array(outputs.length)];
  targets.forEach((y, n) => totals.push(totals[n].map((sum, s) => sum + logPdf(y, outputs[s][n], noiseStd))));
  return totals;
}

/**
 * Give each draw a vote in proportion to its likelihood.
 * @param {Float64Array} logLikelihoods
 * @returns {{votes: Float64Array, effective: number, logEvidence: number}}
 */
export function weigh(logLikelihoods) {
  const total = logSumExp(logLikelihoods);
  const votes = logLikelihoods.map((value) => Math.exp(value - total));
  const effective = 1 / votes.reduce((sum, vote) => sum + vote * vote, 0);
  return { votes, effective, logEvidence: total - Math.log(votes.length) };
}

/**
 * The weighted mean and standard deviation of some curves, point by point.
 * @param {ArrayLike<number>[]} curves At least as many as there are votes.
 * @param {Float64Array} votes
 * @returns {{mean: Float64Array, std: Float64Array}}
 */
export function weightedMoments(curves, votes) {
  const [mean, square] = [0, 1].map(() => new Float64Array(curves[0].length));
  votes.forEach((vote, s) => {
    for (let i = 0; i < mean.length; i++) {
      mean[i] += vote * curves[s][i];
      square[i] += vote * curves[s][i] * curves[s][i];
    }
  });
  return { mean, std: square.map((value, i) => Math.sqrt(Math.max(0, value - mean[i] ** 2))) };
}
