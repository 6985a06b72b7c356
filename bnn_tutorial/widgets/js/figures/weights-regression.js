/** Drag two weights over the training and test log-likelihood; the prediction follows. */

import { figure } from "../kit/index.js";
import { REGRESSION } from "../maths/landscape.js";
import { frozenMaps, predictionPanel } from "./parts/likelihood-maps.js";

export default figure((fig) => {
  const { training, test, weights } = frozenMaps(fig, REGRESSION, { domain: [0, 4], shaded: [-2.5, -0.5] });
  predictionPanel(fig, (xs) => ({ f: REGRESSION.net.predict(weights(), xs), training: training(), test }));
});
