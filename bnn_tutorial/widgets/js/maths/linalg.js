/** Dense linear algebra for small problems. A matrix is an array of rows. */

/** @typedef {ArrayLike<number>[]} Matrix */

/**
 * A matrix with entries `entry(i, j)`, or zeros.
 * @param {number} rows
 * @param {number} columns
 * @param {(i: number, j: number) => number} [entry]
 * @returns {Float64Array[]}
 */
export function matrix(rows, columns, entry) {
  return Array.from({ length: rows }, (_, i) => {
    const row = new Float64Array(columns);
    if (entry) for (let j = 0; j < columns; j++) row[j] = entry(i, j);
    return row;
  });
}

/**
 * The dot product of the first `count` entries of two vectors (by default, of all).
 * @param {ArrayLike<number>} a
 * @param {ArrayLike<number>} b
 * @param {number} [count]
 * @returns {number}
 */
export function dot(a, b, count = a.length) {
  let total = 0;
  for (let i = 0; i < count; i++) total += a[i] * b[i];
  return total;
}

/**
 * The product A v.
 * @param {Matrix} a
 * @param {ArrayLike<number>} v
 * @returns {Float64Array}
 */
export function multiply(a, v) {
  return Float64Array.from(a, (row) => dot(row, v));
}

/**
 * The lower triangular L with L L^T = A. Only the lower triangle of A is read.
 * @param {Matrix} a
 * @returns {Float64Array[]}
 * @throws {RangeError} If A is not positive definite.
 */
export function cholesky(a) {
  const lower = matrix(a.length, a.length);
  for (let i = 0; i < a.length; i++) {
    const row = lower[i];
    for (let j = 0; j < i; j++) row[j] = (a[i][j] - dot(row, lower[j], j)) / lower[j][j];
    const pivot = a[i][i] - dot(row, row, i);
    if (!(pivot > 0)) throw new RangeError("The matrix is not positive definite: add jitter.");
    row[i] = Math.sqrt(pivot);
  }
  return lower;
}

/**
 * Solve L x = b.
 * @param {Matrix} lower
 * @param {ArrayLike<number>} b
 * @returns {Float64Array}
 */
export function solveLower(lower, b) {
  const x = Float64Array.from(b);
  for (let i = 0; i < x.length; i++) x[i] = (x[i] - dot(lower[i], x, i)) / lower[i][i];
  return x;
}

/**
 * Solve L^T x = b.
 * @param {Matrix} lower
 * @param {ArrayLike<number>} b
 * @returns {Float64Array}
 */
export function solveLowerTransposed(lower, b) {
  const x = Float64Array.from(b);
  for (let i = x.length - 1; i >= 0; i--) {
    x[i] /= lower[i][i];
    for (let j = 0; j < i; j++) x[j] -= lower[i][j] * x[i];
  }
  return x;
}

/**
 * Solve A x = b, given the Cholesky factor of A.
 * @param {Matrix} lower
 * @param {ArrayLike<number>} b
 * @returns {Float64Array}
 */
export function choleskySolve(lower, b) {
  return solveLowerTransposed(lower, solveLower(lower, b));
}

/**
 * log det A, given the Cholesky factor of A.
 * @param {Matrix} lower
 * @returns {number}
 */
export function logDeterminant(lower) {
  return lower.reduce((total, row, i) => total + 2 * Math.log(row[i]), 0);
}
