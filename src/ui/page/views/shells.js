// The installed shells, and the setting that chooses among them.

/** @import { Child, Shell, Shells } from "../types.js" */

import { h } from "../dom.js";
import { badge, forgetFailure, messageOf, notice, toast } from "../parts.js";
import { ask } from "../server.js";
import { announce, short } from "../state.js";

/**
 * @param {Shell} shell
 * @returns {string}
 */
export function shellLabel({ name, version }) {
  return version === null ? name : `${name} ${version}`;
}

/**
 * @param {Shells} report
 * @param {() => void} redraw Puts the choice back after a failure.
 * @returns {Child}
 */
export function shellChoices({ shells, automatic, chosen, setting, diagnostics }, redraw) {
  const missing = diagnostics.filter(({ code }) => code === "shell-choice-missing");

  /** @type {(value: string, checked: boolean, name: string, ...rest: Child[]) => HTMLElement} */
  const choice = (value, checked, name, ...rest) => {
    const input = h("input", { type: "radio", name: "default-shell", value, checked, "data-key": `shell ${value}` });
    input.onchange = async () => {
      forgetFailure();
      try {
        await ask("settings/default-shell", { shell: value });
        toast(`Default shell: ${name}`);
      } catch (error) {
        toast(messageOf(error), "failure");
        redraw();
      }
      announce("environment");
    };
    return h("label", { class: "row shell" }, input, h("span", { class: "name" }, name), rest);
  };

  const rows = shells.map((shell) => {
    const checked = setting !== null && missing.length === 0 && shell.path === chosen.path;
    const path = h("span", { class: "mono about grow" }, short(shell.path));
    return choice(shell.path, checked, shellLabel(shell), path, shell.integration && badge("integration", "good"));
  });
  const own = h("span", { class: "about grow" }, `Now ${shellLabel(automatic)}`);
  const group = { role: "radiogroup", "aria-label": "Default shell" };
  return [missing.map((it) => notice(it)), h("div", group, choice("", setting === null, "Automatic", own), rows)];
}
