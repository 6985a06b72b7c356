/** Where on a segment the mean-field bound holds: the counterpart of `theory.bounds`. */

/** The noise on a hidden bias that is meant to be certain. It keeps every ratio finite. */
const SMALL = 0.02;
/** A unit is fully on, or off, this many standard deviations from its hinge. */
const CLEAR = 5;

/**
 * The point a fraction of the way along a segment.
 * @param {number[][]} ends
 * @param {number} fraction
 * @returns {number[]}
 */
export function along([start, end], fraction) {
  return start.map((first, d) => first + fraction * (end[d] - first));
}

/**
 * The fractions between which no coordinate is larger in size than at either end.
 * @param {number[][]} ends
 * @returns {number[] | null}
 */
export function coveredInterval([start, end]) {
  let [low, high] = [0, 1];
  start.forEach((first, d) => {
    if (first === end[d]) return;
    const reach = Math.min(Math.abs(first), Math.abs(end[d]));
    const edges = [-reach, reach].map((edge) => (edge - first) / (end[d] - first));
    [low, high] = [Math.max(low, Math.min(...edges)), Math.min(high, Math.max(...edges))];
  });
  return low <= high ? [low, high] : null;
}

/**
 * Whether the coordinates that change along a segment all pass through zero at one point of it.
 * @param {number[][]} ends
 * @returns {boolean}
 */
export function isCentred([start, end]) {
  const zeros = start.flatMap((first, d) => (first === end[d] ? [] : [first / (first - end[d])]));
  return zeros.every((zero) => zero >= 0 && zero <= 1 && Math.abs(zero - zeros[0]) < 1e-9);
}

/**
 * A mean-field network with a variance of about 1 at the probe, and little at the ends. Where the
 * bound is guaranteed, two units with noisy biases reach it. Elsewhere one unit passes it, with
 * its noise on a coordinate that is larger at the probe than at one end.
 * @param {number[][]} ends
 * @param {number} probe A fraction strictly between 0 and 1.
 * @returns {{means: number[][], stds: number[][]}} As `meanFieldTerms` takes them.
 */
export function challenger(ends, probe) {
  const point = along(ends, probe);
  const direction = ends[1].map((last, d) => last - ends[0][d]);
  const squaredLength = direction.reduce((total, each) => total + each ** 2, 0) || 1;

  /** A unit that is on from one end to the probe, and off at the other end. */
  const unit = (side, noise, share) => {
    const spread = (x) => Math.hypot(...[...x, 1].map((value, d) => value * noise[d]));
    const margin = Math.min(0.12, (side ? probe : 1 - probe) / 2);
    const steepness = (CLEAR * Math.max(...ends.map(spread))) / margin;
    const u = direction.map((each) => ((side ? 1 : -1) * steepness * each) / squaredLength);
    const v = steepness * margin - u.reduce((total, each, d) => total + each * point[d], 0);
    return { means: [...u, v, Math.sqrt(share) / spread(point)], stds: [...noise, 0] };
  };

  const onBias = [...point.map(() => 0), 1];
  let [units, best] = [[unit(0, onBias, 0.5), unit(1, onBias, 0.5)], 1 + 1e-9];
  ends.forEach((end, side) =>
    end.forEach((value, d) => {
      const ratio = (point[d] ** 2 + SMALL ** 2) / (value ** 2 + SMALL ** 2);
      if (ratio > best) [units, best] = [[unit(side, [...point.map((_, e) => Number(e === d)), SMALL], 1)], ratio];
    }),
  );
  const rows = (key) => units[0][key].map((_, row) => units.map((each) => each[key][row]));
  return { means: rows("means"), stds: rows("stds") };
}
