// What the views share.

/** @import { About } from "./types.js" */

/** `saved` is `environment` when the server says it, and not this page. */
/** @typedef {"environment" | "saved" | "panes" | "folder" | "values" | "theme" | "disconnected"} Topic */

const topics = new EventTarget();

/** @type {{ about: About, folder: string, showsValues: boolean }} */
export const state = {
  about: { version: "", home: "", folder: "", separator: "/", has_project: true, pane_limit: 0 },
  folder: "",
  showsValues: false,
};

/**
 * @param {Topic} topic
 * @param {() => void} listener
 * @returns {void}
 */
export function on(topic, listener) {
  topics.addEventListener(topic, listener);
}

/**
 * @param {Topic} topic
 * @returns {void}
 */
export function announce(topic) {
  topics.dispatchEvent(new Event(topic));
}

/**
 * @param {string} folder
 * @returns {void}
 */
export function chooseFolder(folder) {
  state.folder = folder;
  sessionStorage.setItem("folder", folder);
  announce("folder");
}

/**
 * A path, with `~` for the home folder.
 * @param {string} path
 * @returns {string}
 */
export function short(path) {
  const { home, separator } = state.about;
  const isInside = home.length > 1 && (path === home || path.startsWith(home + separator));
  return isInside ? `~${path.slice(home.length)}` : path;
}

/**
 * A message, with `~` for the home folder.
 * @param {string} message
 * @returns {string}
 */
export function withTilde(message) {
  const { home, separator } = state.about;
  return home.length > 1 ? message.replaceAll(home + separator, `~${separator}`) : message;
}
