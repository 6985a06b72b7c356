/** Level sets of a tabulated function, by marching squares. */

/**
 * The straight pieces of the curve on which a grid's function equals a level.
 * @param {import("./arrays.js").Grid} grid
 * @param {number} level
 * @returns {number[]} x0, y0, x1, y1 of each piece in turn.
 */
export function contourSegments({ values, xs, ys }, level) {
  const segments = [];
  const cross = (a, b, x0, y0, x1, y1) => {
    if (a > 0 === b > 0) return;
    // An infinite end, such as the log of a zero density, puts the crossing at the other end.
    const t = Number.isFinite(a) ? a / (a - b) : 1;
    segments.push(x0 + t * (x1 - x0), y0 + t * (y1 - y0));
  };
  for (let j = 0; j + 1 < ys.length; j++) {
    for (let i = 0; i + 1 < xs.length; i++) {
      const k = j * xs.length + i;
      const a = values[k] - level;
      const b = values[k + 1] - level;
      const c = values[k + xs.length + 1] - level;
      const d = values[k + xs.length] - level;
      if (a > 0 === b > 0 && a > 0 === c > 0 && a > 0 === d > 0) continue;
      // Going round a cell, the sign changes twice or four times: one piece or two.
      cross(a, b, xs[i], ys[j], xs[i + 1], ys[j]);
      cross(b, c, xs[i + 1], ys[j], xs[i + 1], ys[j + 1]);
      cross(c, d, xs[i + 1], ys[j + 1], xs[i], ys[j + 1]);
      cross(d, a, xs[i], ys[j + 1], xs[i], ys[j]);
    }
  }
  return segments;
}
