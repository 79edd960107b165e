// What the shell adds to the launch, and the settings that shape it.

/** @import { Child, EnvironmentReport, Variable, View } from "../types.js" */

import { h } from "../dom.js";
import { badge, button, card, foldedCard, heading, Loader, notice, perform, toast, withCode } from "../parts.js";
import { ask } from "../server.js";
import { on, short, state } from "../state.js";
import { onlyHere, placeOf, Search, valuesButton, variableRow } from "../variables.js";
import { DenyEditor } from "./deny.js";

/** @type {Record<string, string>} */
const PATH_SOURCES = {
  "login-shell": "PATH comes from your login shell.",
  inherited: "PATH is the launch's own.",
  "fallback-dirs": "The shell gave no answer, so well-known tool folders stand in on PATH.",
  registry: "PATH comes from the registry.",
};

/** @returns {View} */
export function environmentView() {
  const loader = new Loader("Asking your shell…", () => ask("env", { values: state.showsValues }), draw);
  const search = new Search(() => loader.redraw());
  const editor = new DenyEditor(() => loader.refresh());
  on("values", () => loader.redraw());

  /** @returns {Promise<void>} */
  async function reload() {
    const { diagnostics } = await ask("env/reload", {});
    await loader.refresh();
    const failure = diagnostics.find(({ failure }) => failure);
    if (failure) toast(`The reload failed: ${failure.message}`, "warning");
    else toast("Reloaded");
  }

  /**
   * @param {EnvironmentReport} report
   * @returns {Child}
   */
  function draw(report) {
    editor.follow(report);
    return [
      report.diagnostics.map((diagnostic) => notice(diagnostic)),
      !search.isActive && shellSwitch(report, () => loader.refresh()),
      lists(report, search),
      !search.isActive && editor.element,
      builtInList(report, search),
      h("p", { class: "about foot" }, "Settings are saved in ", h("code", {}, short(report.settings_file))),
    ];
  }

  const about = "What your shell adds to a launch.";
  const head = heading(
    "Environment",
    about,
    search.element,
    valuesButton(),
    button("Reload", reload, { icon: "reload" }),
  );
  return {
    element: h("div", { class: "view" }, head, loader.element),
    refresh() {
      loader.refresh();
      editor.preview();
    },
  };
}

/**
 * @param {EnvironmentReport} report
 * @param {() => Promise<void>} refresh
 * @returns {HTMLElement}
 */
function shellSwitch({ enabled, path_source }, refresh) {
  const title = "Use the shell's environment";
  const attributes = { type: "button", class: "switch", role: "switch", "aria-label": title, "data-key": title };
  const control = h("button", { ...attributes, "aria-checked": String(enabled) });
  control.onclick = () => perform(control, () => ask("settings/shell-layer", { enabled: !enabled }).then(refresh));
  const about = enabled
    ? `${PATH_SOURCES[path_source] ?? ""} Saving a start-up file updates this page.`
    : "Off: programs get the launch environment. A project's files load only if their tool is on the launch's own PATH.";
  return card({ title, about, actions: control });
}

/**
 * @param {EnvironmentReport} report
 * @param {Search} search
 * @returns {Child}
 */
function lists(report, search) {
  /** @type {(variables: Variable[], row: (variable: Variable) => Child, otherwise: string) => Child} */
  const rows = (variables, row, otherwise) => (variables.length > 0 ? variables.map(row) : search.nothing(otherwise));
  const forwarded = search.among(report.forwarded);
  const heldBack = search.among(report.held_back);
  const inherited = search.among(report.inherited);
  const none = report.enabled ? "Your start-up files export nothing." : "The shell's environment is switched off.";
  /** @type {(variables: Variable[]) => { count: number, open: boolean }} */
  const folded = ({ length }) => ({ count: length, open: search.isActive && length > 0 });
  return [
    card(
      { title: "Forwarded", count: forwarded.length, about: "Set by your start-up files." },
      rows(forwarded, forwardedRow, none),
    ),
    foldedCard(
      { title: "Unset or denied", about: "Removed by your shell, or held back by a deny list.", ...folded(heldBack) },
      rows(heldBack, heldBackRow, "Nothing is unset or denied."),
    ),
    foldedCard(
      { title: "Inherited", about: "From the launch. No start-up file sets them.", ...folded(inherited) },
      rows(inherited, (it) => variableRow(it, { source: it.only_here && onlyHere() }), "Nothing is inherited."),
    ),
  ];
}

/**
 * @param {Variable} variable
 * @returns {HTMLElement}
 */
function forwardedRow(variable) {
  const winner = variable.causes.find(({ wins }) => wins);
  const place = winner && placeOf(winner.origin);
  return variableRow(variable, { source: place || h("span", { class: "about" }, "file and line not known") });
}

/**
 * @param {Variable} variable
 * @returns {HTMLElement}
 */
function heldBackRow(variable) {
  const last = variable.causes.at(-1);
  const reason = h("span", { class: "reason" }, last?.reason && withCode(last.reason));
  const value = reason.textContent ? [badge("denied", "warning"), reason] : badge("unset");
  const placed = variable.causes.findLast(({ origin }) => origin.location);
  return variableRow(variable, { value, source: placed && placeOf(placed.origin) });
}

/**
 * @param {EnvironmentReport} report
 * @param {Search} search
 * @returns {HTMLElement}
 */
function builtInList(report, search) {
  const rules = report.built_in_deny.filter(({ pattern, reason }) => search.finds(pattern, reason));
  const groups = [...Map.groupBy(rules, ({ reason }) => reason)].map(([reason, group]) => {
    const patterns = group.map(({ pattern }) => h("code", {}, pattern));
    return h("div", { class: "row rule" }, h("dt", {}, reason), h("dd", { class: "chips" }, patterns));
  });
  const about = "Your shell's changes to these names are ignored, and the launch value stays.";
  const head = { title: "Built-in deny list", about, count: rules.length, open: search.isActive && rules.length > 0 };
  const passed = report.pass.map((pattern) => h("code", {}, pattern));
  const exceptions = h("dd", { class: "chips" }, passed.length > 0 ? passed : h("span", { class: "about" }, "nothing"));
  const lifted = h("div", { class: "row rule" }, h("dt", {}, withCode("Let through by `shell.pass`")), exceptions);
  return foldedCard(head, groups.length > 0 ? h("dl", {}, lifted, groups) : search.nothing(""));
}
