/** Seeded random numbers, so that a figure looks the same on every visit. */

/**
 * @typedef {object} Random
 * @property {() => number} uniform A draw from the open interval (0, 1).
 * @property {() => number} normal A draw from N(0, 1).
 * @property {(count: number) => Float64Array} normals Independent draws from N(0, 1).
 * @property {(count: number) => number} integer One of 0, ..., count - 1.
 * @property {(count: number) => number[]} permutation 0, ..., count - 1 in a random order.
 */

/**
 * A stream of random numbers, from Doty-Humphrey's "small fast counting" generator.
 * @param {number} seed An integer.
 * @returns {Random}
 */
export function random(seed) {
  const s = Int32Array.of(0x9e3779b9, 0x243f6a88, 0x6a09e667, seed);

  const uniform = () => {
    const t = (s[0] + s[1] + s[3]++) | 0;
    s[0] = s[1] ^ (s[1] >>> 9);
    s[1] = s[2] + (s[2] << 3);
    s[2] = ((s[2] << 21) | (s[2] >>> 11)) + t;
    return ((t >>> 0) + 0.5) / 2 ** 32;
  };
  // Neighbouring seeds give similar first outputs.
  for (let i = 0; i < 16; i++) uniform();

  // The Box-Muller transform makes two independent draws at a time.
  let spare = NaN;
  const normal = () => {
    if (!Number.isNaN(spare)) {
      const value = spare;
      spare = NaN;
      return value;
    }
    const radius = Math.sqrt(-2 * Math.log(uniform()));
    const angle = 2 * Math.PI * uniform();
    spare = radius * Math.sin(angle);
    return radius * Math.cos(angle);
  };

  const normals = (count) => new Float64Array(count).map(normal);
  const integer = (count) => Math.floor(uniform() * count);
  const permutation = (count) => {
    const order = Array.from({ length: count }, (_, i) => i);
    for (let i = count - 1; i > 0; i--) {
      const j = integer(i + 1);
      [order[i], order[j]] = [order[j], order[i]];
    }
    return order;
  };
  return { uniform, normal, normals, integer, permutation };
}
