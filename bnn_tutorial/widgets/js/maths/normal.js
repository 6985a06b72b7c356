/** The normal distribution, and the logistic function. */

const ROOT_TWO_PI = Math.sqrt(2 * Math.PI);

/**
 * The density of N(mean, std^2).
 * @param {number} x
 * @param {number} [mean]
 * @param {number} [std]
 * @returns {number}
 */
export function pdf(x, mean = 0, std = 1) {
  const z = (x - mean) / std;
  return Math.exp(-0.5 * z * z) / (std * ROOT_TWO_PI);
}

/**
 * The log density of N(mean, std^2).
 * @param {number} x
 * @param {number} [mean]
 * @param {number} [std]
 * @returns {number}
 */
export function logPdf(x, mean = 0, std = 1) {
  const z = (x - mean) / std;
  return -0.5 * z * z - Math.log(std * ROOT_TWO_PI);
}

/**
 * The standard normal distribution function, with small relative error in the lower tail too.
 * @param {number} x
 * @returns {number}
 */
export function cdf(x) {
  const z = Math.abs(x);
  if (z < 3) {
    // 1/2 + pdf(x) (x + x^3/3 + x^5/(3 * 5) + ...)
    let term = x;
    let total = x;
    for (let k = 3; Math.abs(term) > 1e-16; k += 2) total += term *= (x * x) / k;
    return 0.5 + pdf(x) * total;
  }
  // Laplace's continued fraction: the tail is pdf(z) / (z + 1/(z + 2/(z + ...))).
  let fraction = z;
  for (let k = z < 6 ? 40 : 16; k > 0; k--) fraction = z + k / fraction;
  const tail = pdf(z) / fraction;
  return x < 0 ? tail : 1 - tail;
}

/**
 * 1 / (1 + exp(-x)).
 * @param {number} x
 * @returns {number}
 */
export function sigmoid(x) {
  return 1 / (1 + Math.exp(-x));
}

/**
 * log(1 + exp(x)), without overflow. The log of sigmoid(x) is -softplus(-x).
 * @param {number} x
 * @returns {number}
 */
export function softplus(x) {
  return Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));
}
