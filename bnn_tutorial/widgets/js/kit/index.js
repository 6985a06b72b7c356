/** All that a figure imports from the kit. */

export { format } from "./dom.js";
export { figure } from "./figure.js";
