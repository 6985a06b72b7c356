/** A figure's traits, kept in step with the widget's model. */

/**
 * A deeply frozen copy of a value, with typed arrays made plain so that it can be sent to Python.
 * Freezing turns a change in place, which nobody would hear of, into an error.
 * @param {unknown} value
 * @returns {unknown}
 */
function frozen(value) {
  if (value === null || typeof value !== "object" || Object.isFrozen(value)) return value;
  if (Array.isArray(value) || ArrayBuffer.isView(value)) {
    return Object.freeze(Array.from(value, frozen));
  }
  return Object.freeze(Object.fromEntries(Object.entries(value).map(([k, v]) => [k, frozen(v)])));
}

export class Store {
  /**
   * @param {object} model An anywidget model, or the stand-in of a published page.
   * @param {() => void} changed Called after any trait changes, from either side.
   */
  constructor(model, changed) {
    this.model = model;
    /** Each trait's limits or options, as declared in Python. */
    this.limits = model.get("_limits");
    /** The traits as properties. Assigning to one tells Python and redraws. */
    this.state = {};
    this.values = {};
    this.versions = {};
    this.listeners = [];
    this.resets = 0;
    this.unsaved = false;
    this.writing = false;

    for (const name of Object.keys(this.limits)) {
      this.values[name] = frozen(model.get(name));
      this.versions[name] = 0;
      const adopt = (value) => {
        if (value === this.values[name]) return;
        this.values[name] = frozen(value);
        this.versions[name] += 1;
        changed();
      };
      const set = (value) => {
        adopt(value);
        this.writing = this.unsaved = true;
        model.set(name, this.values[name]);
        this.writing = false;
      };
      Object.defineProperty(this.state, name, { enumerable: true, get: () => this.values[name], set });
      const listener = () => this.writing || adopt(model.get(name));
      model.on(`change:${name}`, listener);
      this.listeners.push([`change:${name}`, listener]);
    }
    Object.seal(this.state);
    this.initial = { ...this.values };
  }

  /**
   * A number that grows whenever one of some traits changes.
   * @param {string[]} names
   * @returns {number}
   */
  version(names) {
    return names.reduce((total, name) => total + this.versions[this.known(name)], 0);
  }

  /**
   * @param {string} name
   * @returns {string} The name, if there is such a trait.
   */
  known(name) {
    if (name in this.limits) return name;
    throw new Error(`The figure's Python class has no trait "${name}".`);
  }

  /** Restore the first values. */
  reset() {
    Object.assign(this.state, this.initial);
    this.resets += 1;
  }

  /** Send Python all that has changed, as one message. */
  save() {
    if (this.unsaved) this.model.save_changes();
    this.unsaved = false;
  }

  /** Stop listening to the model. */
  close() {
    for (const [event, listener] of this.listeners) this.model.off(event, listener);
  }
}
