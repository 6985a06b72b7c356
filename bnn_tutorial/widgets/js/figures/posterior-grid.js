/** Prior times likelihood is the posterior, and each of its points is a function. */

import { figure } from "../kit/index.js";
import { linspace, range } from "../maths/arrays.js";
import { random } from "../maths/random.js";
import { draw, exactPosterior, logMaps, output, predictive } from "../maths/two-weights.js";
import { FORMULAS, MODEL_NAMES, edges, relative } from "./parts/two-weights.js";

const DOMAIN = [-3, 3];
const LATTICE = linspace(...DOMAIN, 81);
const XS = linspace(...DOMAIN, 61);
const DRAWS = 20;
const MAPS = { prior: "Prior", likelihood: "× Likelihood", posterior: "∝ Posterior" };

export default figure((fig) => {
  const { state } = fig;
  const traits = ["model", "points", "noise_std", "prior_std"];

  const exact = fig.memo(traits, () => {
    const { model, points, noise_std: noiseStd, prior_std: priorStd } = state;
    const problem = { model, points, noiseStd, priorStd };
    const { prior, likelihood } = logMaps(problem, LATTICE, LATTICE);
    const logs = { prior, likelihood, posterior: prior.map((value, k) => value + likelihood[k]) };
    const maps = Object.keys(MAPS).map((name) => relative(logs[name], LATTICE, LATTICE));
    const posterior = exactPosterior(problem);
    return { ...posterior, maps, moments: predictive(model, posterior.slices, XS) };
  });
  const draws = fig.memo([...traits, "seed"], () => {
    const rng = random(state.seed);
    return range(DRAWS).map(() => draw(exact().slices, rng.uniform(), rng.normal()));
  });

  const maps = Object.entries(MAPS).map(([name, title]) => {
    const panel = fig.panel({
      title,
      description: `The ${name} of the two weights, as a heat map`,
      x: { label: "weight w_1", domain: DOMAIN },
      y: { label: "weight w_2", domain: DOMAIN },
      aspect: 1,
      minHeight: 70,
      minWidth: 104,
      margin: { left: 32, right: 4 },
    });
    panel.handle({
      label: `the two weights, on the ${name}`,
      get: () => state.weights,
      set: (x, y) => (state.weights = [x, y]),
      jump: true,
    });
    return panel;
  });
  fig.row();
  const functions = fig.panel({
    title: () => `Data, and functions ${FORMULAS[state.model]}`,
    description: "The data, twenty functions from the posterior, and the band that it predicts",
    x: { label: "input x", domain: DOMAIN },
    y: { label: "output", domain: DOMAIN },
    maxHeight: 220,
    margin: { left: 32, right: 4 },
    legend: () => [
      { label: "data (click to add)", mark: "point" },
      { label: "posterior draws", colour: "posterior" },
      { label: `mean ± 2 sd of ${state.band}`, colour: "posterior", mark: "band" },
      { label: "the ring's function", mark: "dash" },
    ],
  });
  functions.editablePoints("points");

  fig.readout("data points", () => state.points.length);
  fig.readout("log evidence", () => exact().logEvidence, { colour: "posterior", decimals: 2 });
  fig.select("model", { label: "model", options: MODEL_NAMES });
  fig.select("band", { label: "band", options: { f: "of f: the function", y: "of y: with noise" } });
  fig.slider("noise_std", { label: "noise sd σ_y", log: true });
  fig.slider("prior_std", { label: "prior sd σ_w", log: true });
  fig.button("Remove all", () => (state.points = []), { enabled: () => state.points.length > 0 });
  fig.button("New draws", () => (state.seed += 1));

  const band = () => {
    const { mean, std } = exact().moments;
    return { mean, std: state.band === "y" ? std.map((s) => Math.hypot(s, state.noise_std)) : std };
  };
  fig.expose(() => ({ xs: XS, ...band(), draws: draws() }));

  fig.draw(() => {
    Object.keys(MAPS).forEach((colour, i) => maps[i].heatmap(exact().maps[i], { colour, range: [0, 1] }));
    const radius = maps[2].width < 160 ? 1 : 1.5;
    maps[2].points(...[0, 1].map((d) => draws().map((w) => w[d])), { radius, alpha: 0.75 });

    const curve = (w) => XS.map((x) => output(state.model, w, x));
    functions.band(XS, ...edges(band()), { colour: "posterior", alpha: 0.16 });
    for (const w of draws()) functions.line(XS, curve(w), { colour: "posterior", width: 1, alpha: 0.45 });
    functions.line(XS, curve(state.weights), { dash: true });
  });
});
