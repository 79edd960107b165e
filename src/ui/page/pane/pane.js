// One pane: its title, its border and its terminal.

/** @import { PaneReport } from "../types.js" */
/** @import { Terminal } from "../vendor/xterm.mjs" */

import { fill, h } from "../dom.js";
import { badge, button, iconButton } from "../parts.js";
import { ask } from "../server.js";
import { short } from "../state.js";
import { theme } from "../theme.js";
import { Connection } from "./connection.js";
import { keepFitted, openTerminal, THEMES } from "./emulator.js";
import { Status } from "./status.js";

const HIDE_CURSOR = "\x1b[?25l";

export class Pane {
  #title = h("h2", { class: "title" });
  #status = new Status();
  #screen = h("div", { class: "screen", tabindex: "0", role: "group", "aria-label": "Terminal. Enter types in it" });
  #enlarge = iconButton("enlarge", "Enlarge", () => this.#toggleSize());
  #close = iconButton("close", "Close pane", () => this.#closeForGood());
  #cover = h(
    "div",
    { class: "cover" },
    h("p", {}, "This tab is not showing the pane."),
    button("Show it here", () => this.connect().focus()),
  );
  element = h(
    "section",
    { class: "pane" },
    h("header", {}, this.#title, this.#enlarge, this.#close),
    h("div", { class: "body" }, this.#screen, this.#cover),
    this.#status.element,
  );
  /** @type {Terminal | undefined} */
  #terminal;
  /** @type {Connection | undefined} */
  #connection;
  #report;
  #hasLostServer = false;

  /** @param {PaneReport} report */
  constructor(report) {
    this.#report = report;
    this.#title.onclick = () => this.focus();
    this.#screen.onkeydown = (event) => {
      if (event.target !== this.#screen || event.key !== "Enter") return;
      event.preventDefault();
      this.focus();
    };
    this.#enlarge.ariaPressed = "false";
    this.#describe(report);
  }

  /**
   * The size that a new pane would have. A shell that starts at another draws its first prompt wrong.
   * @param {HTMLElement} grid
   * @returns {{ columns: number, rows: number }}
   */
  static sizeIn(grid) {
    const trial = new Pane({
      id: "",
      shell: "",
      folder: "",
      machine: null,
      identity: null,
      complaint: null,
      ended: null,
      loading: false,
      diagnostics: [],
    });
    grid.append(trial.element);
    trial.#terminal = openTerminal(trial.#screen, THEMES[theme()]);
    keepFitted(trial.#terminal, trial.#screen);
    const size = { columns: trial.#terminal.cols, rows: trial.#terminal.rows };
    trial.dispose();
    return size;
  }

  /**
   * Shows the pane here, which takes it from any other tab. Its element must be in the document.
   * @returns {this}
   */
  connect() {
    this.#terminal?.dispose();
    this.#cover.hidden = true;
    this.#screen.inert = false;
    const terminal = openTerminal(this.#screen, THEMES[theme()]);
    this.#terminal = terminal;
    this.#connection = new Connection(this.#report.id, terminal, {
      onReport: (report) => this.#describe(report),
      onCurrent: () => keepFitted(terminal, this.#screen),
      onClose: async () => {
        if (this.#close.ariaBusy === "true" || !(await this.checkServer())) return;
        this.#cover.hidden = false;
        this.#screen.inert = true;
      },
    });
    return this;
  }

  /**
   * Whether the server still answers. If not, the pane has ended with it, and its output stays to be read.
   * @returns {Promise<boolean>}
   */
  async checkServer() {
    if (await ask("about").catch(() => undefined)) return true;
    this.#hasLostServer = true;
    this.#cover.hidden = true;
    this.#screen.inert = false;
    this.#describe({ ...this.#report, ended: this.#report.ended ?? "the server stopped" });
    return false;
  }

  /** @returns {void} */
  focus() {
    this.element.scrollIntoView({ block: "nearest" });
    if (this.#cover.hidden) this.#terminal?.focus();
    else this.#cover.querySelector("button")?.focus();
  }

  /**
   * Moves the focus from the terminal to the pane's own buttons.
   * @returns {void}
   */
  leave() {
    this.#enlarge.focus();
  }

  /** @returns {void} */
  applyTheme() {
    if (this.#terminal) this.#terminal.options.theme = THEMES[theme()];
    this.#describe(this.#report);
  }

  /** @returns {void} */
  dispose() {
    this.#connection?.close();
    this.#terminal?.dispose();
    this.element.remove();
  }

  /**
   * @param {PaneReport} report
   * @returns {void}
   */
  #describe(report) {
    this.#report = report;
    const { identity, machine, folder, ended } = report;
    const shell = report.shell.split(/[\\/]/).at(-1) ?? "";
    const place = machine === null ? short(folder) : `${machine}:${folder}`;
    const colors = identity?.[theme()];
    this.element.style.setProperty("--identity", colors?.border ?? null);
    this.element.style.setProperty("--on-identity", colors?.text ?? null);
    this.element.classList.toggle("identified", Boolean(colors));
    this.element.ariaLabel = `${identity ? `${identity.id}, ` : ""}${shell} in ${place}`;
    fill(
      this.#title,
      identity && h("span", { class: "agent" }, identity.id),
      h("span", { class: "program" }, shell),
      h("span", { class: "mono about folder", title: place }, place),
      ended && badge(`ended: ${ended}`, ended === "status 0" ? "plain" : "failure"),
    );
    this.#status.show(report);
    this.element.classList.toggle("ended", ended !== null);
    if (ended !== null && this.#terminal) {
      this.#terminal.options.disableStdin = true;
      this.#terminal.write(HIDE_CURSOR);
    }
  }

  /** @returns {Promise<void>} */
  async #closeForGood() {
    if (this.#hasLostServer) this.dispose();
    else await ask("panes/close", { id: this.#report.id });
  }

  /** @returns {void} */
  #toggleSize() {
    this.#enlarge.ariaPressed = String(this.element.classList.toggle("enlarged"));
    this.focus();
  }
}
