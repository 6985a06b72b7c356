/** Two clusters to drag, and three posteriors that the variance theorems do not bind. */

import { figure } from "../kit/index.js";
import { range } from "../maths/arrays.js";
import { fitGp } from "../maths/gp.js";
import { Refit } from "../maths/refit.js";
import { anchoredEstimate, ensembleMoments, laplace, pointEstimate } from "../maths/remedies.js";
import { XS, clusterData, clusterPanel, comparedWidth } from "./parts/clusters.js";
import { outlineBand, shadeBand } from "./parts/two-sigma.js";

const NAMES = { laplace: "Laplace", last_layer: "Last layer", ensemble: "Ensemble" };
const COLOURS = { laplace: "laplace", last_layer: "point", ensemble: "ensemble" };
const MEMBERS = 10;
const STRIDE = 4;

export default figure((fig) => {
  const { state } = fig;
  let model, data, gp, gpBand, mode, members, midway;
  let starts = 0;

  const loop = fig.loop(() => [mode, ...members].filter((fit) => fit.advance(STRIDE)).length > 0);
  const seed = (member) => starts * (MEMBERS + 1) + member;
  const forgetMembers = () => (members = range(MEMBERS).map((m) => new Refit(seed(m))));
  const forget = () => {
    mode = new Refit(seed(MEMBERS));
    forgetMembers();
  };
  const aimMembers = () => {
    const family = (m) => (state.anchored ? anchoredEstimate(model, seed(m), data.x.length) : pointEstimate(model));
    members.forEach((member, m) => member.aim(family(m), data));
    loop.start();
  };
  const refit = () => {
    model = { width: 50, weightStd: state.weight_std, biasStd: 1, noiseStd: state.noise_std };
    data = clusterData(state);
    gp = fitGp(data.x, data.y, model);
    gpBand = gp.predict(XS);
    mode.aim(pointEstimate(model), data);
    aimMembers();
  };
  fig.watch([], () => {
    starts = 0;
    forget();
  });
  fig.watch(["centres", "weight_std", "noise_std"], refit);
  fig.watch(["anchored"], () => {
    forgetMembers();
    aimMembers();
  });

  const converged = (name) => (name === "ensemble" ? members : [mode]).every((fit) => fit.converged);
  const panels = {};
  for (const [name, title] of Object.entries(NAMES)) {
    panels[name] = clusterPanel(fig, title, () => `${title}: ${converged(name) ? "converged" : "fitting…"}`);
  }
  fig.legend([
    { label: "data", mark: "point" },
    { label: "mean ± 2 sd of f", mark: "band", colour: "muted" },
    { label: "members", colour: "ensemble" },
    { label: "the GP's band", mark: "dash", colour: "gp" },
  ]);
  for (const [name, title] of Object.entries(NAMES)) {
    fig.readout(`${title}, midway, against the GP`, () => comparedWidth(midway.gp / midway[name]), { colour: COLOURS[name] });
  }
  fig.slider("weight_std", { label: "prior scale σ_w", step: 0.1 });
  fig.slider("noise_std", { label: "noise σ_y", step: 0.01 });
  fig.checkbox("diagonal", { label: "diagonal Laplace" });
  fig.checkbox("anchored", { label: "anchored ensemble" });
  fig.button("Refit from scratch", () => {
    starts += 1;
    forget();
    refit();
  });

  fig.draw(() => {
    // The midpoint rides along as one more input, which the marks leave out.
    const middle = (state.centres[0][0] + state.centres[1][0]) / 2;
    const inputs = [...XS, middle];
    const functions = members.map((member) => member.predict(inputs).mean);
    const bands = {
      laplace: laplace(model, mode.parameters, data.x, inputs, { diagonal: state.diagonal }),
      last_layer: laplace(model, mode.parameters, data.x, inputs, { lastLayer: true }),
      ensemble: ensembleMoments(functions),
    };
    const drawn = (values) => values.subarray(0, XS.length);
    midway = { gp: Math.sqrt(gp.predict([middle]).variance[0]) };
    for (const f of functions) panels.ensemble.line(XS, drawn(f), { colour: "ensemble", width: 0.7, alpha: 0.6 });
    for (const [name, { mean, variance }] of Object.entries(bands)) {
      midway[name] = Math.sqrt(variance.at(-1));
      panels[name].rule({ x: middle, alpha: 0.35 });
      shadeBand(panels[name], XS, { mean: drawn(mean), variance: drawn(variance) }, COLOURS[name]);
      outlineBand(panels[name], XS, gpBand, "gp");
      panels[name].points(data.x, data.y, { radius: 1.7 });
    }
  });

  fig.expose(() => ({ ...data, midway, weights: mode.parameters }));
});
