// A project's files: their text, and the decision whether they load.

/** @import { Child, FolderReport, ProjectFile, Review } from "../types.js" */

import { h, icon } from "../dom.js";
import { badge, button, card, empty, messageOf, notice, toast } from "../parts.js";
import { ask, Refusal } from "../server.js";
import { announce, chooseFolder, on, short, state } from "../state.js";
import { layerBadge } from "../variables.js";

/** @type {Record<string, { label: string, kind: string }>} */
const TRUST = {
  allowed: { label: "allowed", kind: "good" },
  blocked: { label: "not allowed yet", kind: "warning" },
  denied: { label: "denied", kind: "failure" },
  refused: { label: "another user's", kind: "failure" },
  "not-installed": { label: "tool not installed", kind: "warning" },
  disabled: { label: "disabled", kind: "plain" },
  "not-exported": { label: "not exported", kind: "plain" },
  tracked: { label: "tracked by git", kind: "warning" },
};

/**
 * @param {string} trust
 * @param {FolderReport} report
 * @returns {{ label: string, kind: string }}
 */
export function trustOf(trust, report) {
  if (trust === "not-installed" && !report.shell_enabled) return { label: "tool not on PATH", kind: "warning" };
  return TRUST[trust] ?? { label: trust, kind: "plain" };
}

/**
 * Whether Allow and Deny decide on a file. One in a folder that many projects share is decided on there.
 * @param {ProjectFile} file
 * @param {FolderReport} report
 * @returns {boolean}
 */
export function isCovered({ path }, { project }) {
  const { separator } = state.about;
  const inside = path + separator;
  return project.folders.some((folder) => inside.startsWith(folder.endsWith(separator) ? folder : folder + separator));
}

/**
 * @param {FolderReport} report
 * @returns {boolean} Whether Allow would change anything.
 */
function awaitsDecision(report) {
  return report.project.files.some((file) => waits(file, report));
}

/**
 * @param {ProjectFile} file
 * @param {FolderReport} report
 * @returns {boolean}
 */
function waits(file, report) {
  return isCovered(file, report) && !["allowed", "not-exported", "tracked"].includes(file.trust);
}

export class ProjectCard {
  /** @type {Review | undefined} The text on the page, which is what Allow approves. It holds no values. */
  #review;
  /** @type {Review | undefined} The same revision with its values, while those are shown. */
  #withValues;
  /** Whether that text waits for a decision. It is then never replaced unasked. */
  #isHeld = false;
  #wasRefused = false;
  /** Whether the user has opened a file that needs no decision. */
  #wantsText = false;
  /** Counts how often the text was dropped. An answer that was on its way by then may be old. */
  #turn = 0;
  #refresh;

  /** @param {() => Promise<void>} refresh */
  constructor(refresh) {
    this.#refresh = refresh;
    on("folder", () => {
      this.#dropText();
      this.#wasRefused = this.#wantsText = false;
    });
  }

  /**
   * Gets the text that goes with a report.
   * @param {FolderReport} report
   * @returns {Promise<object>} What the card depends on beside the report.
   */
  async load(report) {
    const [turn, awaits] = [this.#turn, awaitsDecision(report)];
    if (!state.showsValues) this.#withValues = undefined;
    if (!this.#isOutdated(report)) {
      /** @type {(values: boolean) => Promise<Review>} */
      const read = (values) => ask("folder/files", { folder: report.folder, values });
      const kinds = state.showsValues ? [false, true] : [false];
      const reviews = await Promise.all(awaits || this.#wantsText ? kinds.map(read) : []);
      if (turn === this.#turn && reviews.every(({ revision }) => revision === report.revision)) {
        [this.#review, this.#withValues] = reviews;
        this.#isHeld = awaits;
        this.#wasRefused &&= awaits;
      } else {
        // The files were saved after the report was made, so the two do not belong together.
        this.#refresh();
      }
    }
    return { review: this.#review, withValues: this.#withValues, wasRefused: this.#wasRefused };
  }

  /**
   * @param {FolderReport} report
   * @returns {boolean} Whether the files have changed under text that waits for a decision.
   */
  #isOutdated(report) {
    return this.#isHeld && awaitsDecision(report) && this.#review?.revision !== report.revision;
  }

  /**
   * @param {FolderReport} report
   * @returns {HTMLElement}
   */
  draw(report) {
    const [title, { files }] = ["Project files", report.project];
    if (files.length === 0) return card({ title }, empty("No project file applies in this folder."));
    // Taken now: by the click, a newer text may be known and not yet drawn.
    const revision = this.#review?.revision;
    const deny = button("Deny", () => this.#decide("folder/deny", "Denied", report));
    const allow = button("Allow", () => this.#decide("folder/allow", "Allowed", report, { revision }), {
      primary: true,
    });
    deny.ariaDisabled = String(files.every((file) => !isCovered(file, report) || file.trust === "denied"));
    allow.ariaDisabled = String(!awaitsDecision(report) || revision === undefined);
    const about = state.about.has_project ? "They run code, so read them first." : "Left out by --no-project.";
    const rows = files.map((file) => h("li", {}, this.#file(file, report)));
    const notes = report.project.notes.filter(({ code }) => code !== "venv-not-allowed").map((note) => notice(note));
    const actions = [...this.#dotenvButton(report), deny, allow];
    return card({ title, about, actions }, this.#warning(report), notes, h("ul", {}, rows));
  }

  /**
   * The choice is a part of an `allow`, so it is offered only when no other file waits for one.
   * @param {FolderReport} report
   * @returns {HTMLElement[]}
   */
  #dotenvButton(report) {
    const file = report.project.files.find((it) => it.layer === "dotenv" && isCovered(it, report));
    if (!file || !["allowed", "not-exported"].includes(file.trust)) return [];
    const dotenv = file.trust === "not-exported";
    const [label, done] = dotenv
      ? ["Export .env", "Exporting .env in"]
      : ["Stop exporting .env", "Not exporting .env in"];
    const choice = button(label, () => this.#decide("folder/allow", done, report, { dotenv }));
    choice.ariaDisabled = String(awaitsDecision(report));
    return [choice];
  }

  /**
   * @param {FolderReport} report
   * @returns {Child}
   */
  #warning(report) {
    if (this.#isOutdated(report)) {
      const message = "The files have changed since they were shown.";
      const update = button("Show the new text", () => this.#showNewText());
      const fix = state.showsValues && !this.#withValues ? "Their values show only with the new text." : null;
      return notice({ message, fix, failure: false }, update);
    }
    const message = "Not allowed: the files had changed since they were shown.";
    return this.#wasRefused && notice({ message, fix: "This is their new text. Read it again.", failure: true });
  }

  /**
   * @param {ProjectFile} file
   * @param {FolderReport} report
   * @returns {HTMLElement}
   */
  #file(file, report) {
    const { path, layer, trust } = file;
    const { label, kind } = trustOf(trust, report);
    const name = h("span", { class: "mono grow" }, short(path));
    const summary = h("summary", { class: "row" }, icon("chevron"), name, layerBadge(layer), badge(label, kind));
    summary.onclick = () => {
      if (this.#review) return;
      this.#wantsText = true;
      this.#refresh();
    };
    const review = (state.showsValues && this.#withValues) || this.#review;
    const shown = review?.files.find((it) => it.path === path);
    const text = shown?.text ? h("pre", { class: "mono", tabindex: "0" }, shown.text) : null;
    const missing = review ? "This file is new." : "Reading…";
    const note = shown ? (shown.note ?? (text ? null : "The file is empty.")) : missing;
    const open = waits(file, report);
    const body = h("div", { class: "content" }, text, note && h("p", { class: "about note" }, note));
    return h("details", { class: "file", open, "data-key": `file ${path} ${open}` }, summary, body);
  }

  /** @returns {void} */
  #dropText() {
    this.#turn += 1;
    this.#review = this.#withValues = undefined;
    this.#isHeld = false;
  }

  /** @returns {Promise<void>} */
  #showNewText() {
    this.#dropText();
    return this.#refresh();
  }

  /**
   * @param {"folder/allow" | "folder/deny"} route
   * @param {string} done
   * @param {FolderReport} report
   * @param {{ dotenv?: boolean, revision?: string | undefined }} choices
   * @returns {Promise<void>}
   */
  async #decide(route, done, report, choices = {}) {
    try {
      const { diagnostics } = await ask(route, { folder: report.folder, revision: report.revision, ...choices });
      this.#wasRefused = false;
      announce("environment");
      const others = report.project.files.filter((file) => !isCovered(file, report) && file.trust === "blocked");
      const text = `${done} ${report.project.folders.map(short).join(", ")}`;
      if (diagnostics[0]) toast(`${text}, but ${diagnostics[0].message}`, "warning");
      else if (route === "folder/allow" && others[0]) toast(`${text}, but not ${short(others[0].path)}`, "warning");
      else toast(text);
    } catch (error) {
      if (!(error instanceof Refusal && messageOf(error).startsWith("the files have changed"))) throw error;
      this.#wasRefused = true;
      await this.#showNewText();
    }
  }
}

/**
 * A button that goes to the folder where a file is decided on.
 * @param {ProjectFile} file
 * @returns {HTMLElement}
 */
export function reviewButton({ path }) {
  const folder = path.slice(0, path.lastIndexOf(state.about.separator)) || state.about.separator;
  return button(`Review ${short(path)}`, () => chooseFolder(short(folder)));
}
