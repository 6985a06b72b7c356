/** Metropolis and Hamiltonian Monte Carlo, one step at a time, and the record of a chain. */

import { mean, variance } from "./arrays.js";
import { dot } from "./linalg.js";

/**
 * @callback LogDensity
 * @param {Float64Array} w
 * @param {Float64Array} [gradient] If given, the gradient is written into it.
 * @returns {number}
 */

/**
 * @typedef {object} Move One step of a chain.
 * @property {Float64Array} position Where the chain is afterwards.
 * @property {Float64Array[]} path From where it was to the proposal.
 * @property {number} acceptance The probability of accepting the proposal.
 * @property {boolean} accepted
 * @property {boolean} divergent
 * @property {number[]} [potential] For HMC, minus the log density along the path.
 * @property {number[]} [kinetic] For HMC, half the squared momentum along the path.
 */

/** An error in the energy beyond this is a divergence. */
const DIVERGENCE = 1000;

/**
 * @param {Float64Array[]} path
 * @param {number} logRatio
 * @param {import("./random.js").Random} rng
 * @returns {Move}
 */
function decide(path, logRatio, rng) {
  const acceptance = Math.min(1, Math.exp(logRatio)) || 0;
  const accepted = rng.uniform() < acceptance;
  return { position: path.at(accepted ? -1 : 0), path, acceptance, accepted, divergent: false };
}

/**
 * @param {LogDensity} logDensity
 * @param {Float64Array} w
 * @param {import("./random.js").Random} rng
 * @param {number} stepSize
 * @returns {Move}
 */
export function metropolisStep(logDensity, w, rng, stepSize) {
  const proposal = w.map((value) => value + stepSize * rng.normal());
  return decide([w, proposal], logDensity(proposal) - logDensity(w), rng);
}

/**
 * A trajectory that diverges is cut short, and rejected.
 * @param {LogDensity} logDensity
 * @param {Float64Array} w
 * @param {import("./random.js").Random} rng
 * @param {number} stepSize
 * @param {number} leapfrogSteps
 * @returns {Move}
 */
export function hmcStep(logDensity, w, rng, stepSize, leapfrogSteps) {
  const [r, gradient] = [rng.normals(w.length), new Float64Array(w.length)];
  const [path, potential, kinetic] = [[w], [-logDensity(w, gradient)], [dot(r, r) / 2]];
  const kick = () => gradient.forEach((slope, i) => (r[i] += (stepSize / 2) * slope));
  let error = 0;
  while (path.length <= leapfrogSteps && error < DIVERGENCE) {
    kick();
    path.push(path.at(-1).map((value, i) => value + stepSize * r[i]));
    potential.push(-logDensity(path.at(-1), gradient));
    kick();
    kinetic.push(dot(r, r) / 2);
    error = potential.at(-1) + kinetic.at(-1) - potential[0] - kinetic[0];
  }
  return { ...decide(path, -error, rng), divergent: !(error < DIVERGENCE), potential, kinetic };
}

/**
 * The effective size of one chain's draws, by Geyer's rule: add up the autocorrelations in pairs,
 * and stop at the first pair that is not positive.
 * @param {number[]} draws
 * @returns {number} Between 1 and the number of draws.
 */
export function effectiveSize(draws) {
  const [n, centre, spread] = [draws.length, mean(draws), variance(draws)];
  if (draws.every((value) => value === draws[0])) return 1;
  const z = Float64Array.from(draws, (value) => value - centre);
  const correlation = (lag) => dot(z.subarray(0, n - lag), z.subarray(lag)) / (n * spread);
  let time = -1;
  for (let lag = 0; lag + 1 < n; lag += 2) {
    const pair = correlation(lag) + correlation(lag + 1);
    if (pair <= 0) break;
    time += 2 * pair;
  }
  return Math.max(1, n / Math.max(1, time));
}

/** Everywhere that a chain has been, and its predictions there. */
export class Chain {
  /**
   * @param {Float64Array} start
   * @param {(w: Float64Array) => Float64Array} predict The function on a fixed set of inputs.
   */
  constructor(start, predict) {
    this.predict = predict;
    [this.positions, this.curves] = [[start], [predict(start)]];
    /** Cumulative sums of f and of its square, so that any stretch is averaged at once. */
    this.sums = [this.curves[0].map(() => 0)];
    this.squares = [this.sums[0]];
    /** @type {Move | null} */
    this.last = null;
    this.accepted = this.divergences = 0;
  }

  /** @returns {number} */
  get steps() {
    return this.positions.length - 1;
  }

  /** @returns {number} How many steps are thrown away as a warm-up: the first fifth. */
  get warmup() {
    return Math.floor(this.steps / 5);
  }

  /** @param {Move} move A rejection counts too: it records the old position again. */
  record(move) {
    const f = move.accepted ? this.predict(move.position) : this.curves.at(-1);
    this.positions.push(move.position);
    this.curves.push(f);
    this.sums.push(this.sums.at(-1).map((total, i) => total + f[i]));
    this.squares.push(this.squares.at(-1).map((total, i) => total + f[i] ** 2));
    this.accepted += move.accepted;
    this.divergences += move.divergent;
    this.last = move;
  }

  /** @returns {{mean: Float64Array, std: Float64Array}} Of f after the warm-up. It needs a step. */
  moments() {
    const { steps, warmup } = this;
    const average = (sums) => sums[steps].map((total, i) => (total - sums[warmup][i]) / (steps - warmup));
    const centre = average(this.sums);
    return { mean: centre, std: average(this.squares).map((s, i) => Math.sqrt(Math.max(0, s - centre[i] ** 2))) };
  }
}
