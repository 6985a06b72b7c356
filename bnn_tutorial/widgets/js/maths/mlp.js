/**
 * A fully connected network with backpropagation.
 *
 * The weights are one flat vector, laid out as in the Python package: layer by layer, the matrix
 * (fanIn, fanOut) row by row, then its biases. The network works on one input at a time and
 * allocates nothing while it does.
 */

/** Each activation, and its derivative as a function of its *output*. */
const ACTIVATIONS = {
  relu: [(a) => (a > 0 ? a : 0), (h) => (h > 0 ? 1 : 0)],
  tanh: [(a) => 1 - 2 / (Math.exp(2 * a) + 1), (h) => 1 - h * h],
};

export class Mlp {
  /**
   * @param {number[]} widths Inputs, each hidden layer, outputs: for example [1, 50, 1].
   * @param {"relu" | "tanh"} [activation]
   */
  constructor(widths, activation = "relu") {
    this.widths = widths;
    [this.activate, this.slope] = ACTIVATIONS[activation];
    /** The number of weights and biases. */
    this.size = 0;
    /** For each layer, its shape and where its matrix and its biases start in the vector. */
    this.layers = widths.slice(1).map((fanOut, l) => {
      const [fanIn, weights] = [widths[l], this.size];
      this.size += (fanIn + 1) * fanOut;
      return { fanIn, fanOut, weights, biases: weights + fanIn * fanOut };
    });
    /** After `forward`: the input, each hidden layer (before its mask), and the output. */
    this.values = widths.map((width) => new Float64Array(width));
    this.deltas = widths.map((width) => new Float64Array(width));
    this.masks = null;
  }

  /**
   * The prior standard deviation of every parameter.
   * @param {number} weightStd Divided by the square root of each layer's fan-in.
   * @param {number} biasStd
   * @returns {Float64Array}
   */
  priorStd(weightStd, biasStd) {
    const std = new Float64Array(this.size).fill(biasStd);
    for (const { fanIn, weights, biases } of this.layers) {
      std.fill(weightStd / Math.sqrt(fanIn), weights, biases);
    }
    return std;
  }

  /**
   * The outputs at one input. The next call overwrites the array that is returned.
   * @param {ArrayLike<number>} w
   * @param {number | ArrayLike<number>} x
   * @param {ArrayLike<number>[] | null} [masks] One per hidden layer, to multiply its units by.
   * @returns {Float64Array}
   */
  forward(w, x, masks = null) {
    const { layers, values } = this;
    if (typeof x === "number") values[0][0] = x;
    else values[0].set(x);
    this.masks = masks;
    for (let l = 0; l < layers.length; l++) {
      const { fanIn, fanOut, weights, biases } = layers[l];
      const below = values[l];
      const above = values[l + 1];
      const mask = masks && l > 0 ? masks[l - 1] : null;
      for (let j = 0; j < fanOut; j++) above[j] = w[biases + j];
      for (let i = 0; i < fanIn; i++) {
        const h = mask ? below[i] * mask[i] : below[i];
        if (h === 0) continue;
        const row = weights + i * fanOut;
        for (let j = 0; j < fanOut; j++) above[j] += h * w[row + j];
      }
      if (l + 1 < layers.length) for (let j = 0; j < fanOut; j++) above[j] = this.activate(above[j]);
    }
    return values[layers.length];
  }

  /**
   * Add to `gradient` the gradient of a loss, at the input and masks of the last `forward`.
   * @param {ArrayLike<number>} w
   * @param {number | ArrayLike<number>} outputGradient The loss's derivative by each output.
   * @param {Float64Array} gradient
   */
  backward(w, outputGradient, gradient) {
    const { layers, values, deltas, masks } = this;
    if (typeof outputGradient === "number") deltas[layers.length][0] = outputGradient;
    else deltas[layers.length].set(outputGradient);
    for (let l = layers.length - 1; l >= 0; l--) {
      const { fanIn, fanOut, weights, biases } = layers[l];
      const below = values[l];
      const delta = deltas[l + 1];
      const mask = masks && l > 0 ? masks[l - 1] : null;
      for (let j = 0; j < fanOut; j++) gradient[biases + j] += delta[j];
      for (let i = 0; i < fanIn; i++) {
        const kept = mask ? mask[i] : 1;
        const h = below[i] * kept;
        const row = weights + i * fanOut;
        let total = 0;
        for (let j = 0; j < fanOut; j++) {
          gradient[row + j] += h * delta[j];
          total += w[row + j] * delta[j];
        }
        if (l > 0) deltas[l][i] = total * kept * this.slope(below[i]);
      }
    }
  }

  /**
   * The first output at each of many inputs.
   * @param {ArrayLike<number>} w
   * @param {ArrayLike<number | ArrayLike<number>>} xs
   * @param {ArrayLike<number>[] | null} [masks] The same masks serve every input.
   * @returns {Float64Array}
   */
  predict(w, xs, masks = null) {
    const f = new Float64Array(xs.length);
    for (let n = 0; n < xs.length; n++) f[n] = this.forward(w, xs[n], masks)[0];
    return f;
  }
}
