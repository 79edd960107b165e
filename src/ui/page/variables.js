// Lists of variables, with the search and the switch for their values.

/** @import { Cause, Child, Origin, Variable } from "./types.js" */

import { h, icon } from "./dom.js";
import { badge, button, empty, placeText, withCode } from "./parts.js";
import { announce, on, short, state, withTilde } from "./state.js";

/** @returns {HTMLButtonElement} */
export function valuesButton() {
  const label = h("span");
  const element = button(
    "",
    () => {
      state.showsValues = !state.showsValues;
      announce("values");
    },
    { icon: "eye" },
  );
  /** @type {() => void} */
  const relabel = () => label.replaceChildren(state.showsValues ? "Hide values" : "Show values");
  on("values", relabel);
  relabel();
  element.append(label);
  return element;
}

export class Search {
  #input = h("input", { type: "search", placeholder: "Search", "aria-label": "Search", "aria-keyshortcuts": "/" });
  element = h("div", { class: "with-icon search" }, icon("search"), this.#input);

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#input.spellcheck = false;
    this.#input.oninput = onChange;
  }

  /** @returns {boolean} */
  get isActive() {
    return this.#input.value.trim() !== "";
  }

  /**
   * @param {(string | null | undefined)[]} texts
   * @returns {boolean}
   */
  finds(...texts) {
    const wanted = this.#input.value.trim().toLowerCase();
    return texts.some((text) => text?.toLowerCase().includes(wanted));
  }

  /**
   * By name, by file, and by value where that is shown.
   * @param {Variable[]} variables
   * @returns {Variable[]}
   */
  among(variables) {
    return variables.filter(({ name, value, causes }) => {
      const places = causes.map(({ origin }) => origin.location && placeText(origin.location));
      return this.finds(name, visible(name, value), ...places);
    });
  }

  /**
   * @param {string} otherwise What to say of a list that is empty without any search.
   * @returns {HTMLElement}
   */
  nothing(otherwise) {
    return empty(this.isActive ? "Nothing here matches the search." : otherwise);
  }
}

/**
 * A row that opens to show the whole value, and all that happened to it.
 * @param {Variable} variable
 * @param {{ value?: Child, source?: Child }} [cells]
 * @returns {HTMLElement}
 */
export function variableRow({ name, value, is_set, causes, unwatched_programs = [] }, cells = {}) {
  /** @type {(text: string | null) => HTMLElement} */
  const valueIn = (text) => (is_set ? valueText(name, text) : h("span", { class: "about" }, "not set"));
  const summary = h(
    "summary",
    {},
    icon("chevron"),
    h("span", { class: "name mono" }, name),
    h("span", { class: "value" }, cells.value ?? valueIn(isPath(name) && value ? withTilde(value) : value)),
    h("span", { class: "source" }, cells.source, unwatched_programs.length > 0 && unwatchedMark(unwatched_programs)),
  );
  const history = causes.toReversed().map((cause) => causeRow(name, cause));
  if (unwatched_programs.length > 0) history.unshift(unwatchedAdvice(unwatched_programs));
  const more =
    history.length > 0 ? h("ol", { class: "causes" }, history) : h("div", { class: "causes" }, valueIn(value));
  return h("details", { class: "variable", "data-key": `variable ${name}`, "data-name": name }, summary, more);
}

/**
 * @param {string[]} programs
 * @returns {HTMLElement}
 */
function unwatchedMark(programs) {
  return h("span", { class: "note unwatched" }, `may be out of date: from ${programs.map(short).join(", ")}`);
}

/**
 * @param {string[]} programs
 * @returns {HTMLElement}
 */
function unwatchedAdvice(programs) {
  const names = programs.map(short).join(", ");
  const advice = "Name those files in the setting `cache.watch`, or run `envrig reload` after a change.";
  return h("li", { class: "about" }, h("p", {}, `envrig cannot see what ${names} reads. `, withCode(advice)));
}

/**
 * @param {Origin} origin
 * @returns {Child}
 */
export function placeOf({ location, caller }) {
  const from = caller && h("span", { class: "about" }, " from ", h("span", { class: "mono" }, placeText(caller)));
  return location && h("span", { class: "place" }, h("span", { class: "mono" }, placeText(location)), from);
}

/** @returns {HTMLElement} */
export function onlyHere() {
  const mark = badge("this launch only");
  mark.title = "From the terminal that runs envrig ui. No start-up file sets it, so a new terminal may lack it.";
  return mark;
}

/**
 * @param {string} layer
 * @returns {HTMLElement}
 */
export function layerBadge(layer) {
  return badge(layer, layer);
}

/**
 * @param {string} name
 * @param {Cause} cause
 * @returns {HTMLElement}
 */
function causeRow(name, { origin, effect, value, reason, wins }) {
  const outcome = wins ? badge("wins", "good") : ["set", "unset"].includes(effect) && badge("overridden");
  const head = h("div", { class: "line" }, layerBadge(origin.layer), effect, placeOf(origin), outcome);
  const hasValue = effect === "set" && (value !== null || !isShown(name));
  return h("li", {}, head, hasValue && valueText(name, value), reason && h("p", { class: "about" }, withCode(reason)));
}

/**
 * @param {string} name
 * @returns {boolean}
 */
function isShown(name) {
  return state.showsValues || isPath(name);
}

/**
 * Only Windows ignores the letter case of a name.
 * @param {string} name
 * @returns {boolean}
 */
export function isPath(name) {
  return (state.about.separator === "\\" ? name.toUpperCase() : name) === "PATH";
}

/**
 * Hiding takes hold at once, before the answer without values has come.
 * @param {string} name
 * @param {string | null} value
 * @returns {string | null}
 */
function visible(name, value) {
  return isShown(name) ? value : null;
}

/**
 * @param {string} name
 * @param {string | null} value
 * @returns {HTMLElement}
 */
function valueText(name, value) {
  const text = visible(name, value);
  if (text === null) return h("span", { class: "masked", role: "img", "aria-label": "hidden" }, "••••••••");
  return text === "" ? h("span", { class: "about" }, "empty") : h("span", { class: "mono text" }, text);
}
