// Pieces that several views use.

/** @import { Child, Diagnostic, Place } from "./types.js" */

import { clickEnded, fill, h, icon } from "./dom.js";
import { ask } from "./server.js";
import { short, withTilde } from "./state.js";

const TOAST_MILLISECONDS = { good: 3000, warning: 8000 };

export const toasts = h("div", { class: "toasts", role: "status" });

/**
 * Says how an action went. A failure stays until it is dismissed, or may be mended.
 * @param {string} message
 * @param {"good" | "warning" | "failure"} [kind]
 * @returns {void}
 */
export function toast(message, kind = "good") {
  const element = h("div", { class: `toast ${kind}` }, icon(kind), h("span", {}, withCode(message)));
  if (kind === "failure") element.append(iconButton("close", "Dismiss", () => element.remove()));
  else setTimeout(() => element.remove(), TOAST_MILLISECONDS[kind]);
  toasts.replaceChildren(element);
}

/** @returns {void} */
export function forgetFailure() {
  toasts.querySelector(".failure")?.remove();
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Does what a control stands for, once at a time. The control is never disabled, which would lose the focus.
 * @param {Element} control
 * @param {() => unknown} action
 * @returns {Promise<void>}
 */
export async function perform(control, action) {
  if (control.ariaBusy === "true" || control.ariaDisabled === "true") return;
  control.ariaBusy = "true";
  forgetFailure();
  try {
    await action();
  } catch (error) {
    toast(messageOf(error), "failure");
  } finally {
    control.ariaBusy = null;
  }
}

/**
 * @param {string} label
 * @param {() => unknown} action
 * @param {{ icon?: string, primary?: boolean }} [looks]
 * @returns {HTMLButtonElement}
 */
export function button(label, action, looks = {}) {
  const attributes = { type: "button", class: looks.primary ? "button primary" : "button", "data-key": label };
  const element = h("button", attributes, looks.icon && icon(looks.icon), label);
  element.onclick = () => perform(element, action);
  return element;
}

/**
 * @param {string} name
 * @param {string} label
 * @param {() => unknown} action
 * @returns {HTMLButtonElement}
 */
export function iconButton(name, label, action) {
  const element = h("button", { type: "button", class: "icon-button", "aria-label": label, title: label }, icon(name));
  element.onclick = () => perform(element, action);
  return element;
}

/**
 * @param {string} title
 * @param {Child} about
 * @param {Child[]} actions
 * @returns {HTMLElement}
 */
export function heading(title, about, ...actions) {
  const text = h("div", {}, h("h1", {}, title), h("p", { class: "about" }, about));
  return h("header", { class: "heading" }, text, actions.length > 0 && h("div", { class: "actions" }, actions));
}

/**
 * @param {{ title: string, count?: number, about?: Child, actions?: Child }} head
 * @param {Child[]} body
 * @returns {HTMLElement}
 */
export function card(head, ...body) {
  const actions = head.actions && h("div", { class: "actions" }, head.actions);
  return h("section", { class: "card", "aria-label": head.title }, h("header", {}, titleOf(head), actions), body);
}

/**
 * A card that starts closed, unless `open`.
 * @param {{ title: string, count?: number, about?: Child, open: boolean }} head
 * @param {Child[]} body
 * @returns {HTMLElement}
 */
export function foldedCard(head, ...body) {
  const attributes = { class: "card", "aria-label": head.title, "data-key": `${head.title} ${head.open}` };
  return h("details", { ...attributes, open: head.open }, h("summary", {}, titleOf(head), icon("chevron")), body);
}

/**
 * @param {{ title: string, count?: number, about?: Child }} head
 * @returns {HTMLElement}
 */
function titleOf({ title, count, about }) {
  const number = count !== undefined && h("span", { class: "count" }, String(count));
  return h("div", {}, h("h2", {}, title, number), about && h("p", { class: "about" }, about));
}

/**
 * @param {string} text
 * @param {string} [kind]
 * @returns {HTMLElement}
 */
export function badge(text, kind = "plain") {
  return h("span", { class: "badge", "data-kind": kind }, text);
}

/**
 * @param {Child[]} text
 * @returns {HTMLElement}
 */
export function empty(...text) {
  return h("p", { class: "empty" }, text);
}

/**
 * @param {Pick<Diagnostic, "message" | "fix" | "failure">} diagnostic
 * @param {Child[]} more
 * @returns {HTMLElement}
 */
export function notice({ message, fix, failure }, ...more) {
  const kind = failure ? "failure" : "warning";
  const text = h("div", {}, h("p", {}, withCode(message)), fix && h("p", { class: "about" }, withCode(fix)));
  return h("div", { class: `notice ${kind}`, role: failure && "alert" }, icon(kind), text, more);
}

/**
 * @param {string} message
 * @returns {string}
 */
function sentence(message) {
  // A message may start with a name or a path, whose letter case counts.
  const startsWithWord = /^(the|a|an|no|not|this|that|cannot|bad|only) /.test(message);
  return withTilde(startsWithWord ? message.charAt(0).toUpperCase() + message.slice(1) : message);
}

/**
 * The library's messages put commands between backticks.
 * @param {string} message
 * @returns {Child}
 */
export function withCode(message) {
  return sentence(message)
    .split(/`([^`]+)`/)
    .map((piece, index) => (index % 2 ? h("code", {}, piece) : piece));
}

/**
 * @param {Place} place
 * @returns {string}
 */
export function placeText({ file, line }) {
  return line === null ? short(file) : `${short(file)}:${line}`;
}

/**
 * @param {number} number
 * @param {string} noun
 * @returns {string}
 */
export function counted(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * A field for a folder, which offers the folders that start as typed.
 * @param {string} id
 * @returns {{ input: HTMLInputElement, element: HTMLElement }}
 */
export function folderField(id) {
  const offers = h("datalist", { id });
  const input = h("input", { class: "mono", list: id, "aria-label": "Folder", autocomplete: "off", required: true });
  input.spellcheck = false;
  input.oninput = async () => {
    const typed = input.value;
    const { folders } = await ask("folder/complete", { folder: typed.trimStart() }).catch(() => ({ folders: [] }));
    if (typed === input.value) offers.replaceChildren(...folders.map((value) => h("option", { value })));
  };
  return { input, element: h("div", { class: "with-icon" }, icon("folder"), input, offers) };
}

/**
 * A part of the page that shows one answer of the server: while it loads, when it has come, or why it has not.
 * @template Answer
 */
export class Loader {
  element = h("div", { class: "stack" });
  /** @type {Answer | undefined} */
  answer;
  hasError = false;
  #shown = "";
  #generation = 0;
  /** @type {Promise<void> | undefined} */
  #running;
  /** @type {Promise<void> | undefined} */
  #queued;
  #waiting;
  #load;
  #draw;

  /**
   * @param {string} waiting What to say until the first answer.
   * @param {() => Promise<Answer>} load
   * @param {(answer: Answer) => Child} draw
   */
  constructor(waiting, load, draw) {
    this.#waiting = waiting;
    this.#load = load;
    this.#draw = draw;
    this.reset();
  }

  /**
   * Forgets the answer, and any that is on its way.
   * @returns {void}
   */
  reset() {
    this.#generation += 1;
    this.#running = this.#queued = undefined;
    this.answer = undefined;
    this.#shown = "";
    fill(this.element, h("p", { class: "loading", role: "status" }, this.#waiting));
  }

  /**
   * Asks again. A burst of calls makes one more request after the one on its way, and no queue of them.
   * @returns {Promise<void>}
   */
  refresh() {
    const generation = this.#generation;
    if (this.#running) {
      this.#queued ??= this.#running.then(() => {
        if (generation !== this.#generation) return;
        this.#queued = undefined;
        return this.refresh();
      });
      return this.#queued;
    }
    this.#running = this.#ask().finally(() => {
      if (generation === this.#generation) this.#running = undefined;
    });
    return this.#running;
  }

  /**
   * The old answer stays until the new one has come, and is left alone if they are the same.
   * @returns {Promise<void>}
   */
  async #ask() {
    const generation = this.#generation;
    const outcome = await this.#load().then(
      (answer) => ({ answer, error: "" }),
      (error) => ({ answer: undefined, error: messageOf(error) }),
    );
    await clickEnded();
    const shown = JSON.stringify(outcome);
    if (generation !== this.#generation || shown === this.#shown) return;
    this.#shown = shown;
    this.answer = outcome.answer;
    this.hasError = outcome.answer === undefined;
    if (outcome.answer !== undefined) return this.redraw();
    const retry = button("Try again", () => this.refresh());
    fill(this.element, notice({ message: outcome.error, fix: null, failure: true }, retry));
  }

  /** @returns {void} */
  redraw() {
    if (this.answer !== undefined) fill(this.element, this.#draw(this.answer));
  }
}
