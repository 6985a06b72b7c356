/** Points of two classes to place: one network's probabilities, the posterior's, and its entropy. */

import { figure } from "../kit/index.js";
import { linspace } from "../maths/arrays.js";
import { CLASSIFIER, PosteriorAverage, classifierLoss, entropy } from "../maths/classifier.js";
import { sigmoid } from "../maths/normal.js";
import { Refit } from "../maths/refit.js";

const CLASSES = ["mean_field", "gp"];
const SHAPES = ["ring", "point"];
const DOMAIN = [-3, 3];
const TICKS = linspace(...DOMAIN, 31);
const LATTICE = TICKS.flatMap((x2) => TICKS.map((x1) => [x1, x2]));
const DRAWS = 1500;
const PARTS = {
  epistemic: (p, aleatoric) => Math.max(0, entropy(p) - aleatoric),
  aleatoric: (_, aleatoric) => aleatoric,
  total: entropy,
};

export default figure((fig) => {
  const { state } = fig;
  let mode, average, maps;

  const loop = fig.loop(() => {
    if (average.draws < DRAWS) average.step();
    return mode.advance(10) || average.draws < DRAWS;
  });
  fig.watch([], () => ([mode, average] = [new Refit(0), new PosteriorAverage(LATTICE)]));
  fig.watch(["points", "weight_std"], () => {
    for (const fit of [mode, average]) fit.aim(classifierLoss(state.weight_std), state.points);
    loop.start();
  });

  const map = (title, legend, minWidth = 150) =>
    fig.panel({
      title,
      x: { label: "input x_1", domain: DOMAIN, ticks: [-2, 0, 2] },
      y: { label: "input x_2", domain: DOMAIN, ticks: [-2, 0, 2] },
      aspect: 1,
      minWidth,
      maxHeight: 240,
      margin: { left: 36, right: 4 },
      legend: [{ mark: "bar", range: [0, 1], ...legend }],
    });
  const probability = { label: "p(class 1)", colour: CLASSES };
  const panels = {
    // On a phone the panel with the handles has a row to itself.
    point: map("Point estimate (MAP)", probability, window.innerWidth < 600 ? 260 : 150),
    average: map("Bayesian average", probability),
    entropy: map(() => `Entropy: ${state.entropy}`, { label: "bits", colour: "full_rank" }),
  };
  fig.legend([
    ...SHAPES.map((mark, label) => ({ label: `class ${label}`, mark, colour: CLASSES[label] })),
    { label: "p = 0.05, 0.5 and 0.95", colour: "muted" },
  ]);

  const label = (i) => state.points[i][2];
  const style = { shape: (i) => SHAPES[label(i)], colour: (i) => CLASSES[label(i)] };
  const add = (x1, x2) => [x1, x2, state.adding];
  panels.point.editablePoints("points", { ...style, create: add, label: (i) => `point ${i + 1}, class ${label(i)}` });
  for (const panel of [panels.average, panels.entropy]) {
    panel.onClick((x1, x2) => {
      if (state.points.length < fig.store.limits.points.most) state.points = [...state.points, add(x1, x2)];
    });
  }
  fig.select("adding", { label: "a click adds", options: { 0: "class 0", 1: "class 1" } });
  fig.select("entropy", { label: "entropy" });
  fig.slider("weight_std", { label: "prior scale σ_w", step: 0.1 });
  const certain = (values) => `${Math.round((100 * values.filter((p) => Math.abs(p - 0.5) > 0.45).length) / values.length)}%`;
  fig.readout("area where MAP is 95% sure", () => certain(maps.point), { colour: "point" });
  fig.readout("…and the average is", () => certain(maps.average), { colour: "hmc" });
  fig.readout("HMC draws", () => average.draws);

  fig.draw(() => {
    maps = {
      point: CLASSIFIER.predict(mode.parameters, LATTICE).map(sigmoid),
      average: average.probability,
      entropy: average.probability.map((p, m) => PARTS[state.entropy](p, average.aleatoric[m])),
    };
    for (const [name, panel] of Object.entries(panels)) {
      const grid = { values: maps[name], xs: TICKS, ys: TICKS };
      if (name === "entropy") panel.heatmap(grid, { colour: "full_rank", range: [0, 1] });
      else {
        panel.heatmap(grid, { colour: CLASSES, range: [0, 1], alpha: 0.6 });
        panel.contours(grid, [0.5], { width: 1.5, alpha: 0.9 });
        panel.contours(grid, [0.05, 0.95]);
      }
      if (name === "point") continue;
      for (const [x1, x2, y] of state.points) panel.points([x1], [x2], { shape: SHAPES[y], radius: 3, colour: CLASSES[y] });
    }
  });

  fig.expose(() => ({ ticks: TICKS, ...maps }));
});
