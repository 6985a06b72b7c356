/** Two clusters to drag, and three posteriors that refit to them. */

import { figure, format } from "../kit/index.js";
import { clamp, linspace, mean } from "../maths/arrays.js";
import { fitGp } from "../maths/gp.js";
import { random } from "../maths/random.js";
import { Refit } from "../maths/refit.js";
import { dropout, meanField } from "../maths/shallow.js";
import { outlineBand, shadeBand } from "./parts/two-sigma.js";

const NAMES = { gp: "GP", mean_field: "Mean-field", dropout: "MC dropout" };
const FAMILIES = { mean_field: meanField, dropout };
/** Steps at a time. One of dropout costs a sixth as much as one of mean-field. */
const STRIDES = { mean_field: 3, dropout: 6 };
const XS = linspace(-2.4, 2.4, 97);
const OFFSETS = linspace(-0.27, 0.27, 10);
const REACH = 2;

/** Each cluster's noise, centred so that its handle sits at its mean. */
const NOISE = [3, 4].map((seed) => {
  const draws = random(seed).normals(OFFSETS.length);
  return draws.map((draw) => draw - mean(draws));
});

/** A handle here is a hoop around its cluster: the usual knob would hide the data. */
const HOOPS = `
.bnn-figure[data-figure="in-between"] .bnn-handle { --target: 44px; }
.bnn-figure[data-figure="in-between"] .bnn-handle::after {
  width: 40px;
  height: 40px;
  border-width: 1.5px;
  background: color-mix(in srgb, currentColor 6%, transparent);
  box-shadow: none;
}`;

export default figure((fig) => {
  const { state } = fig;
  fig.root.append(Object.assign(document.createElement("style"), { textContent: HOOPS }));
  let data, gp, gpBand, fits, touched;
  let starts = 0;

  const midway = () => (state.centres[0][0] + state.centres[1][0]) / 2;
  const stdMidway = (fit) => Math.sqrt(fit.predict([midway()]).variance[0]);
  const overconfidence = (name) => stdMidway(gp) / stdMidway(fits[name]);

  const loop = fig.loop(() => Object.keys(fits).filter((name) => fits[name].advance(STRIDES[name])).length > 0);
  const forget = () => (fits = { mean_field: new Refit(starts), dropout: new Refit(starts) });
  const refit = () => {
    const model = { width: 50, weightStd: state.weight_std, biasStd: 1, noiseStd: state.noise_std, rate: 0.05 };
    data = {
      x: state.centres.flatMap(([x]) => OFFSETS.map((offset) => x + offset)),
      y: state.centres.flatMap(([, y], c) => Array.from(NOISE[c], (e) => y + state.noise_std * e)),
    };
    gp = fitGp(data.x, data.y, model);
    gpBand = gp.predict(XS);
    for (const name in fits) fits[name].aim(FAMILIES[name](model), data);
    loop.start();
  };
  fig.watch([], () => {
    [starts, touched] = [0, false];
    forget();
  });
  fig.watch(["centres", "weight_std", "noise_std"], refit);

  const status = (name) => (name === "gp" ? "exact" : fits[name].converged ? "converged" : "fitting…");
  // On a phone the three panels stack, and should still share one screen.
  const maxHeight = window.innerWidth < 700 ? 118 : 230;
  const panels = {};
  for (const [name, title] of Object.entries(NAMES)) {
    panels[name] = fig.panel({
      title: () => `${title}: ${status(name)}`,
      description: `${title}: the mean of f and a band of two standard deviations, against x`,
      x: { label: "input x", domain: [XS[0], XS.at(-1)] },
      y: { label: "f(x)", domain: [-3.2, 3.2], ticks: [-2, 0, 2] },
      aspect: 1.15,
      maxHeight,
      minWidth: 200,
      margin: { left: 40, right: 6 },
    });
    panels[name].handles({
      label: (i) => `cluster ${i + 1}, on the ${title} plot`,
      get: () => state.centres,
      set(i, x, y) {
        state.centres = state.centres.with(i, [clamp(x, -REACH, REACH), clamp(y, -REACH, REACH)]);
        touched = true;
      },
    });
  }
  fig.legend([
    { label: "data", mark: "point" },
    { label: "mean ± 2 sd of f", mark: "band", colour: "muted" },
    { label: "the GP's band", mark: "dash", colour: "gp" },
  ]);

  fig.readout("GP sd midway", () => stdMidway(gp), { colour: "gp", decimals: 2 });
  for (const name in FAMILIES) {
    const compared = () => {
      const ratio = overconfidence(name);
      if (ratio > 1000) return "over 1000× narrower";
      const times = Math.max(ratio, 1 / ratio);
      return `${format(times, times < 10 ? 1 : 0)}× ${ratio < 1 ? "wider" : "narrower"}`;
    };
    fig.readout(NAMES[name], compared, { colour: name });
  }
  fig.slider("weight_std", { label: "prior scale σ_w", step: 0.1 });
  fig.slider("noise_std", { label: "noise σ_y", step: 0.01 });
  fig.button("Refit from scratch", () => {
    starts += 1;
    forget();
    refit();
  });

  fig.draw(() => {
    for (const [name, panel] of Object.entries(panels)) {
      panel.rule({ x: midway(), alpha: 0.35 });
      if (name !== "gp") outlineBand(panel, XS, gpBand, "gp");
      shadeBand(panel, XS, name === "gp" ? gpBand : fits[name].predict(XS), name);
      panel.points(data.x, data.y, { radius: 1.7 });
    }
    if (!touched) panels.gp.text(...state.centres[1], "drag me", { dy: state.centres[1][1] > 1.2 ? 30 : -29 });
  });

  fig.expose(() => ({
    ...data,
    converged: Object.values(fits).every((fit) => fit.converged),
    steps: fits.mean_field.steps,
    parameters: { mean_field: fits.mean_field.parameters, dropout: fits.dropout.parameters },
    midway: { gp: stdMidway(gp), mean_field: stdMidway(fits.mean_field), dropout: stdMidway(fits.dropout) },
  }));
});
