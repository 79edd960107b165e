// Building elements. A string always becomes a text node: nothing here parses markup.

/** @import { Child } from "./types.js" */

/** @type {Record<string, string>} */
const ICONS = {
  environment: "M4 7h9m4 0h3M4 17h3m4 0h9M15 5v4M9 15v4M4 12h16",
  folder: "M3 7a2 2 0 0 1 2-2h4l2 2.5h8a2 2 0 0 1 2 2V17a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z",
  health: "M3 12h4l2.5-7 5 14 2.5-7h4",
  terminals: "M5 4h14a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2zM7 9l3 3-3 3m6 0h4",
  search: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0zM15.5 15.5 20 20",
  reload: "M19.5 9A8 8 0 1 0 20 13M20 4v5h-5",
  eye: "M2 12c2.5-4.5 6-6.5 10-6.5S19.5 7.5 22 12c-2.5 4.5-6 6.5-10 6.5S4.5 16.5 2 12zM15 12a3 3 0 1 1-6 0 3 3 0 0 1 6 0z",
  copy: "M10 9h9a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1h-9a1 1 0 0 1-1-1v-9a1 1 0 0 1 1-1zM15 5.5V5a1 1 0 0 0-1-1H5a1 1 0 0 0-1 1v9a1 1 0 0 0 1 1h.5",
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6 6 18",
  enlarge: "M14 4h6v6M20 4l-6 6M10 20H4v-6M4 20l6-6",
  chevron: "M9 6l6 6-6 6",
  good: "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0zM8 12.5l3 3 5-6",
  warning: "M12 4l9.5 16h-19zM12 10v4.5M12 17.3v.2",
  failure: "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0zM9 9l6 6M15 9l-6 6",
  system: "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0zM12 3v18M12 8h7M12 12h9M12 16h7",
  light:
    "M16 12a4 4 0 1 1-8 0 4 4 0 0 1 8 0zM12 2v2m0 16v2M2 12h2m16 0h2M5 5l1.5 1.5m11 11L19 19M5 19l1.5-1.5m11-11L19 5",
  dark: "M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5z",
};

/** @type {PromiseWithResolvers<void> | undefined} */
let click;
addEventListener("pointerdown", ({ button, target }) => {
  if (button === 0 && target instanceof Element && target.closest("button, summary, label")) {
    click ??= Promise.withResolvers();
  }
});
for (const name of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
  addEventListener(name, () => {
    // The click itself comes after this event.
    if (click) setTimeout(click.resolve);
    click = undefined;
  });
}

/**
 * Waits while a control is held down. One that is replaced before its release never gets the click.
 * @returns {Promise<void>}
 */
export async function clickEnded() {
  await click?.promise;
}

/**
 * An element. An attribute that is false or undefined is left out, and a function listens to the event of its name.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | boolean | undefined | ((event: Event) => unknown)>} attributes
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodesOf(children));
  return element;
}

/**
 * @param {string} name
 * @returns {SVGSVGElement}
 */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", ICONS[name] ?? "");
  return svg;
}

/**
 * Replaces an element's children. Those with a `data-key` keep the focus, and stay open or closed.
 * @param {Element} parent
 * @param {Child[]} children
 * @returns {void}
 */
export function fill(parent, ...children) {
  /** @type {() => Element[]} */
  const keyed = () => [...parent.querySelectorAll("[data-key]")];
  const before = new Map(keyed().map((element) => [element.getAttribute("data-key"), element]));
  const focused = document.activeElement;
  parent.replaceChildren(...nodesOf(children));
  for (const element of keyed()) {
    const old = before.get(element.getAttribute("data-key"));
    if (element instanceof HTMLDetailsElement && old instanceof HTMLDetailsElement) {
      element.open = old.open;
      if (old.firstElementChild === focused) element.querySelector("summary")?.focus({ preventScroll: true });
    } else if (old === focused && element instanceof HTMLElement) {
      element.focus({ preventScroll: true });
    }
  }
}

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  return child ? [child] : [];
}
