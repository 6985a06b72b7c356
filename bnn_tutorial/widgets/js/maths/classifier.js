/** A small classifier of points in the plane: its objective, and its posterior average by HMC. */

import { dot } from "./linalg.js";
import { Mlp } from "./mlp.js";
import { sigmoid, softplus } from "./normal.js";
import { random } from "./random.js";

export const CLASSIFIER = new Mlp([2, 16, 1]);
const LEAPFROG_STEPS = 25;
const TUNING_DRAWS = 60;
const TARGET_ACCEPTANCE = 0.75;
/** How many draws the average from before a change of data is worth. */
const MEMORY = 10;

/** @typedef {number[][]} Points Rows [x1, x2, label]. */

/**
 * The negative log joint density, up to a constant, in the form that `Refit` minimises.
 * @param {number} weightStd
 * @returns {import("./shallow.js").Family & {priorStd: Float64Array}} Its data are `Points`.
 */
export function classifierLoss(weightStd) {
  const priorStd = CLASSIFIER.priorStd(weightStd, 1);
  const input = new Float64Array(2);
  const loss = (w, points, gradient) => {
    let total = 0;
    for (let i = 0; i < w.length; i++) {
      gradient[i] = w[i] / (priorStd[i] * priorStd[i]);
      total += (gradient[i] * w[i]) / 2;
    }
    for (const point of points) {
      [input[0], input[1]] = point;
      const f = CLASSIFIER.forward(w, input)[0];
      total += softplus(point[2] ? -f : f);
      CLASSIFIER.backward(w, sigmoid(f) - point[2], gradient);
    }
    return total;
  };
  const initial = (rng) => priorStd.map((std) => 0.3 * std * rng.normal());
  // Units that the prior has shrunk to nothing get no gradient, however the data change.
  const revive = (w, _, rng) => w.forEach((value, i) => Math.abs(value) < 0.02 && (w[i] = 0.05 * rng.normal()));
  return { size: CLASSIFIER.size, priorStd, loss, initial, revive };
}

/**
 * @param {number} p The probability of class 1.
 * @returns {number} The entropy, in bits.
 */
export function entropy(p) {
  return p > 0 && p < 1 ? -p * Math.log2(p) - (1 - p) * Math.log2(1 - p) : 0;
}

/** Running averages over one chain, which carries on from where it is when the data change. */
export class PosteriorAverage {
  /**
   * @param {number[][]} inputs Where to predict.
   * @param {number} [seed]
   */
  constructor(inputs, seed = 0) {
    Object.assign(this, { inputs, rng: random(seed), w: new Float64Array(CLASSIFIER.size), stepSize: 0.1 });
    /** At each input, the mean over draws of the probability of class 1, and of its entropy. */
    this.probability = new Float64Array(inputs.length).fill(0.5);
    this.aleatoric = new Float64Array(inputs.length).fill(1);
  }

  /**
   * @param {ReturnType<typeof classifierLoss>} family
   * @param {Points} points
   */
  aim(family, points) {
    Object.assign(this, { family, points, draws: 0 });
  }

  /**
   * One step of HMC, with the prior's precision as its mass.
   * @returns {number} The probability of acceptance.
   */
  move() {
    const { family, points, rng } = this;
    const [w, gradient] = [this.w.slice(), new Float64Array(family.size)];
    const r = Float64Array.from(rng.normals(w.length));
    const size = this.stepSize * (0.5 + rng.uniform());
    let potential = family.loss(w, points, gradient);
    const before = potential + dot(r, r) / 2;
    const kick = () => r.forEach((_, i) => (r[i] -= (size / 2) * family.priorStd[i] * gradient[i]));
    for (let t = 0; t < LEAPFROG_STEPS; t++) {
      kick();
      for (let i = 0; i < w.length; i++) w[i] += size * family.priorStd[i] * r[i];
      potential = family.loss(w, points, gradient);
      kick();
    }
    const acceptance = Math.min(1, Math.exp(before - potential - dot(r, r) / 2)) || 0;
    if (rng.uniform() < acceptance) this.w = w;
    return acceptance;
  }

  /** Take one draw. Its weight grows with its number, so the warm-up and older data fade away. */
  step() {
    const acceptance = this.move();
    if (this.draws < TUNING_DRAWS) this.stepSize *= Math.exp(0.15 * (acceptance - TARGET_ACCEPTANCE));
    const share = 2 / (MEMORY + ++this.draws);
    this.inputs.forEach((input, m) => {
      const p = sigmoid(CLASSIFIER.forward(this.w, input)[0]);
      this.probability[m] += share * (p - this.probability[m]);
      this.aleatoric[m] += share * (entropy(p) - this.aleatoric[m]);
    });
  }
}
