/** Drag the weights of a shallow dropout network: its variance stays under every chord. */

import { figure } from "../kit/index.js";
import { linspace } from "../maths/arrays.js";
import { dropoutTerms } from "../maths/variance.js";
import { matchButton, numberUnits, variancePlot } from "./parts/variance-plot.js";

const WEIGHTS = [-4, 4];
/** Four units that switch off together. Right of that, only a dropped input can turn them on. */
const CROSSING = {
  weights: [[-3.6, -2.9, -2.2, -1.5], [1.2, 0.95, 0.7, 0.5], [0.65, 0.85, 1.15, 1.6]],
  rate: 0.3,
  drop_inputs: true,
  ends: [0, 1.2],
  playing: false,
};

export default figure((fig) => {
  const { state } = fig;
  const termsOf = (weights, x) => dropoutTerms(weights, x, state.rate, state.drop_inputs);
  const terms = (x) => termsOf(state.weights, x);
  const plot = variancePlot(fig, { colour: "dropout", boundLabel: () => "chord", terms });

  fig.row();
  const size = { minWidth: 150, minHeight: 160, maxHeight: 190 };
  const first = fig.panel({
    title: "First layer",
    x: { label: "input weight u", domain: WEIGHTS },
    y: { label: "hidden bias v", domain: WEIGHTS },
    ...size,
  });
  const second = fig.panel({
    title: "Output layer",
    x: { label: "hidden unit", domain: [0.5, 4.5], ticks: [1, 2, 3, 4] },
    y: { label: "output weight w", domain: WEIGHTS },
    ...size,
  });
  const change = (row, i, value) => (state.weights = state.weights.with(row, state.weights[row].with(i, value)));
  const firstLayer = () => state.weights[0].map((u, i) => [u, state.weights[1][i]]);
  const style = { colour: "dropout", shape: "point" };
  first.handles({
    label: (i) => `input weight and bias of unit ${i + 1}`,
    get: firstLayer,
    set: (i, u, v) => [u, v].forEach((value, row) => change(row, i, value)),
    ...style,
  });
  second.handles({
    label: (i) => `output weight of unit ${i + 1}`,
    axis: "y",
    get: () => state.weights[2].map((w, i) => [i + 1, w]),
    set: (i, _, w) => change(2, i, w),
    ...style,
  });

  /** The variance at the ends and at zero, and how far it rises above the chord. */
  const verdict = fig.memo(["weights", "rate", "drop_inputs", "ends"], () => {
    const heights = state.ends.map((x) => terms(x).total);
    const chord = linspace(...heights, 101);
    const excess = Math.max(...linspace(...state.ends, 101).map((x, k) => terms(x).total - chord[k]));
    return { heights, excess: excess > 1e-9 ? excess : 0, atZero: terms(0).total };
  });
  const straddles = () => state.ends[0] * state.ends[1] <= 0;

  fig.draw(() => {
    const { heights, atZero } = verdict();
    plot.line(state.ends, heights, { width: 3 });
    if (state.drop_inputs && straddles()) {
      const higher = Math.max(...heights);
      plot.line([-0.08, 0.08], [higher, higher]);
      plot.line([0, 0], [atZero, higher], { width: 1, dash: true });
      plot.text(0, higher, "limit at 0", { dy: -10 });
    }
    for (const panel of [first, second]) panel.rule({ y: 0, colour: "grid" });
    first.rule({ x: 0, colour: "grid" });
    numberUnits(first, firstLayer());
    state.weights[2].forEach((w, i) => second.line([i + 1, i + 1], [0, w], { colour: "dropout" }));
  });
  fig.note(() =>
    state.drop_inputs
      ? "Inputs dropped: the variance may cross a chord. But at zero it is never above the higher of two ends on either side."
      : "Inputs kept: the input-layer term is zero, and the variance is convex.",
  );

  fig.readout("rise above the chord", () => verdict().excess, { colour: "dropout", decimals: 3 });
  matchButton(fig, {
    get: () => state.weights,
    set: (rows) => (state.weights = rows),
    limits: [WEIGHTS, WEIGHTS, WEIGHTS],
    variance: (rows) => (x) => termsOf(rows, x).total,
  });
  fig.button("Cross a chord", () => Object.assign(state, CROSSING));
  fig.slider("rate", { label: "dropout rate p", step: 0.01 });
  fig.checkbox("drop_inputs", { label: "drop the inputs too" });
  fig.expose(verdict);
});
