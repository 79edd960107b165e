// The user's deny patterns, one on each line, with what each matches.

/** @import { EnvironmentReport, PatternPreview } from "../types.js" */

import { fill, h, icon } from "../dom.js";
import { button, card, messageOf, notice, toast, withCode } from "../parts.js";
import { ask, Refusal } from "../server.js";
import { state } from "../state.js";

const NAMES_SHOWN = 12;

export class DenyEditor {
  #text = h("textarea", {
    class: "mono",
    wrap: "off",
    placeholder: "AWS_*\n*_TOKEN",
    "aria-label": "Deny patterns, one on each line",
    "aria-describedby": "deny-results",
    "data-key": "deny patterns",
  });
  #results = h("ul", { id: "deny-results", class: "results", "aria-live": "polite" });
  #elsewhere = h("p", { class: "about chips" });
  #question = h("div", {});
  #save = button("Save", () => this.#store(false), { primary: true });
  #revert = button("Revert", () => this.#startFrom(this.#inFile));
  /** @type {string[]} */
  #inFile = [];
  /** @type {string[]} What the file held when the user began to type. */
  #before = [];
  #hasFault = false;
  #asksAboutPath = false;
  #onSaved;

  element = card(
    {
      title: "Deny patterns",
      about: "Globs, one on each line. A name that matches is removed, whichever layer or launch set it.",
      actions: [this.#revert, this.#save],
    },
    this.#question,
    h("div", { class: "deny padded" }, this.#text, h("div", {}, this.#results, this.#elsewhere)),
  );

  /** @param {() => Promise<void>} onSaved */
  constructor(onSaved) {
    this.#onSaved = onSaved;
    this.#text.spellcheck = false;
    this.#text.oninput = () => {
      this.#offerMerge();
      this.preview();
    };
    this.#text.onkeydown = (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.#save.click();
    };
  }

  /**
   * Takes the file's patterns, unless the user is in the middle of changing them.
   * @param {EnvironmentReport} report
   * @returns {void}
   */
  follow({ deny, deny_elsewhere }) {
    this.#inFile = deny;
    if (same(this.#patterns(), deny) || same(this.#before, deny)) this.#before = deny;
    else if (same(this.#patterns(), this.#before)) this.#startFrom(deny);
    if (this.#isInConflict() || !this.#asksAboutPath) this.#offerMerge();
    this.#updateButtons();
    const others = deny_elsewhere.map((pattern) => h("code", {}, pattern));
    fill(this.#elsewhere, others.length > 0 && ["The launch's own settings file also denies", others]);
  }

  /** @returns {Promise<void>} */
  async preview() {
    const patterns = this.#patterns();
    this.#text.rows = Math.max(4, this.#text.value.split("\n").length + 1);
    this.#updateButtons();
    const previews = await ask("settings/deny/preview", { patterns, folder: state.folder }).then(
      (answer) => answer.patterns,
      (error) => patterns.map(() => ({ matches: [], removes_path: false, error: messageOf(error) })),
    );
    if (!same(patterns, this.#patterns())) return;
    this.#hasFault = previews.some(({ error }) => error !== null);
    this.#text.ariaInvalid = String(this.#hasFault);
    this.#updateButtons();
    const hint = h("li", { class: "about" }, "No patterns yet. The names that each one matches appear here.");
    fill(this.#results, patterns.length > 0 ? previews.map((it, at) => result(patterns[at] ?? "", it)) : hint);
  }

  /** @returns {string[]} */
  #patterns() {
    return [...new Set(this.#text.value.split("\n").map((line) => line.trim()))].filter((line) => line !== "");
  }

  /**
   * @param {string[]} patterns
   * @returns {void}
   */
  #startFrom(patterns) {
    this.#before = patterns;
    this.#setDraft(patterns);
  }

  /**
   * @param {string[]} patterns
   * @returns {void}
   */
  #setDraft(patterns) {
    this.#text.value = [...new Set(patterns)].join("\n");
    this.#offerMerge();
    this.preview();
  }

  /** @returns {boolean} */
  #isInConflict() {
    return !same(this.#before, this.#inFile);
  }

  /**
   * Asks what to do if the file has changed under a draft, and else takes any question away.
   * @returns {void}
   */
  #offerMerge() {
    this.#asksAboutPath = false;
    if (!this.#isInConflict()) {
      fill(this.#question);
      return;
    }
    const added = this.#inFile.filter((pattern) => !this.#before.includes(pattern));
    const removed = this.#before.filter((pattern) => !this.#inFile.includes(pattern));
    /** @type {(label: string, draft: () => string[]) => HTMLElement} */
    const choice = (label, draft) =>
      button(label, () => {
        this.#before = this.#inFile;
        this.#setDraft(draft());
        this.#text.focus();
      });
    const merge = choice("Merge", () => [...this.#patterns().filter((it) => !removed.includes(it)), ...added]);
    const changes = [...added.map((it) => `added \`${it}\``), ...removed.map((it) => `removed \`${it}\``)];
    const message = `The file has changed since you began: ${changes.join(", ") || "another order"}.`;
    const actions = h(
      "span",
      { class: "actions" },
      merge,
      choice("Keep my draft", () => this.#patterns()),
    );
    fill(this.#question, notice({ message, fix: null, failure: false }, actions));
  }

  /**
   * @param {boolean} mayRemovePath
   * @returns {Promise<void>}
   */
  async #store(mayRemovePath) {
    const patterns = this.#patterns();
    const added = patterns.filter((pattern) => !this.#inFile.includes(pattern));
    const previews = (await ask("settings/deny/preview", { patterns: added })).patterns;
    const risky = added.find((_, at) => previews[at]?.removes_path);
    if (risky !== undefined && !mayRemovePath) {
      const message = `\`${risky}\` removes PATH, so programs will no longer find other programs.`;
      const anyway = button("Save anyway", () => this.#store(true));
      this.#asksAboutPath = true;
      fill(this.#question, notice({ message, fix: "Nothing is saved yet.", failure: false }, anyway));
      return;
    }
    try {
      await ask("settings/deny", { patterns, before: this.#before });
    } catch (error) {
      if (error instanceof Refusal && error.status === 409) await this.#onSaved();
      if (this.#isInConflict()) return;
      throw error;
    }
    this.#before = this.#inFile = patterns;
    this.#offerMerge();
    await this.#onSaved();
    toast("Deny patterns saved");
  }

  /** @returns {void} */
  #updateButtons() {
    const isSaved = same(this.#patterns(), this.#inFile);
    this.#save.ariaDisabled = String(isSaved || this.#hasFault || this.#isInConflict());
    this.#revert.ariaDisabled = String(isSaved);
  }
}

/**
 * @param {string} pattern
 * @param {PatternPreview} preview
 * @returns {HTMLElement}
 */
function result(pattern, { matches, removes_path, error }) {
  const label = h("span", { class: "mono" }, pattern);
  if (error !== null) {
    const why = withCode(error.replace(/^bad pattern ".*?": /, ""));
    return h("li", { class: "bad" }, label, h("span", { class: "why" }, icon("failure"), h("span", {}, why)));
  }
  if (removes_path) {
    const why = `removes PATH${matches.length > 1 ? ` and ${matches.length - 1} more` : ""}`;
    return h("li", { class: "risky" }, label, h("span", { class: "why" }, icon("warning"), h("span", {}, why)));
  }
  const names = matches.slice(0, NAMES_SHOWN).map((name) => h("code", {}, name));
  const rest = matches.length > NAMES_SHOWN && `and ${matches.length - NAMES_SHOWN} more`;
  return h(
    "li",
    {},
    label,
    h("span", { class: "chips about" }, names.length > 0 ? [names, rest] : "matches nothing now"),
  );
}

/**
 * A repeated pattern makes no difference.
 * @param {string[]} one
 * @param {string[]} other
 * @returns {boolean}
 */
function same(one, other) {
  return [...new Set(one)].join("\n") === [...new Set(other)].join("\n");
}
