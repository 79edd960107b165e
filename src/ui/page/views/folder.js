// One folder: its project's files, its stack of layers, and what each variable comes to.

/** @import { Child, Diagnostic, FolderReport, PathEntry, Variable, View } from "../types.js" */

import { h } from "../dom.js";
import { badge, button, card, counted, folderField, heading, Loader, notice, withCode } from "../parts.js";
import { ask } from "../server.js";
import { announce, chooseFolder, on, short, state } from "../state.js";
import { isPath, layerBadge, onlyHere, placeOf, Search, valuesButton, variableRow } from "../variables.js";
import { layersCard } from "./layers.js";
import { isCovered, ProjectCard, reviewButton } from "./project.js";

/** The server tells when a layer has loaded. This is for one whose result it cannot keep. */
const RETRY_MILLISECONDS = 3000;

/** @returns {View} */
export function folderView() {
  const loader = new Loader("Resolving the folder…", load, ({ report }) => draw(report));
  /** @type {ProjectCard} */
  const project = new ProjectCard(() => loader.refresh());
  const search = new Search(() => loader.redraw());
  on("values", () => loader.redraw());
  on("folder", () => loader.reset());
  let retry = 0;

  /** @returns {Promise<{ report: FolderReport, card: object }>} */
  async function load() {
    clearTimeout(retry);
    const { folder } = state;
    const report = await ask("folder", { folder, values: state.showsValues, quick: true });
    if (folder !== state.folder) return { report, card: {} };
    if (report.loading) retry = setTimeout(() => loader.refresh(), RETRY_MILLISECONDS);
    return { report, card: await project.load(report) };
  }

  /**
   * @param {FolderReport} report
   * @returns {Child}
   */
  function draw(report) {
    const progress = "Loading the project. Until it is ready, what is shown here is incomplete or old.";
    return [
      report.loading && h("p", { class: "loading progress", role: "status" }, progress),
      report.diagnostics.map((diagnostic) => noticeWithRemedy(diagnostic, report)),
      !search.isActive && h("div", { class: "pair" }, layersCard(report), project.draw(report)),
      variables(report, search),
      path(report, search),
    ];
  }

  const about = "What a terminal here gets, and where it comes from.";
  const head = heading("Folder", about, search.element, valuesButton());
  return { element: h("div", { class: "view" }, head, chooser(), loader.element), refresh: () => loader.refresh() };
}

/** @returns {HTMLElement} */
function chooser() {
  const { input, element } = folderField("folders-to-show");
  input.value = state.folder;
  on("folder", () => {
    input.value = state.folder;
  });
  const form = h("form", { class: "chooser" }, element, h("button", { class: "button" }, "Show"));
  form.onsubmit = (event) => {
    event.preventDefault();
    chooseFolder(input.value.trim() || "~");
  };
  return form;
}

/**
 * @param {Diagnostic} diagnostic
 * @param {FolderReport} report
 * @returns {Child}
 */
function noticeWithRemedy(diagnostic, report) {
  const { code, message } = diagnostic;
  if (code === "project-blocked" || code === "hooks-not-allowed") {
    const file = report.project.files.find(({ path }) => message.includes(path));
    if (!file) return notice(diagnostic);
    const saysMore = !report.project.files.some(({ path }) => message.endsWith(path));
    // The card with the Allow button says it for the files that it decides on, and an old answer says it too late.
    if (!saysMore && isCovered(file, report) && (file.trust !== "allowed" || report.loading)) return null;
    return notice(diagnostic, !isCovered(file, report) && reviewButton(file));
  }
  if (code === "provider-not-installed" && !report.shell_enabled) {
    const cause = message.replace(/is not installed.*/, "is not on the PATH that envrig was started with");
    return notice({
      ...diagnostic,
      message: cause,
      fix: "Switch the shell's environment on, in the Environment view.",
    });
  }
  if (code === "nix-stale") {
    const evaluate = () => ask("folder/evaluate", { folder: state.folder }).then(() => announce("environment"));
    const fix = "Evaluating it may download and build, so this page never does that by itself.";
    return notice({ ...diagnostic, fix }, button("Evaluate now", evaluate));
  }
  return notice(diagnostic);
}

/**
 * @param {FolderReport} report
 * @param {Search} search
 * @returns {HTMLElement}
 */
function variables(report, search) {
  /** @type {(variable: Variable) => number} */
  const rank = (variable) => {
    const winner = variable.causes.find(({ wins }) => wins);
    return -report.layers.findIndex(({ name }) => name === winner?.origin.layer);
  };
  // The probe's own `PWD`, `TERM` and the like are denied in every folder, and no file has a part in that.
  const telling = report.variables.filter(({ causes }) =>
    causes.some(({ origin, effect }) => origin.location || (effect !== "denied" && origin.layer !== "launch")),
  );
  const found = search.among(telling).toSorted((one, other) => rank(one) - rank(other));
  const head = { title: "Variables", count: found.length, about: "Open one for its history." };
  const rows = found.map((variable) =>
    variableRow(variable, { source: outcome(variable, report.repeated.includes(variable.name)) }),
  );
  return card(head, rows.length > 0 ? rows : search.nothing("No layer changes anything here."));
}

/**
 * The winner, and what it overrode.
 * @param {Variable} variable
 * @param {boolean} isRepeated Whether the launch had this very value.
 * @returns {Child}
 */
function outcome({ name, causes }, isRepeated) {
  const winner = causes.find(({ wins }) => wins);
  const denied = causes.findLast(({ effect }) => effect === "denied");
  const top = winner ?? denied;
  if (!top) return null;
  // A denial below the winner says nothing about the value that loads.
  const denial = denied && causes.indexOf(denied) >= causes.indexOf(top) ? denied : undefined;
  const beaten = causes.findLast(({ effect, origin }) => effect === "set" && origin.layer !== top.origin.layer);
  /** @type {Child} */
  let note = null;
  if (top.reason && (top === denial || top.origin.layer === "deny")) note = ["denied: ", withCode(top.reason)];
  else if (denial) note = [`a change by ${denial.origin.layer} is denied: `, withCode(denial.reason ?? "")];
  else if (beaten && !(isRepeated && beaten.origin.layer === "launch")) {
    note = [
      `${isPath(name) ? pathVerb(top.value, beaten.value) : "overrides"} ${beaten.origin.layer} `,
      placeOf(beaten.origin),
    ];
  }
  return [
    h("span", { class: "line" }, layerBadge(top.origin.layer), placeOf(top.origin)),
    note && h("span", { class: "about note" }, note),
  ];
}

/**
 * What one layer's PATH has done with the one below it.
 * @param {string | null} upper
 * @param {string | null} lower
 * @returns {string}
 */
function pathVerb(upper, lower) {
  const separator = state.about.separator === "\\" ? ";" : ":";
  const [now, before] = [new Set(upper?.split(separator)), new Set(lower?.split(separator))];
  const lost = [...before].filter((folder) => !now.has(folder)).length;
  if (lost === 0) return "builds on";
  return lost === before.size ? "replaces" : `drops ${lost} of ${counted(before.size, "folder")} from`;
}

/**
 * @param {FolderReport} report
 * @param {Search} search
 * @returns {HTMLElement}
 */
function path(report, search) {
  const rows = report.path.flatMap((entry, at) =>
    search.finds("PATH", short(entry.folder)) ? pathRow(entry, at) : [],
  );
  const about = `${counted(report.path.length, "folder")}, in the order that they are searched.`;
  return card({ title: "PATH", about }, rows.length > 0 ? h("ol", {}, rows) : search.nothing("PATH is empty."));
}

/**
 * @param {PathEntry} entry
 * @param {number} index
 * @returns {HTMLElement}
 */
function pathRow({ folder, origin, well_known, exists, only_here }, index) {
  const source = well_known
    ? [badge("envrig"), h("span", { class: "about" }, "a well-known tool folder")]
    : [layerBadge(origin.layer), placeOf(origin), only_here && onlyHere()];
  const name =
    folder === "" ? badge("empty: the current folder", "warning") : h("span", { class: "mono" }, short(folder));
  return h(
    "li",
    { class: "row entry" },
    h("span", { class: "about number" }, String(index + 1)),
    h("span", { class: "line" }, name, !exists && badge("missing", "warning")),
    h("span", { class: "line source" }, source),
  );
}
