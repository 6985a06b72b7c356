/** Drag two weights over the training and test log-likelihood; the prediction follows. */

import { figure } from "../kit/index.js";
import { linspace } from "../maths/arrays.js";
import { REGRESSION, drawData, landscape, meanLogLikelihood, summit, withPair } from "../maths/landscape.js";

const task = REGRESSION;
const DOMAIN = [0, 4];
const SHADED = [-2.5, -0.5];
const LEVELS = linspace(-2.5, -0.3, 12);
const TEST = drawData(task, 300, -1);

export default figure((fig) => {
  const { state } = fig;

  // What is derived from the traits. A memo is computed again only when its traits change.
  const training = fig.memo(["points", "seed"], () => drawData(task, state.points, state.seed));
  const trainingMap = fig.memo(["points", "seed"], () => landscape(task, task.truth, training(), DOMAIN, 61));
  const testMap = landscape(task, task.truth, TEST, DOMAIN, 61);
  const weights = () => withPair(task, task.truth, state.weights);

  // Panels and handles.
  const map = (title, colour) => {
    const panel = fig.panel({
      title,
      x: { label: "weight w_1", domain: DOMAIN },
      y: { label: "weight w_2", domain: DOMAIN },
      aspect: 1,
      minWidth: 150,
      margin: { left: 34 },
      legend: [{ label: "", mark: "bar", colour, range: SHADED }],
    });
    panel.handle({
      label: "the two weights",
      get: () => state.weights,
      set: (x, y) => (state.weights = [x, y]),
      jump: true,
    });
    return panel;
  };
  const left = map("Training log-likelihood", "likelihood");
  const middle = map("Test log-likelihood", "test");
  const right = fig.panel({
    title: "Prediction",
    x: { label: "input x", domain: [-3, 3] },
    y: { label: "output", domain: [-3, 3] },
    aspect: 0.72,
    grow: 1.32,
    margin: { left: 34 },
    legend: [
      { label: "f(x; w)" },
      { label: "training", mark: "point" },
      { label: "test", mark: "point", colour: "test" },
    ],
  });
  fig.legend([
    { label: "best on the training set", mark: "cross" },
    { label: "best on the test set", mark: "square" },
  ]);

  // Readouts and controls.
  const score = (data) => meanLogLikelihood(task, weights(), data);
  fig.readout("training, per point", () => score(training()), { colour: "likelihood", decimals: 2 });
  fig.readout("test, per point", () => score(TEST), { colour: "test", decimals: 2 });
  fig.slider("points", { label: "training points", log: true });
  fig.button("Best on training", () => (state.weights = summit(trainingMap())));
  fig.button("Best on test", () => (state.weights = summit(testMap)));
  fig.button("New training set", () => (state.seed += 1));

  // The marks, drawn afresh after every change.
  fig.draw(() => {
    const [a, b] = [summit(trainingMap()), summit(testMap)];
    for (const [panel, grid, colour] of [[left, trainingMap(), "likelihood"], [middle, testMap, "test"]]) {
      panel.heatmap(grid, { colour, range: SHADED });
      panel.contours(grid, LEVELS, { alpha: 0.25 });
      panel.points([a[0]], [a[1]], { shape: "cross", radius: 4, width: 2 });
      panel.points([b[0]], [b[1]], { shape: "square", radius: 4 });
    }
    const xs = right.xs();
    right.points(TEST.x, TEST.y, { colour: "test", radius: 1.6, alpha: 0.55 });
    right.line(xs, task.net.predict(weights(), xs));
    right.points(training().x, training().y, { radius: 3.5 });
  });
});
