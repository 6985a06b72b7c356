/** Minimising an exact objective a step at a time, and carrying on from there when it changes. */

import { adam } from "./adam.js";
import { random } from "./random.js";

const PEAK_RATE = 0.04;
const LEAST_RATE = 1e-3;
const WARM_UP = 20;
/** The rate is halved whenever this many steps gain less than the tolerance. */
const WINDOW = 150;
/** In nats, for one copy of the data. */
const TOLERANCE = 0.03;

export class Refit {
  /** @param {number} [seed] Chooses the starting weights. */
  constructor(seed = 0) {
    this.rng = random(seed);
    /** True once even the smallest steps have stopped lowering the loss. */
    this.converged = false;
    this.parameters = null;
  }

  /**
   * Set a new objective. The parameters stay where the last one left them.
   * @param {import("./shallow.js").Family} family
   * @param {import("./shallow.js").Data} data
   */
  aim(family, data) {
    this.parameters ??= family.initial(this.rng);
    this.gradient ??= new Float64Array(family.size);
    // A fit at rest has forgotten how large gradients can be, and would leap at the first one.
    if (this.converged || !this.update) [this.update, this.age] = [adam(family.size), 0];
    family.revive?.(this.parameters, data, this.rng);
    Object.assign(this, { family, data, rate: PEAK_RATE, steps: 0, converged: false });
    this.loss = this.best = this.earlierBest = Infinity;
  }

  /**
   * Take some steps of Adam.
   * @param {number} count
   * @returns {boolean} False once the fit has converged.
   */
  advance(count) {
    for (let k = 0; k < count && !this.converged; k++) {
      this.loss = this.family.loss(this.parameters, this.data, this.gradient);
      this.best = Math.min(this.best, this.loss);
      this.update(this.parameters, this.gradient, this.rate * Math.min(1, ++this.age / WARM_UP));
      if (++this.steps % WINDOW > 0) continue;
      if (this.earlierBest - this.best < TOLERANCE * Math.sqrt(this.data.copies ?? 1)) this.rate /= 2;
      this.earlierBest = this.best;
      this.converged = this.rate < LEAST_RATE;
    }
    return !this.converged;
  }

  /**
   * @param {ArrayLike<number>} xs
   * @returns {{mean: Float64Array, variance: Float64Array}} Of f, under the present parameters.
   */
  predict(xs) {
    return this.family.predict(this.parameters, xs);
  }
}
