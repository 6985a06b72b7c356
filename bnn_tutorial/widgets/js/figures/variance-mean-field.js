/** Drag the means and scales of a shallow network's weights, and try to break the bound. */

import { figure } from "../kit/index.js";
import { linspace } from "../maths/arrays.js";
import { coveredInterval } from "../maths/segment.js";
import { meanFieldTerms } from "../maths/variance.js";
import { matchButton, numberUnits, variancePlot } from "./parts/variance-plot.js";

const ROWS = ["input weight u", "hidden bias v", "output weight w"];
const MEANS = [-4, 4];
const STDS = [0, 1];

export default figure((fig) => {
  const { state } = fig;
  const terms = (x) => meanFieldTerms(state.means, state.stds, [x]);
  const plot = variancePlot(fig, { colour: "mean_field", boundLabel: () => "bound: sum at the ends", terms });

  fig.row();
  ROWS.forEach((name, row) => {
    const panel = fig.panel({
      title: name[0].toUpperCase() + name.slice(1),
      x: { label: "mean", domain: MEANS },
      y: { label: "scale σ", domain: STDS },
      minWidth: 150,
      minHeight: 140,
      maxHeight: 160,
    });
    const get = () => state.means[row].map((mean, i) => [mean, state.stds[row][i]]);
    const set = (i, mean, std) => {
      state.means = state.means.with(row, state.means[row].with(i, mean));
      state.stds = state.stds.with(row, state.stds[row].with(i, std));
    };
    panel.handles({ label: (i) => `${name} of unit ${i + 1}`, colour: "mean_field", shape: "point", get, set });
    fig.draw(() => {
      panel.rule({ x: 0, colour: "grid" });
      numberUnits(panel, get());
    });
  });

  /** The bound, the stretch on which it is guaranteed, and the largest variance there. */
  const verdict = fig.memo(["means", "stds", "ends"], () => {
    const [first, last] = state.ends;
    const stretch = coveredInterval([[first], [last]]).map((s) => first + s * (last - first));
    const highest = Math.max(...linspace(...stretch, 101).map((x) => terms(x).total));
    return { bound: terms(first).total + terms(last).total, stretch, highest };
  });
  fig.draw(() => {
    const { bound, stretch } = verdict();
    plot.line(stretch, [bound, bound], { width: 3 });
  });
  fig.note(() =>
    state.ends[0] * state.ends[1] > 0
      ? "Both ends are on one side of zero, so nothing between them is bounded."
      : "The bound reaches as far from zero as the nearer end does.",
  );

  fig.readout("bound", () => verdict().bound, { colour: "text", decimals: 2 });
  fig.readout("highest below it", () => verdict().highest, { colour: "mean_field", decimals: 2 });
  matchButton(fig, {
    get: () => [...state.means, ...state.stds],
    set: (rows) => Object.assign(state, { means: rows.slice(0, 3), stds: rows.slice(3) }),
    // A scale of exactly zero has no gradient, and could never grow again.
    limits: [...ROWS.map(() => MEANS), ...ROWS.map(() => [0.01, STDS[1]])],
    variance: (rows) => {
      const [means, stds] = [rows.slice(0, 3), rows.slice(3)];
      return (x) => meanFieldTerms(means, stds, [x]).total;
    },
  });
  fig.expose(verdict);
});
