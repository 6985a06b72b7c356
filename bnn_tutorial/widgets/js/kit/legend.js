/** Keys to the marks and to the shading. */

import { append, format, write } from "./dom.js";
import { HEAT } from "./marks.js";
import { css } from "./theme.js";

/**
 * @typedef {object} LegendEntry
 * @property {string} label
 * @property {string | string[]} [colour] Two colours only for a colour bar.
 * @property {"line" | "dash" | "band" | "point" | "ring" | "square" | "cross" | "bar"} [mark]
 * @property {(number | string)[]} [range] The text at the two ends of a colour bar.
 */

/**
 * Fill an element with a legend, unless it already shows this one.
 * @param {HTMLElement} element
 * @param {LegendEntry[]} entries
 */
export function fillLegend(element, entries) {
  const key = JSON.stringify(entries);
  if (element.shown === key) return;
  element.shown = key;
  element.replaceChildren();
  for (const { label, colour = "text", mark = "line", range } of entries) {
    const item = append(element, "span", "bnn-entry");
    const text = (value) => write(append(item, "span"), typeof value === "number" ? format(value) : value);
    const swatch = () => append(item, "span", "bnn-swatch", { "data-mark": mark });
    if (mark === "bar") {
      const hues = [colour].flat().map(css);
      const stops = hues.length === 1 ? ["transparent", hues[0]] : [hues[0], "transparent", hues[1]];
      text(label);
      text(range[0]);
      Object.assign(swatch().style, { background: `linear-gradient(90deg, ${stops})`, opacity: HEAT });
      text(range[1]);
    } else {
      swatch().style.color = css(colour);
      text(label);
    }
  }
}
