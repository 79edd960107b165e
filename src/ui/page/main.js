// The frame around the views.

/** @import { View } from "./types.js" */

import { fill, h, icon } from "./dom.js";
import { button, forgetFailure, messageOf, notice, toasts, withCode } from "./parts.js";
import { ask, followChanges, logIn, Refusal, tokenInAddress } from "./server.js";
import { on, short, state } from "./state.js";
import { followTheme, themeSwitch } from "./theme.js";
import { environmentView } from "./views/environment.js";
import { folderView } from "./views/folder.js";
import { healthView } from "./views/health.js";
import { terminalsView } from "./views/terminals.js";

followTheme();
// A new link that is pasted into this tab changes only the fragment.
addEventListener("hashchange", () => tokenInAddress() && location.reload());
try {
  await logIn();
  state.about = await ask("about");
  state.folder = sessionStorage.getItem("folder") ?? short(state.about.folder);
  showViews();
  followChanges();
} catch (error) {
  showLocked(error);
}

/** @returns {void} */
function showViews() {
  const pages = [
    page("environment", "Environment", environmentView()),
    page("folder", "Folder", folderView()),
    page("health", "Health", healthView()),
    page("terminals", "Terminals", terminalsView()),
  ];
  const current = () => pages.find(({ link }) => link.hash === location.hash) ?? pages[0];
  /** @type {() => void} */
  const refresh = () => current()?.view.refresh();
  /** @type {() => void} */
  const navigate = () => {
    for (const { link, view } of pages) {
      view.element.hidden = view !== current()?.view;
      link.ariaCurrent = view.element.hidden ? null : "page";
    }
    document.title = `${current()?.link.textContent} · envrig`;
    forgetFailure();
    refresh();
  };

  const links = pages.map(({ link }) => link);
  const foot = h("footer", {}, themeSwitch(), h("span", { class: "about" }, `v${state.about.version}`));
  const side = h("aside", { class: "side" }, brand(), h("nav", { "aria-label": "Views" }, links), foot);
  const main = h("main", {}, ...pages.map(({ view }) => view.element));
  fill(document.body, side, main, toasts);

  addEventListener("hashchange", navigate);
  addEventListener("keydown", focusSearch);
  for (const name of ["click", "keydown"]) addEventListener(name, ignoreRepeats, { capture: true });
  keepFocusOnDoubleClicks();
  on("saved", forgetFailure);
  for (const topic of /** @type {const} */ (["environment", "folder", "values", "panes"])) on(topic, refresh);
  on("disconnected", () => {
    const message = "This tab has lost its server, so what it shows may be out of date.";
    const fix = "If `envrig ui` has stopped, its panes have ended. Start it again for a new link.";
    // A reload without a server would only lose what the panes show.
    const reconnect = button("Reconnect", () => ask("about").then(() => location.reload()));
    main.prepend(h("div", { class: "banner" }, notice({ message, fix, failure: true }, reconnect)));
  });
  navigate();
}

/**
 * @param {string} name
 * @param {string} label
 * @param {View} view
 * @returns {{ link: HTMLAnchorElement, view: View }}
 */
function page(name, label, view) {
  return { link: h("a", { href: `#${name}` }, icon(name), h("span", {}, label)), view };
}

/**
 * @param {KeyboardEvent} event
 * @returns {void}
 */
function focusSearch(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  const search = document.querySelector(".view:not([hidden]) input[type=search]");
  if (event.key !== "/" || isTyping || !(search instanceof HTMLElement)) return;
  event.preventDefault();
  search.focus();
}

/**
 * A double click or a held key presses a button once. By the second press, another may have moved into its place.
 * @param {Event} event
 * @returns {void}
 */
function ignoreRepeats(event) {
  const isHeld = event instanceof KeyboardEvent && event.repeat && event.key === "Enter";
  const isRepeat = isHeld || (event instanceof MouseEvent && event.detail > 1);
  if (!isRepeat || !(event.target instanceof Element && event.target.closest("button"))) return;
  event.preventDefault();
  event.stopPropagation();
}

/**
 * A button may hand the focus on, as to a new pane. The second press of a double click must not take it back, whatever
 * is under the pointer by then.
 * @returns {void}
 */
function keepFocusOnDoubleClicks() {
  let beganOnButton = false;
  /** @type {(event: MouseEvent) => void} */
  const onPress = (event) => {
    if (event.detail <= 1) beganOnButton = event.target instanceof Element && event.target.closest("button") !== null;
    else if (beganOnButton) event.preventDefault();
  };
  addEventListener("mousedown", onPress, { capture: true });
}

/**
 * @param {unknown} error
 * @returns {void}
 */
function showLocked(error) {
  const needsLink = error instanceof Refusal && error.status === 401;
  const advice = needsLink
    ? "A link works once, for 60 seconds. Press Enter in the terminal that runs `envrig ui`, and open the link that it prints."
    : `${messageOf(error)}. Run \`envrig ui\` for a new link.`;
  const title = h("h1", {}, needsLink ? "This tab needs a new link" : "The page cannot start");
  fill(document.body, h("main", { class: "locked" }, brand(), title, h("p", { class: "about" }, withCode(advice))));
}

/** @returns {HTMLElement} */
function brand() {
  return h("div", { class: "brand" }, h("img", { src: "/icon.svg", alt: "" }), "envrig");
}
