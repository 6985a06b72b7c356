/** Small helpers for arrays of numbers, plain or typed. */

/**
 * Evenly spaced numbers, both ends included.
 * @param {number} low
 * @param {number} high
 * @param {number} count At least 2.
 * @returns {number[]}
 */
export function linspace(low, high, count) {
  return Array.from({ length: count }, (_, i) => low + ((high - low) * i) / (count - 1));
}

/**
 * The integers 0, ..., count - 1.
 * @param {number} count
 * @returns {number[]}
 */
export function range(count) {
  return Array.from({ length: count }, (_, i) => i);
}

/**
 * The number in [low, high] that is nearest to a value.
 * @param {number} value
 * @param {number} low
 * @param {number} high
 * @returns {number}
 */
export function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}

/**
 * @param {ArrayLike<number>} values
 * @returns {number}
 */
export function sum(values) {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  return total;
}

/**
 * @param {ArrayLike<number>} values
 * @returns {number}
 */
export function mean(values) {
  return sum(values) / values.length;
}

/**
 * The mean squared distance from the mean (divided by n, not n - 1).
 * @param {ArrayLike<number>} values
 * @returns {number}
 */
export function variance(values) {
  const centre = mean(values);
  let total = 0;
  for (let i = 0; i < values.length; i++) total += (values[i] - centre) ** 2;
  return total / values.length;
}

/**
 * The least and the greatest value, ignoring NaN.
 * @param {ArrayLike<number>} values
 * @returns {[number, number]}
 */
export function extent(values) {
  let low = Infinity;
  let high = -Infinity;
  for (let i = 0; i < values.length; i++) {
    if (values[i] < low) low = values[i];
    if (values[i] > high) high = values[i];
  }
  return [low, high];
}

/**
 * The index of the greatest value.
 * @param {ArrayLike<number>} values
 * @returns {number}
 */
export function argmax(values) {
  let best = 0;
  for (let i = 1; i < values.length; i++) if (values[i] > values[best]) best = i;
  return best;
}

/**
 * log(sum(exp(values))), without overflow.
 * @param {ArrayLike<number>} values
 * @returns {number}
 */
export function logSumExp(values) {
  const top = extent(values)[1];
  if (!Number.isFinite(top)) return top;
  let total = 0;
  for (let i = 0; i < values.length; i++) total += Math.exp(values[i] - top);
  return top + Math.log(total);
}

/**
 * @typedef {object} Grid A function of two variables, tabulated on a square lattice.
 * @property {Float64Array} values `values[j * size + i]` is the value at `(xs[i], ys[j])`.
 * @property {number[]} xs Evenly spaced and increasing.
 * @property {number[]} ys Evenly spaced and increasing.
 */

/**
 * Tabulate a function over a rectangle, edges included.
 * @param {(x: number, y: number) => number} f
 * @param {number[]} xDomain
 * @param {number[]} yDomain
 * @param {number} [size] Points along each side.
 * @returns {Grid}
 */
export function grid(f, xDomain, yDomain, size = 60) {
  const xs = linspace(xDomain[0], xDomain[1], size);
  const ys = linspace(yDomain[0], yDomain[1], size);
  const values = new Float64Array(size * size);
  for (let j = 0; j < size; j++) {
    for (let i = 0; i < size; i++) values[j * size + i] = f(xs[i], ys[j]);
  }
  return { values, xs, ys };
}
