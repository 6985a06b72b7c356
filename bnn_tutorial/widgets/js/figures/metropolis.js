/** Tune the proposal of a random walk, and watch each proposal meet its verdict. */

import { figure } from "../kit/index.js";
import { linspace } from "../maths/arrays.js";
import { metropolisStep } from "../maths/mcmc.js";
import { chainFigure, tracePanel } from "./parts/chain.js";

const ANGLES = linspace(0, 2 * Math.PI, 65);

export default figure((fig) => {
  const { state } = fig;
  fig.slider("step_size", { label: "step size δ", log: true });
  const { chain, weights, verdictColour } = chainFigure(fig, {
    colour: "metropolis",
    tuning: ["step_size"],
    headStart: 200,
    span: 200,
    step: (logDensity, w, rng) => metropolisStep(logDensity, w, rng, state.step_size),
  });
  tracePanel(fig, { label: "w_1", colour: "metropolis", span: 200, chain, value: (s) => chain().positions[s][0] });

  fig.draw(() => {
    const { last, positions } = chain();
    const [from, now] = [last?.path[0] ?? positions[0], positions.at(-1)];
    const circle = (i, wave) => ANGLES.map((angle) => from[i] + state.step_size * wave(angle));
    weights.line(circle(0, Math.cos), circle(1, Math.sin), { width: 1, dash: [3, 3] });
    if (last) weights.arrow(from[0], from[1], last.path[1][0], last.path[1][1], { colour: verdictColour(), width: 2 });
    weights.points([now[0]], [now[1]], { radius: 3.5 });
  });
});
