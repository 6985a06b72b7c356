/** Elements and text. */

/**
 * Make an element and append it to a parent.
 * @param {HTMLElement} parent
 * @param {string} tag
 * @param {string} [className]
 * @param {Record<string, string | number>} [attributes]
 * @returns {HTMLElement}
 */
export function append(parent, tag, className = "", attributes = {}) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  parent.append(element);
  return element;
}

// One character counts as a script only if no letter follows, which leaves snake_case alone.
const SCRIPT = /([_^])(?:\{([^}]*)\}|([^\s{])(?![A-Za-z]))/;
const written = new WeakMap();

/**
 * Set an element's text, in which w_1, D_{test} and σ^2 become subscripts and superscripts.
 * @param {HTMLElement} element
 * @param {string} text
 * @returns {HTMLElement} The element.
 */
export function write(element, text) {
  if (written.get(element) === text) return element;
  written.set(element, text);
  const parts = String(text).split(SCRIPT);
  element.replaceChildren(parts[0]);
  for (let i = 1; i < parts.length; i += 4) {
    append(element, parts[i] === "_" ? "sub" : "sup").textContent = parts[i + 1] ?? parts[i + 2];
    element.append(parts[i + 3]);
  }
  return element;
}

/**
 * The same text without its markup, for a screen reader.
 * @param {string} text
 * @returns {string}
 */
export function spoken(text) {
  return text.replace(new RegExp(SCRIPT, "g"), (_, __, group, single) => ` ${group ?? single}`);
}

/**
 * A number as text, with a true minus sign. NaN is a dash.
 * @param {number} value
 * @param {number} [decimals] By default, as many as three significant figures need.
 * @returns {string}
 */
export function format(value, decimals) {
  if (Number.isNaN(value)) return "–";
  const size = Math.abs(value);
  let text;
  if (size === Infinity) text = "∞";
  else if (size >= 1e6 || (decimals === undefined && size > 0 && size < 1e-4)) {
    text = size.toExponential(1).replace(".0", "").replace("+", "").replace("-", "−");
  } else if (decimals !== undefined) text = size.toFixed(decimals);
  else text = String(size >= 100 ? Math.round(size) : Number(size.toPrecision(3)));
  return value < 0 && Number(text) !== 0 ? `−${text}` : text;
}

/**
 * Whether a value is a function of the figure's state or a constant, its value now.
 * @template T
 * @param {T | (() => T)} value
 * @returns {T}
 */
export function current(value) {
  return typeof value === "function" ? value() : value;
}
