// The panes, the form that opens one, and the default shell.

/** @import { PaneReport, Shells, View } from "../types.js" */

import { fill, h, icon } from "../dom.js";
import { Pane } from "../pane/pane.js";
import { card, empty, folderField, heading, Loader, perform } from "../parts.js";
import { ask } from "../server.js";
import { on, state } from "../state.js";
import { shellChoices, shellLabel } from "./shells.js";

/** @returns {View} */
export function terminalsView() {
  const grid = new Grid();
  const shellField = h("select", {}, h("option", { value: "" }, "Default"));
  /** @type {Loader<Shells>} */
  const shells = new Loader(
    "Looking for shells…",
    () => ask("shells"),
    (report) => {
      offerShells(shellField, report);
      return shellChoices(report, () => shells.redraw());
    },
  );
  const form = openingForm(shellField, grid);

  const keys = ["Alt+Shift+↑", " leaves a pane, and ", "Alt+Shift+← →", " move between them."];
  const hint = keys.map((text, at) => (at % 2 ? text : h("kbd", {}, text)));
  const about = "For a pane that names none. With integration, a shell reports its folder and identity.";
  const element = h(
    "div",
    { class: "view wide" },
    heading("Terminals", ["Real shells, with each folder's project loaded. ", hint]),
    form,
    grid.element,
    card({ title: "Default shell", about }, shells.element),
  );
  return {
    element,
    refresh() {
      shells.refresh();
      grid.refresh();
    },
  };
}

/**
 * @param {HTMLSelectElement} select
 * @param {Shells} report
 * @returns {void}
 */
function offerShells(select, { shells, chosen }) {
  const picked = select.value;
  const options = shells.map((shell) =>
    h("option", { value: shell.path, selected: shell.path === picked }, shellLabel(shell)),
  );
  fill(select, h("option", { value: "" }, `Default (${chosen.name})`), options);
}

/**
 * @param {HTMLSelectElement} shell
 * @param {Grid} grid
 * @returns {HTMLFormElement}
 */
function openingForm(shell, grid) {
  const folder = folderField("folders-to-open");
  folder.input.value = state.folder;
  on("folder", () => {
    folder.input.value = state.folder;
  });
  const rule = { pattern: "[A-Za-z0-9_\\-]{1,64}", title: "1 to 64 letters, digits, _ and -" };
  const agent = h("input", { ...rule, placeholder: "None", autocomplete: "off" });
  const color = h("input", { type: "color", value: "#14b8a6" });
  const open = h("button", { class: "button primary" }, icon("plus"), "New pane");
  const fields = Object.entries({ Shell: shell, Folder: folder.element, Agent: agent, Colour: color });
  const labels = fields.map(([label, field]) => h("label", { class: "field" }, h("span", {}, label), field));
  const form = h("form", { class: "opening" }, labels, open);
  form.onsubmit = (event) => {
    event.preventDefault();
    const identity = agent.value === "" ? {} : { agent: agent.value, color: color.value };
    perform(open, () => grid.open({ shell: shell.value, folder: folder.input.value.trim(), ...identity }));
  };
  return form;
}

/** The server's panes. */
class Grid {
  element = h(
    "div",
    { class: "panes", tabindex: "-1", role: "group", "aria-label": "Panes" },
    empty("No panes are open. Start one with New pane."),
  );
  /** @type {Map<string, Pane>} */
  #panes = new Map();
  /** Opening and listing take turns, or a list could lack a pane that is there. */
  #turn = Promise.resolve();
  #isFirstList = true;

  constructor() {
    on("theme", () => {
      for (const pane of this.#panes.values()) pane.applyTheme();
    });
    on("disconnected", () => {
      for (const pane of this.#panes.values()) pane.checkServer();
    });
    this.element.addEventListener("keydown", (event) => this.#move(event), { capture: true });
  }

  /**
   * @param {object} request
   * @returns {Promise<void>}
   */
  open(request) {
    return this.#inTurn(async () => {
      const report = await ask("panes/open", { ...request, ...Pane.sizeIn(this.element) });
      this.#add(report).connect().focus();
    });
  }

  /** @returns {void} */
  refresh() {
    const listed = this.#inTurn(async () => {
      const { panes } = await ask("panes");
      for (const [id, pane] of this.#panes) {
        if (panes.some((report) => report.id === id)) continue;
        // Not to a button or a terminal: the key that closed the pane may be pressed once more.
        if (pane.element.contains(document.activeElement)) this.element.focus({ preventScroll: true });
        pane.dispose();
        this.#panes.delete(id);
      }
      const added = panes.filter(({ id }) => !this.#panes.has(id)).map((report) => this.#add(report));
      // One that turns up later is another tab's.
      if (this.#isFirstList) for (const pane of added) pane.connect();
      this.#isFirstList = false;
    });
    // The list fails only with the server, and the page's banner says so.
    listed.catch(() => {});
  }

  /**
   * @param {() => Promise<void>} work
   * @returns {Promise<void>}
   */
  #inTurn(work) {
    const done = this.#turn.then(work);
    this.#turn = done.catch(() => {});
    return done;
  }

  /**
   * @param {PaneReport} report
   * @returns {Pane}
   */
  #add(report) {
    const pane = new Pane(report);
    this.#panes.set(report.id, pane);
    this.element.append(pane.element);
    return pane;
  }

  /**
   * A terminal takes Tab for itself, so these keys lead out of it.
   * @param {KeyboardEvent} event
   * @returns {void}
   */
  #move(event) {
    if (!event.altKey || !event.shiftKey || !["ArrowUp", "ArrowLeft", "ArrowRight"].includes(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    const panes = [...this.#panes.values()].filter(({ element }) => element.isConnected);
    const at = panes.findIndex(({ element }) => element.contains(document.activeElement));
    if (event.key === "ArrowUp") panes[at]?.leave();
    else panes.at((at + (event.key === "ArrowLeft" ? -1 : 1)) % panes.length)?.focus();
  }
}
