/** Training one regression network, with or without weight decay and dropout. */

import { adam } from "./adam.js";
import { random } from "./random.js";

/**
 * The gradient of -log p(data | w) + decay |w|^2 / 2, for Gaussian noise.
 * @param {import("./mlp.js").Mlp} net
 * @param {Float64Array} w
 * @param {import("./landscape.js").Data} data
 * @param {{noiseStd: number, decay?: number, masks?: () => ArrayLike<number>[] | null}} options
 *   `masks` is called afresh for each data point.
 * @returns {Float64Array}
 */
export function penalisedGradient(net, w, { x, y }, { noiseStd, decay = 0, masks = () => null }) {
  const gradient = w.map((value) => decay * value);
  for (let n = 0; n < y.length; n++) {
    const f = net.forward(w, x[n], masks())[0];
    net.backward(w, (f - y[n]) / noiseStd ** 2, gradient);
  }
  return gradient;
}

/**
 * A network at a random start, ready to be trained by Adam.
 * @param {import("./mlp.js").Mlp} net
 * @param {import("./landscape.js").Data} data
 * @param {{noiseStd: number, rate: number, decay?: number, dropout?: number, seed?: number}} options
 * @returns {{w: Float64Array, steps: number, step: () => void, averaged: () => Float64Array}}
 *   `averaged` gives the weights to predict with, scaled by how often their inputs were kept.
 */
export function pointFit(net, data, { noiseStd, rate, decay = 0, dropout = 0, seed = 0 }) {
  const rng = random(seed);
  const update = adam(net.size);
  const kept = net.widths.slice(1, -1).map((width) => new Float64Array(width));
  const masks = () => {
    if (dropout === 0) return null;
    for (const mask of kept) for (let i = 0; i < mask.length; i++) mask[i] = rng.uniform() >= dropout;
    return kept;
  };
  const fit = {
    w: net.priorStd(1, 1).map((std) => std * rng.normal()),
    steps: 0,
    step() {
      update(fit.w, penalisedGradient(net, fit.w, data, { noiseStd, decay, masks }), rate);
      fit.steps += 1;
    },
    averaged() {
      const w = fit.w.slice();
      for (const { weights, biases } of net.layers.slice(1)) {
        for (let k = weights; k < biases; k++) w[k] *= 1 - dropout;
      }
      return w;
    },
  };
  return fit;
}
