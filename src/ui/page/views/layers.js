// A folder's stack of layers, and the state of each.

/** @import { Child, FolderReport, LayerCounts } from "../types.js" */

import { h } from "../dom.js";
import { badge, card } from "../parts.js";
import { state } from "../state.js";
import { layerBadge } from "../variables.js";
import { trustOf } from "./project.js";

/** Lowest first. These get a row even where they did not run. Any other layer gets one when it has. */
const ALWAYS_LISTED = ["shell", "nix", "pixi", "dotenv", "mise", "venv", "direnv"];

/**
 * @param {FolderReport} report
 * @returns {HTMLElement}
 */
export function layersCard(report) {
  const names = [...new Set(report.layers.map(({ name }) => name))];
  let at = 0;
  for (const name of ALWAYS_LISTED) {
    if (!names.includes(name)) {
      // Above the layers that follow the shell's with no file of their own, and below the deny patterns.
      while (at < names.length && ![...ALWAYS_LISTED, "deny"].includes(names[at] ?? "")) at += 1;
      names.splice(at, 0, name);
    }
    at = names.indexOf(name) + 1;
  }
  const rows = names.toReversed().map((name) => layerRow(name, report));
  const launch = h("li", { class: "row" }, layerBadge("launch"), "what envrig was started with");
  return card({ title: "Layers", about: "A higher one wins." }, h("ol", { class: "layers" }, rows, launch));
}

/**
 * @param {string} name
 * @param {FolderReport} report
 * @returns {HTMLElement}
 */
function layerRow(name, report) {
  const layer = report.layers.find((layer) => layer.name === name);
  const files = report.project.files.filter(({ layer }) => layer === name);
  const isWaiting = report.diagnostics.some(({ code }) => code === `${name}-not-allowed`);
  const held = files.find(({ trust }) => trust !== "allowed");
  const repeated = report.variables.filter((it) => {
    return report.repeated.includes(it.name) && it.causes.find(({ wins }) => wins)?.origin.layer === name;
  });
  const changes = layer ? changesOf({ ...layer, set: layer.set + repeated.length }) : "";
  /** @type {(text: Child) => HTMLElement} */
  const absent = (text) => h("li", { class: "row about" }, badge(name, "absent"), text);

  if (name === "shell" && !report.shell_enabled) return absent("switched off");
  if (isWaiting && changes === "") return absent("not loaded: not allowed yet");
  if (files.length > 0 && !state.about.has_project) return absent("left out by --no-project");
  if (held && changes === "") return absent(`not loaded: ${trustOf(held.trust, report).label}`);
  if (report.loading && files.length > 0 && (!layer || layer.failed || changes === "")) return absent("loading…");
  if (!layer) return absent(files.length > 0 ? "not loaded" : "no file here");
  const text = layer.failed ? h("span", { class: "failed" }, "failed") : changes || "no changes";
  return h("li", { class: "row" }, layerBadge(name), text);
}

/**
 * @param {LayerCounts} layer
 * @returns {string}
 */
function changesOf({ set, unset, denied }) {
  const parts = Object.entries({ set, unset, denied }).filter(([, number]) => number > 0);
  return parts.map(([effect, number]) => `${number} ${effect}`).join(", ");
}
