/** What the two figures of a shallow network's variance share: the plot, and the optimiser. */

import { clamp } from "../../maths/arrays.js";
import { bump, descent, mismatch } from "../../maths/matching.js";

const REACH = 1.25;
const TOP = 2;

/**
 * The plot of the variance, as a stack of its two terms, with handles for the traits `ends` and
 * `peak`.
 * @param {import("../../kit/figure.js").Figure} fig
 * @param {object} options
 * @param {string} options.colour
 * @param {() => string} options.boundLabel
 * @param {(x: number) => import("../../maths/variance.js").Terms} options.terms
 * @returns {import("../../kit/panel.js").Panel}
 */
export function variancePlot(fig, { colour, boundLabel, terms }) {
  const { state } = fig;
  const panel = fig.panel({
    title: "Variance of f",
    description: "The variance of the network's output against its input, with a target and a bound.",
    x: { label: "input x", domain: [-REACH, REACH] },
    y: { label: "V[f(x)]", domain: [0, TOP] },
    maxHeight: 240,
    legend: () => [
      { label: "output-layer term", colour: "prior", mark: "band" },
      { label: "input-layer term", colour, mark: "band" },
      { label: "total", colour },
      { label: "target", colour: "gp", mark: "dash" },
      { label: boundLabel() },
    ],
  });
  panel.handles({
    label: (i) => `end ${i + 1}`,
    axis: "x",
    shape: "square",
    get: () => state.ends.map((x) => [x, terms(x).total]),
    set: (i, x) => (state.ends = state.ends.with(i, x)),
  });
  panel.handle({
    label: "peak of the target",
    colour: "gp",
    shape: "diamond",
    get: () => state.peak,
    set: (x, y) => (state.peak = [clamp(x, -1, 1), Math.max(0.1, y)]),
  });

  fig.draw(() => {
    const xs = Array.from(panel.xs(151));
    const values = xs.map((x) => terms(x));
    const [output, total] = [values.map((each) => each.output), values.map((each) => each.total)];
    panel.band(xs, 0, output, { colour: "prior", alpha: 0.35 });
    panel.band(xs, output, total, { colour, alpha: 0.3 });
    panel.line(xs, xs.map((x) => bump(state.peak, x)), { colour: "gp", dash: true });
    panel.line(xs, total, { colour, width: 2.5 });
    for (const x of state.ends) panel.rule({ x, dash: true });
  });
  return panel;
}

/**
 * The button that lets Adam match the target, and the readout of how near it has come.
 * @param {import("../../kit/figure.js").Figure} fig
 * @param {object} options
 * @param {() => number[][]} options.get The parameters, in rows.
 * @param {(rows: number[][]) => void} options.set
 * @param {number[][]} options.limits The least and greatest value in each row.
 * @param {(rows: number[][]) => (x: number) => number} options.variance
 */
export function matchButton(fig, { get, set, limits, variance }) {
  const loss = (rows) => mismatch(variance(rows), fig.state.peak);
  let descend;
  const restart = () => (descend = descent(loss, limits));
  fig.watch(["peak"], restart);
  const step = () => {
    const { rows, finished } = descend(get());
    set(rows);
    return !finished;
  };
  fig.playButton(fig.loop(step, { trait: "playing", perSecond: 90, restart }), "Match the target");
  fig.readout("distance from target", () => Math.sqrt(loss(get())), { colour: "gp", decimals: 2 });
}

/**
 * Write each hidden unit's number beside its handle.
 * @param {import("../../kit/panel.js").Panel} panel
 * @param {number[][]} positions
 */
export function numberUnits(panel, positions) {
  positions.forEach(([x, y], i) => panel.text(x, y, `${i + 1}`, { dx: x > 3 ? -12 : 12, dy: -9 }));
}
