/** Adam (Kingma and Ba, 2015), with the defaults of `torch.optim.Adam`. */

const FIRST_DECAY = 0.9;
const SECOND_DECAY = 0.999;
const EPSILON = 1e-8;

/**
 * A new optimiser. Calling it moves the parameters, in place, one step *down* the gradient.
 * @param {number} size The number of parameters.
 * @returns {(parameters: Float64Array, gradient: ArrayLike<number>, rate: number) => void}
 */
export function adam(size) {
  const first = new Float64Array(size);
  const second = new Float64Array(size);
  let steps = 0;
  return (parameters, gradient, rate) => {
    steps += 1;
    const stride = rate / (1 - FIRST_DECAY ** steps);
    const correction = 1 / (1 - SECOND_DECAY ** steps);
    for (let i = 0; i < size; i++) {
      first[i] += (1 - FIRST_DECAY) * (gradient[i] - first[i]);
      second[i] += (1 - SECOND_DECAY) * (gradient[i] * gradient[i] - second[i]);
      parameters[i] -= (stride * first[i]) / (Math.sqrt(second[i] * correction) + EPSILON);
    }
  };
}
