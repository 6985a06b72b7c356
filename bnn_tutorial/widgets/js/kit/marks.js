/** What can be drawn on a panel. Positions are in the units of its axes; sizes are in pixels. */

import { extent } from "../maths/arrays.js";
import { contourSegments } from "../maths/contours.js";
import { channels } from "./theme.js";

/**
 * @typedef {object} Style
 * @property {string} [colour] A name from theme.js, or #rrggbb. By default, "text".
 * @property {number} [alpha]
 * @property {number} [width] Of a line.
 * @property {boolean | number[]} [dash]
 */

/** @typedef {ArrayLike<number>} Numbers */

// Far enough out to look like infinity, near enough for the rasteriser to stay quick and exact.
const FAR = 2e4;
/** The opacity of a heat map's greatest value, which leaves marks on top of it legible. */
export const HEAT = 0.8;

/**
 * The outline of each shape of point, added to the current path.
 * @type {Record<string, (c: CanvasRenderingContext2D, x: number, y: number, r: number) => void>}
 */
const SHAPES = {
  point: (c, x, y, r) => (c.moveTo(x + r, y), c.arc(x, y, r, 0, 2 * Math.PI)),
  ring: (c, x, y, r) => SHAPES.point(c, x, y, r),
  square: (c, x, y, r) => c.rect(x - 0.9 * r, y - 0.9 * r, 1.8 * r, 1.8 * r),
  cross: (c, x, y, r) => {
    for (const side of [-r, r]) (c.moveTo(x - r, y - side), c.lineTo(x + r, y + side));
  },
};

export class Marks {
  /**
   * @param {CanvasRenderingContext2D} context
   * @param {import("./axis.js").Axis} x
   * @param {import("./axis.js").Axis} y
   * @param {(colour: string) => string} colour Turns a name into #rrggbb.
   */
  constructor(context, x, y, colour) {
    Object.assign(this, { context, x, y, colour });
    this.cache = new WeakMap();
  }

  /**
   * Begin a path in a style. For a mark of your own, draw on the context that is returned.
   * @param {Style} style
   * @returns {CanvasRenderingContext2D}
   */
  pen({ colour = "text", alpha = 1, width = 2, dash = false }) {
    const c = this.context;
    c.strokeStyle = c.fillStyle = this.colour(colour);
    c.globalAlpha = alpha;
    c.lineWidth = width;
    c.lineJoin = "round";
    c.setLineDash(dash === true ? [5, 4] : dash || []);
    c.beginPath();
    return c;
  }

  /**
   * Add a polyline to the current path, broken wherever a value is NaN.
   * @param {Numbers} xs
   * @param {Numbers} ys
   */
  trace(xs, ys) {
    let joined = false;
    for (let i = 0; i < ys.length; i++) {
      const x = Math.max(-FAR, Math.min(FAR, this.x.toPixel(xs[i])));
      const y = Math.max(-FAR, Math.min(FAR, this.y.toPixel(ys[i])));
      const drawable = !Number.isNaN(x + y);
      if (drawable) this.context[joined ? "lineTo" : "moveTo"](x, y);
      joined = drawable;
    }
  }

  /**
   * @param {Numbers} xs
   * @param {Numbers} ys
   * @param {Style} [style]
   */
  line(xs, ys, style = {}) {
    this.pen(style);
    this.trace(xs, ys);
    this.context.stroke();
  }

  /**
   * A filled polygon.
   * @param {Numbers} xs
   * @param {Numbers} ys
   * @param {Style} [style]
   */
  polygon(xs, ys, style = {}) {
    this.pen({ alpha: 0.22, ...style });
    this.trace(xs, ys);
    this.context.fill();
  }

  /**
   * The area between two curves, either of which may be a constant.
   * @param {Numbers} xs
   * @param {Numbers | number} lower
   * @param {Numbers | number} upper
   * @param {Style} [style]
   */
  band(xs, lower, upper, style = {}) {
    const along = (ys) => Array.from(xs, (_, i) => (typeof ys === "number" ? ys : ys[i]));
    const back = Array.from(xs).reverse();
    this.polygon([...Array.from(xs), ...back], [...along(lower), ...along(upper).reverse()], style);
  }

  /**
   * A filled rectangle with two given corners: a bar, a box, a shaded stretch.
   * @param {number} x0
   * @param {number} y0
   * @param {number} x1
   * @param {number} y1
   * @param {Style} [style]
   */
  rectangle(x0, y0, x1, y1, style = {}) {
    this.polygon([x0, x1, x1, x0], [y0, y0, y1, y1], { alpha: 0.8, ...style });
  }

  /**
   * A thin line across the whole panel: vertical at `x`, or horizontal at `y`.
   * @param {{x?: number, y?: number} & Style} options
   */
  rule({ x, y, ...style }) {
    const [xs, ys] = x === undefined ? [this.x.domain, [y, y]] : [[x, x], this.y.domain];
    this.line(xs, ys, { colour: "muted", width: 1, ...style });
  }

  /**
   * @param {number} x0
   * @param {number} y0
   * @param {number} x1
   * @param {number} y1
   * @param {Style} [style]
   */
  arrow(x0, y0, x1, y1, style = {}) {
    this.line([x0, x1], [y0, y1], { width: 1.5, ...style });
    const [x, y] = [this.x.toPixel(x1), this.y.toPixel(y1)];
    const [dx, dy] = [x - this.x.toPixel(x0), y - this.y.toPixel(y0)];
    const [angle, head] = [Math.atan2(dy, dx), Math.min(8, Math.hypot(dx, dy))];
    const c = this.pen(style);
    c.moveTo(x, y);
    for (const a of [angle - 0.45, angle + 0.45]) c.lineTo(x - head * Math.cos(a), y - head * Math.sin(a));
    c.fill();
  }

  /**
   * @param {Numbers} xs
   * @param {Numbers} ys
   * @param {Style & {radius?: number | Numbers, shape?: "point" | "ring" | "square" | "cross"}} [style]
   */
  points(xs, ys, { radius = 3, shape = "point", ...style } = {}) {
    const c = this.pen({ width: 1.5, ...style });
    const paint = shape === "ring" || shape === "cross" ? "stroke" : "fill";
    // One path a point: a single path of many overlapping discs is far slower to fill.
    for (let i = 0; i < ys.length; i++) {
      c.beginPath();
      SHAPES[shape](c, this.x.toPixel(xs[i]), this.y.toPixel(ys[i]), radius[i] ?? radius);
      c[paint]();
    }
  }

  /**
   * A label, with a halo so that it reads over anything.
   * @param {number} x
   * @param {number} y
   * @param {string} text
   * @param {Style & {align?: CanvasTextAlign, dx?: number, dy?: number}} [style]
   */
  text(x, y, text, { align = "center", dx = 0, dy = 0, ...style } = {}) {
    const c = this.pen({ ...style, width: 3 });
    Object.assign(c, { textAlign: align, textBaseline: "middle", strokeStyle: this.colour("background") });
    c.strokeText(text, this.x.toPixel(x) + dx, this.y.toPixel(y) + dy);
    c.fillText(text, this.x.toPixel(x) + dx, this.y.toPixel(y) + dy);
  }

  /**
   * Shade a grid. One colour fades from nothing, at the low end of the range, to full strength.
   * Two colours run from the first, through nothing at the middle, to the second.
   * @param {import("../maths/arrays.js").Grid} grid
   * @param {{colour?: string | string[], range?: number[], alpha?: number}} [style]
   */
  heatmap(grid, { colour = "posterior", range = extent(grid.values), alpha = 1 } = {}) {
    const hues = [colour].flat().map((name) => channels(this.colour(name)));
    const { values, xs, ys } = grid;
    const picture = this.cached(grid, "heatmap", `${hues} ${range}`, () => {
      const image = new ImageData(xs.length, ys.length);
      for (let k = 0; k < values.length; k++) {
        const t = Math.max(0, Math.min(1, (values[k] - range[0]) / (range[1] - range[0])));
        image.data.set(hues[t < 0.5 ? 0 : hues.length - 1], 4 * k);
        image.data[4 * k + 3] = 255 * HEAT * (hues.length === 1 ? t : Math.abs(2 * t - 1));
      }
      const canvas = new OffscreenCanvas(xs.length, ys.length);
      canvas.getContext("2d").putImageData(image, 0, 0);
      return canvas;
    });
    // Map the centre of each of the picture's pixels to its lattice point.
    const c = this.pen({ alpha });
    const [left, bottom] = [this.x.toPixel(xs[0]), this.y.toPixel(ys[0])];
    c.save();
    c.transform(this.x.toPixel(xs[1]) - left, 0, 0, this.y.toPixel(ys[1]) - bottom, left, bottom);
    c.drawImage(picture, -0.5, -0.5);
    c.restore();
  }

  /**
   * @param {import("../maths/arrays.js").Grid} grid
   * @param {number[]} levels
   * @param {Style} [style]
   */
  contours(grid, levels, style = {}) {
    const c = this.pen({ width: 1, alpha: 0.6, ...style });
    const s = this.cached(grid, `contours ${style.colour} ${style.width}`, `${levels}`, () =>
      Array.from(levels).flatMap((level) => contourSegments(grid, level)),
    );
    for (let k = 0; k < s.length; k += 4) {
      c.moveTo(this.x.toPixel(s[k]), this.y.toPixel(s[k + 1]));
      c.lineTo(this.x.toPixel(s[k + 2]), this.y.toPixel(s[k + 3]));
    }
    c.stroke();
  }

  /**
   * Work that is done once for each grid object: a changed grid must be a new object.
   * @param {object} grid
   * @param {string} slot
   * @param {string} key Everything else that the work depends on.
   * @param {() => unknown} make
   * @returns {unknown}
   */
  cached(grid, slot, key, make) {
    if (!this.cache.has(grid)) this.cache.set(grid, {});
    const slots = this.cache.get(grid);
    if (slots[slot]?.key !== key) slots[slot] = { key, value: make() };
    return slots[slot].value;
  }
}
