/** Minimise a smooth function of a few numbers, in steps small enough to watch. */

import { clamp } from "./arrays.js";

const NUDGE = 1e-4;

/**
 * One step downhill. Each slope is divided by its curvature, and the step is halved until it helps.
 * @param {(point: number[]) => number} loss
 * @param {number[]} point
 * @param {number[][]} limits The least and the greatest value of each coordinate.
 * @param {number} [stride] The longest step.
 * @returns {number[] | null} The next point, or null at a local minimum.
 */
export function descend(loss, point, limits, stride = 0.04) {
  const here = loss(point);
  const direction = point.map((value, i) => {
    const [below, above] = [-NUDGE, NUDGE].map((nudge) => loss(point.with(i, value + nudge)));
    const slope = (above - below) / (2 * NUDGE);
    const curvature = Math.abs(above - 2 * here + below) / NUDGE ** 2;
    // A coordinate that is pressed against its limit must not use up the stride.
    const blocked = slope > 0 ? value <= limits[i][0] : value >= limits[i][1];
    // Near an inflection the curvature vanishes, and that coordinate would crowd out the others.
    return blocked ? 0 : -slope / Math.max(curvature, Math.abs(slope), 1e-9);
  });
  let scale = Math.min(1, stride / Math.hypot(...direction));
  for (let attempt = 0; attempt < 12; attempt++, scale /= 2) {
    const next = point.map((value, i) => clamp(value + scale * direction[i], ...limits[i]));
    if (loss(next) < here - 1e-7) return next;
  }
  return null;
}
