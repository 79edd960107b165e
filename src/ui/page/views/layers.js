// A folder's stack of layers, and the state of each.

/** @import { Child, FolderReport, LayerCounts } from "../types.js" */

import { h } from "../dom.js";
import { badge, card } from "../parts.js";
import { state } from "../state.js";
import { layerBadge } from "../variables.js";
import { trustOf } from "./project.js";

/** Lowest first. These get a row even where they did not run. Any other layer gets one, on top, when it has. */
const ALWAYS_LISTED = ["shell", "hooks", "nix", "pixi", "dotenv", "mise", "venv", "direnv"];

// In place, since a redraw would lose the user's selection.
setInterval(() => {
  for (const time of document.querySelectorAll("time")) showAge(time);
}, 1000);

/**
 * @param {FolderReport} report
 * @returns {HTMLElement}
 */
export function layersCard(report) {
  const names = [...new Set([...ALWAYS_LISTED, ...report.layers.map(({ name }) => name)])];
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
  if (isWaiting && !held && changes === "") return absent("not loaded: not allowed yet");
  if (files.length > 0 && !state.about.has_project) return absent("left out by --no-project");
  if (held && changes === "") return absent(`not loaded: ${trustOf(held.trust, report).label}`);
  const isStale = name === "nix" && report.diagnostics.some(({ code }) => code === "nix-stale");
  if (isStale && changes === "") return absent("not evaluated");
  if (report.loading && files.length > 0 && (!layer || layer.failed || changes === "")) return absent("loading…");
  if (!layer && files.length > 0) return absent("not loaded");
  if (!layer) return absent(name === "hooks" ? "no hook acts here" : "no file here");
  const text = layer.failed ? h("span", { class: "failed" }, "failed") : changes || "no changes";
  const age = layer.checked_at !== null && checked(layer.checked_at);
  return h("li", { class: "row" }, layerBadge(name), text, isStale && badge("out of date", "warning"), age);
}

/**
 * @param {number} milliseconds Since 1970.
 * @returns {HTMLElement}
 */
function checked(milliseconds) {
  const date = new Date(milliseconds);
  const time = h("time", { class: "about", datetime: date.toISOString(), title: date.toLocaleString() });
  showAge(time);
  return time;
}

/**
 * @param {HTMLTimeElement} time
 * @returns {void}
 */
function showAge(time) {
  const seconds = Math.floor((Date.now() - Date.parse(time.dateTime)) / 1000);
  let age = `${Math.floor(seconds / 3600)} h ago`;
  if (seconds < 3600) age = `${Math.floor(seconds / 60)} min ago`;
  if (seconds < 60) age = `${seconds - (seconds % 5)} s ago`;
  if (seconds < 5) age = "just now";
  if (time.textContent !== `checked ${age}`) time.textContent = `checked ${age}`;
}

/**
 * @param {LayerCounts} layer
 * @returns {string}
 */
function changesOf({ set, unset, denied }) {
  const parts = Object.entries({ set, unset, denied }).filter(([, number]) => number > 0);
  return parts.map(([effect, number]) => `${number} ${effect}`).join(", ");
}
