// xterm.js, set up for this page.

/** @import { ITheme } from "../vendor/xterm.mjs" */

import { FitAddon } from "../vendor/addon-fit.mjs";
import { Unicode11Addon } from "../vendor/addon-unicode11.mjs";
import { Terminal } from "../vendor/xterm.mjs";

/** As in `../../panes/screen/mod.rs`. */
const SCROLLBACK_LINES = 5000;

/** @type {Record<"light" | "dark", ITheme>} */
export const THEMES = {
  light: {
    ...{ background: "#ffffff", foreground: "#1b1f27", cursor: "#1b1f27", cursorAccent: "#ffffff" },
    ...{ selectionBackground: "#c5d6fb", black: "#1b1f27", brightBlack: "#5a6372" },
    ...{ red: "#c02b33", green: "#17753a", yellow: "#8a5c00", blue: "#2554c9", magenta: "#8d3bc0", cyan: "#0e7080" },
    ...{ brightRed: "#d9363e", brightGreen: "#1d8645", brightYellow: "#9c6a00", brightBlue: "#3468e8" },
    ...{ brightMagenta: "#a04bd6", brightCyan: "#108092", white: "#c9ced6", brightWhite: "#f3f4f6" },
  },
  dark: {
    ...{ background: "#1a1d24", foreground: "#e4e7ec", cursor: "#e4e7ec", cursorAccent: "#1a1d24" },
    ...{ selectionBackground: "#34466f", black: "#262a33", brightBlack: "#8a93a3" },
    ...{ red: "#f47c7c", green: "#62c985", yellow: "#e2b655", blue: "#7ea5ff", magenta: "#cd94f5", cyan: "#58c4d4" },
    ...{ brightRed: "#ff9a9a", brightGreen: "#86e0a4", brightYellow: "#f2cf7f", brightBlue: "#a3bfff" },
    ...{ brightMagenta: "#dfb5fb", brightCyan: "#85dbe7", white: "#cfd4dc", brightWhite: "#ffffff" },
  },
};

admitOwnStyles();

/**
 * A terminal in `parent`.
 * @param {HTMLElement} parent
 * @param {ITheme} theme
 * @returns {Terminal}
 */
export function openTerminal(parent, theme) {
  const fontFamily = getComputedStyle(parent).getPropertyValue("--mono");
  const terminal = new Terminal({
    allowProposedApi: true,
    theme,
    fontFamily,
    fontSize: 13,
    minimumContrastRatio: 4.5,
    scrollback: SCROLLBACK_LINES,
    // As the server's copy of the screen does.
    scrollOnEraseInDisplay: true,
  });
  // By default an emoji would take one cell, where shells and the server count two.
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  terminal.open(parent);
  // A terminal keeps Tab for itself, so Tab must lead past it and not into it.
  if (terminal.textarea) terminal.textarea.tabIndex = -1;
  terminal.attachCustomKeyEventHandler((event) => {
    // Once its shell has ended, it has no use for Tab.
    if (event.key === "Tab" && terminal.options.disableStdin) return false;
    if (!event.ctrlKey || !event.shiftKey || event.code !== "KeyC") return true;
    event.preventDefault();
    if (event.type === "keydown" && terminal.hasSelection()) navigator.clipboard.writeText(terminal.getSelection());
    return false;
  });
  return terminal;
}

/**
 * Makes a terminal fill `parent`, and go on doing so.
 * @param {Terminal} terminal
 * @param {HTMLElement} parent
 * @returns {void}
 */
export function keepFitted(terminal, parent) {
  const fit = new FitAddon();
  // A hidden view has no size, and its shells must keep theirs.
  const refit = () => parent.clientWidth > 0 && fit.fit();
  const observer = new ResizeObserver(refit);
  terminal.loadAddon(fit);
  terminal.loadAddon({ activate: () => observer.observe(parent), dispose: () => observer.disconnect() });
  refit();
}

/**
 * xterm.js writes style elements and style attributes, which the page's policy forbids. Rather than loosen the policy
 * for markup too, elements that a script makes get the nonce, and take their style through the object model.
 * @returns {void}
 */
function admitOwnStyles() {
  const nonce = document.querySelector("meta[name=style-nonce]");
  const create = document.createElement.bind(document);

  /** @type {(this: HTMLElement, name: string, value: string) => void} */
  function setAttribute(name, value) {
    if (name === "style") this.style.cssText = value;
    else Element.prototype.setAttribute.call(this, name, value);
  }

  /** @type {(tag: string) => HTMLElement} */
  const createElement = (tag) => {
    const element = create(tag);
    if (tag === "style" && nonce instanceof HTMLElement) element.nonce = nonce.nonce;
    if (tag === "span") element.setAttribute = setAttribute;
    return element;
  };
  Object.assign(document, { createElement });
}
