/** Stochastic gradient ascent and stochastic variational inference, side by side. */

import { figure } from "../kit/index.js";
import { adam } from "../maths/adam.js";
import { linspace, range } from "../maths/arrays.js";
import { random } from "../maths/random.js";
import { meanField } from "../maths/shallow.js";
import { estimators } from "../maths/svi.js";
import { shadeBand } from "./parts/two-sigma.js";

const MODEL = { width: 20, weightStd: 3, biasStd: 1, noiseStd: 0.2 };
const POINTS = 128;
const XS = linspace(-3, 3, 91);
const STEPS = 6000;
const RECORD_EVERY = 20;

/**
 * The data, as `bnn.data.toy.wave` makes them.
 * @returns {import("../maths/shallow.js").Data}
 */
function wave() {
  const rng = random(1);
  const x = range(POINTS).map(() => 4 * rng.uniform() - 2);
  return { x, y: x.map((at) => Math.sin(2 * at) + 0.3 * at + MODEL.noiseStd * rng.normal()) };
}

export default figure((fig) => {
  const { state } = fig;
  const data = wave();
  const exact = meanField(MODEL);
  const { point, variational, draw, network, priorStd } = estimators(MODEL);
  const { size } = network;
  const [slope, gradient] = [new Float64Array(size), new Float64Array(2 * size)];
  let rng, w, q, updateW, updateQ, rows, drawn, steps, history;

  const begin = () => {
    rng = random(state.seed);
    q = exact.initial(rng);
    w = q.slice(0, size);
    [updateW, updateQ] = [adam(size), adam(2 * size)];
    [rows, drawn, steps] = [[], [], 0];
    history = { step: [], estimate: [], exact: [] };
  };
  const exactLoss = () => exact.loss(q, data, new Float64Array(2 * size));
  const step = () => {
    rows = rng.permutation(POINTS).slice(0, state.batch_size);
    const noise = range(state.samples).map(() => rng.normals(size));
    const batch = { ...data, rows };
    point(w, batch, slope);
    const estimate = variational(q, batch, noise, gradient);
    if (steps % RECORD_EVERY === 0) {
      history.step.push(steps);
      history.estimate.push(estimate);
      history.exact.push(exactLoss());
    }
    drawn = noise.map((epsilon) => draw(q, epsilon));
    updateW(w, slope, state.learning_rate);
    updateQ(q, gradient, state.learning_rate);
    return ++steps < STEPS;
  };
  fig.watch(["seed"], begin);

  const functions = (title, legend) =>
    fig.panel({
      title,
      legend,
      x: { label: "input x", domain: [-3, 3] },
      y: { label: "f(x)", domain: [-3, 3] },
      minWidth: 150,
      aspect: 0.9,
      maxHeight: 200,
      margin: { left: 40 },
    });
  const single = functions("Point estimate", [
    { label: "this batch", mark: "point" },
    { label: "the network", colour: "point" },
  ]);
  const spread = functions("Mean-field", [
    { label: "mean ± 2 sd of f", colour: "mean_field", mark: "band" },
    { label: "this step's draws" },
  ]);
  fig.row();
  const trace = fig.panel({
    title: "The loss that SVI descends",
    x: { label: "step", domain: [0, STEPS] },
    y: { label: "−ELBO", domain: [30, 3000], log: true },
    aspect: 0.45,
    margin: { left: 54, right: 14 },
    legend: [
      { label: "one step's estimate", colour: "muted", mark: "point" },
      { label: "exact", colour: "mean_field" },
    ],
  });
  const weights = fig.panel({
    title: "Weights, in units of the prior's sd",
    description: "The mean and the standard deviation of every weight under q",
    x: { label: "mean μ", domain: [-4, 4] },
    y: { label: "scale σ", domain: [0.001, 2], log: true },
    aspect: 0.45,
    margin: { left: 54, right: 14 },
    legend: [
      { label: "q", colour: "mean_field", mark: "point" },
      { label: "the prior", mark: "ring" },
    ],
  });

  const loop = fig.loop(step, { trait: "playing", perSecond: () => 60 + Math.min(steps, 180), restart: begin });
  fig.playButton(loop, () => (steps < STEPS ? "Train" : "Train again"));
  fig.button("One step", () => (loop.finished = !step()), { enabled: () => steps < STEPS && !loop.running });
  fig.button("New start", () => (state.seed += 1));
  fig.slider("batch_size", { label: "batch size B" });
  fig.slider("samples", { label: "draws a step S" });
  fig.slider("learning_rate", { label: "learning rate η", log: true });
  fig.readout("step", () => String(steps));
  fig.readout("ELBO", () => -exactLoss(), { colour: "mean_field", decimals: 0 });

  fig.draw(() => {
    for (const panel of [single, spread]) {
      panel.points(data.x, data.y, { colour: "muted", alpha: 0.35, radius: 1.6 });
      panel.points(rows.map((n) => data.x[n]), rows.map((n) => data.y[n]), { radius: 2 });
    }
    single.line(XS, network.predict(w, XS), { colour: "point", width: 2.2 });
    shadeBand(spread, XS, exact.predict(q, XS), "mean_field");
    for (const each of drawn) spread.line(XS, network.predict(each, XS), { width: 0.8, alpha: 0.6 });

    trace.points(history.step, history.estimate, { colour: "muted", alpha: 0.5, radius: 1.3 });
    trace.line(history.step, history.exact, { colour: "mean_field", width: 1.4 });
    const means = priorStd.map((std, i) => q[i] / std);
    weights.points(means, priorStd.map((std, i) => Math.exp(q[size + i]) / std), { colour: "mean_field", alpha: 0.6 });
    weights.points([0], [1], { shape: "ring", radius: 8 });
  });

  fig.expose(() => ({ ...data, steps, w, q, history, rows, draws: drawn.length }));
});
