/** The mean and variance of a rectified Gaussian: the counterpart of `core.relu.moments`. */

import { cdf, pdf } from "./normal.js";

/** Past this many standard deviations the tail is below 1e-18, and is taken to be empty. */
const TAIL = 9;
const KNOTS_PER_UNIT = 64;

// Training evaluates millions of tails a second, so Mills' ratio cdf(-t) / pdf(t) is tabulated.
const MILLS = Float64Array.from({ length: TAIL * KNOTS_PER_UNIT + 1 }, (_, k) => {
  const t = k / KNOTS_PER_UNIT;
  return cdf(-t) / pdf(t);
});

/**
 * Mills' ratio R, by Taylor's series from the nearest knot: R' = t R - 1 gives every derivative.
 * @param {number} t In [0, TAIL].
 * @returns {number}
 */
function mills(t) {
  const k = (t * KNOTS_PER_UNIT + 0.5) | 0;
  const knot = k / KNOTS_PER_UNIT;
  const h = t - knot;
  const r0 = MILLS[k];
  const r1 = knot * r0 - 1;
  const r2 = knot * r1 + r0;
  const r3 = knot * r2 + 2 * r1;
  const r4 = knot * r3 + 3 * r2;
  return r0 + h * (r1 + h * (r2 * 0.5 + h * (r3 * (1 / 6) + h * r4 * (1 / 24))));
}

/**
 * @typedef {object} ReluMoments For a ~ N(m, s^2). The last two give every derivative:
 *   dE/dm = cdf, dE/ds = pdf, dV/dm = 2 E (1 - cdf) and dV/ds = 2 (s cdf - E pdf).
 * @property {number} mean E, the mean of relu(a).
 * @property {number} variance V, its variance.
 * @property {number} cdf The standard normal distribution function at m / s.
 * @property {number} pdf The standard normal density there.
 */

/**
 * The moments of relu(a) for a ~ N(mean, std^2).
 * @param {number} mean
 * @param {number} std May be 0.
 * @param {ReluMoments} [out] An object to fill in, which spares a hot loop from making one.
 * @returns {ReluMoments}
 */
export function reluMoments(mean, std, out = { mean: 0, variance: 0, cdf: 0, pdf: 0 }) {
  // relu(a) = a + relu(-a), so both signs of the mean reduce to the small tail at t = |m / s|.
  const t = Math.abs(mean) / std;
  const inside = t < TAIL;
  const density = inside ? pdf(t) : 0;
  const tail = inside ? density * mills(t) : 0;
  const first = inside ? density - t * tail : 0;
  const spread = inside ? Math.max(0, tail - t * first - first * first) : 0;
  out.mean = (mean > 0 ? mean : 0) + std * first;
  out.variance = std * std * (mean > 0 ? 1 - 2 * tail + spread : spread);
  out.cdf = mean > 0 ? 1 - tail : tail;
  out.pdf = density;
  return out;
}
