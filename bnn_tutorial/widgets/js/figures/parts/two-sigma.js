/** The band of two standard deviations around a mean. */

/** @typedef {{mean: Float64Array, variance: Float64Array}} Moments */

/**
 * @param {Moments} moments
 * @returns {Float64Array[]} The lower edge and the upper edge.
 */
function edges({ mean, variance }) {
  return [-2, 2].map((reach) => mean.map((m, i) => m + reach * Math.sqrt(variance[i])));
}

/**
 * Shade the band, and draw the mean.
 * @param {import("../../kit/panel.js").Panel} panel
 * @param {number[]} xs
 * @param {Moments} moments
 * @param {string} colour
 */
export function shadeBand(panel, xs, moments, colour) {
  panel.band(xs, ...edges(moments), { colour, alpha: 0.32 });
  panel.line(xs, moments.mean, { colour, width: 1.6 });
}

/**
 * Dash the band's edges, to compare it with another.
 * @param {import("../../kit/panel.js").Panel} panel
 * @param {number[]} xs
 * @param {Moments} moments
 * @param {string} colour
 */
export function outlineBand(panel, xs, moments, colour) {
  for (const edge of edges(moments)) panel.line(xs, edge, { colour, width: 1, dash: [4, 3] });
}
