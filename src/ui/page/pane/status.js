// What a pane says below its terminal: that its layers load, and what is wrong.

/** @import { PaneReport } from "../types.js" */

import { fill, h } from "../dom.js";
import { iconButton, notice } from "../parts.js";

export class Status {
  element = h("div", { class: "status", role: "status" });
  /** @type {Set<string>} */
  #dismissed = new Set();
  #shown = "";

  /**
   * @param {PaneReport} report
   * @returns {void}
   */
  show(report) {
    const { loading, complaint, ended } = report;
    const problems = report.diagnostics.map((it) => {
      if (it.code === "layers-not-ready" && !loading) return { ...it, fix: "They are ready now: open a new pane." };
      if (it.code !== "project-blocked" && it.code !== "hooks-not-allowed") return it;
      return { ...it, fix: "Allow it in the Folder view, then open a new pane." };
    });
    if (complaint)
      problems.push({ code: "", message: `The identity was not changed: ${complaint}`, fix: null, failure: false });
    const open = ended ? [] : problems.filter(({ message }) => !this.#dismissed.has(message));
    const waits = loading && !ended;
    const shown = JSON.stringify([waits, open]);
    if (shown === this.#shown) return;
    this.#shown = shown;
    const notices = open.map((problem) => {
      const dismiss = iconButton("close", "Dismiss", () => {
        this.#dismissed.add(problem.message);
        this.show(report);
      });
      return notice(problem, dismiss);
    });
    const progress = waits && h("p", { class: "loading" }, "Loading. A command typed now runs without the project.");
    fill(this.element, progress, notices);
  }
}
