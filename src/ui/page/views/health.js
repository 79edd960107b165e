// The doctor's findings, where the start-up spends its time, and the summary for a model.

/** @import { Checkup, Child, Cost, Profile, Summary, View } from "../types.js" */

import { h, icon } from "../dom.js";
import { badge, button, card, empty, heading, Loader, notice, placeText, toast } from "../parts.js";
import { ask } from "../server.js";
import { on, short, state } from "../state.js";

const LINES_SHOWN = 8;
/** As many as `views.css` has colours for. */
const FILES_SHOWN = 5;

/** @returns {View} */
export function healthView() {
  const doctor = new Loader("Checking…", () => ask("doctor", { folder: state.folder }), findings);
  const profile = new Loader("Starting your shell twice…", measure, chart);
  const message = "Your start-up files have changed since this was measured.";
  const outdated = notice({ message, fix: null, failure: false });
  outdated.hidden = true;
  /** @type {string | undefined} What the start-up files were when the profile was taken. */
  let measured;

  /** @returns {Promise<Profile>} */
  async function measure() {
    const { revision } = await ask("profile/inputs");
    const answer = await ask("profile", {});
    measured = revision;
    outdated.hidden = true;
    return answer;
  }

  /** @returns {Promise<void>} */
  async function markIfOutdated() {
    const now = await ask("profile/inputs").catch(() => undefined);
    const hasChanged = now !== undefined && measured !== undefined && now.revision !== measured;
    const hasFailed = profile.answer?.diagnostics.some(({ failure }) => failure);
    // An error is not left standing once its cause may be gone.
    if (now && (hasFailed ? hasChanged : profile.hasError)) profile.refresh();
    else outdated.hidden = !hasChanged;
  }

  const summary = summaryCard();
  const folder = h("a", { href: "#folder", class: "mono" });
  on("folder", () => doctor.reset());

  const again = button("Measure again", () => profile.refresh(), { icon: "reload" });
  const element = h(
    "div",
    { class: "view" },
    heading("Health", ["Your start-up files, your PATH, and the project in ", folder]),
    card({ title: "Doctor", about: "For this launch, and for a bare one such as a dock's." }, doctor.element),
    card(
      { title: "Start-up profile", about: "The time to your shell's first prompt.", actions: again },
      outdated,
      profile.element,
    ),
    summary.element,
  );
  let isMeasured = false;
  return {
    element,
    async refresh() {
      folder.textContent = state.folder;
      await Promise.all([doctor.refresh(), summary.refresh(), isMeasured && markIfOutdated()]);
      // Last and only once: it runs the start-up files, and other work would spoil the times.
      if (!isMeasured) profile.refresh();
      isMeasured = true;
    },
  };
}

/**
 * @param {Checkup} checkup
 * @returns {Child}
 */
function findings({ findings }) {
  if (findings.length === 0) return h("div", { class: "notice good" }, icon("good"), h("p", {}, "No problems."));
  return findings.map((finding) => {
    const isInBoth = finding.in_this_launch && finding.in_bare_launch;
    const scope = !isInBoth && badge(finding.in_this_launch ? "this launch only" : "bare launch only");
    return notice(finding, h("span", { class: "line" }, scope, h("span", { class: "about mono" }, finding.code)));
  });
}

/**
 * @param {Profile} profile
 * @returns {Child}
 */
function chart({ shell, total_seconds, lines, files, diagnostics }) {
  const notices = diagnostics.map((diagnostic) => notice(diagnostic));
  if (shell === null) return notices;
  const total = h(
    "p",
    { class: "total" },
    h("strong", {}, milliseconds(total_seconds)),
    " ",
    h("code", {}, short(shell)),
  );
  if (lines.length === 0) return [notices, h("div", { class: "padded" }, total)];

  const whole = Math.max(total_seconds, sum(files));
  const named = files.slice(0, FILES_SHOWN).filter(({ seconds }) => seconds >= whole / 200);
  /** @type {(cost: Cost) => string} */
  const series = (cost) => String(named.findIndex(({ location }) => location.file === cost.location.file));
  const shares = [
    ...named.map((file) => ({ label: placeText(file.location), seconds: file.seconds, series: series(file) })),
    { label: "the rest", seconds: whole - sum(named), series: "-1" },
  ].filter(({ seconds }) => seconds >= whole / 200);
  const strip = shares.map((share) => bar(share.seconds / whole, share.series));
  const legend = shares.map(({ label, seconds, series }) => {
    const text = [h("span", { class: "mono" }, label), h("span", { class: "about" }, milliseconds(seconds))];
    return h("li", {}, h("span", { class: "dot", "data-series": series }), text);
  });
  const slowest = lines.slice(0, LINES_SHOWN).filter(({ seconds }, at) => at === 0 || seconds >= whole / 200);
  const rows = slowest.map((line) => {
    const via = line.via && h("span", { class: "about note" }, `via ${placeText(line.via)}`);
    const track = h("span", { class: "track" }, bar(line.seconds / (slowest[0]?.seconds || 1), series(line)));
    const time = h("span", { class: "number" }, milliseconds(line.seconds));
    return h("li", {}, h("span", { class: "mono" }, placeText(line.location), via), track, time);
  });
  const figure = h(
    "figure",
    { class: "chart padded" },
    total,
    h("div", { class: "strip" }, strip),
    h("ul", { class: "legend", "aria-label": "Time by file" }, legend),
    h("h3", {}, "Slowest lines"),
    h("ol", { class: "bars", "aria-label": "Slowest lines" }, rows),
  );
  return [notices, figure];
}

/**
 * @param {number} share From 0 to 1.
 * @param {string} series
 * @returns {HTMLElement}
 */
function bar(share, series) {
  const element = h("span", { class: "bar", "data-series": series });
  element.style.width = `${share * 100}%`;
  return element;
}

/**
 * @param {Cost[]} costs
 * @returns {number}
 */
function sum(costs) {
  return costs.reduce((total, { seconds }) => total + seconds, 0);
}

/**
 * @param {number} seconds
 * @returns {string}
 */
function milliseconds(seconds) {
  return `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
}

/** @returns {View} */
function summaryCard() {
  /** @type {keyof Summary} */
  let format = "toml";
  const loader = new Loader(
    "Asking the tools for their versions…",
    () => ask("summary", { folder: state.folder }),
    (summary) =>
      summary[format] === ""
        ? empty("The setting environment.enabled switches the summary off.")
        : h("pre", { class: "summary mono", tabindex: "0" }, summary[format]),
  );
  on("folder", () => loader.reset());

  const formats = /** @type {const} */ ([
    ["toml", "TOML"],
    ["markdown", "Markdown"],
  ]).map(([name, label]) => {
    const input = h("input", { type: "radio", name: "format", checked: name === format });
    input.onchange = () => {
      format = name;
      loader.redraw();
    };
    return h("label", {}, input, label);
  });

  /** @returns {Promise<void>} */
  async function copy() {
    const text = loader.answer?.[format];
    if (!text) throw new Error("there is no summary to copy");
    await navigator.clipboard.writeText(text);
    toast("Summary copied");
  }

  const choice = h("div", { class: "segments", role: "radiogroup", "aria-label": "Format" }, formats);
  const actions = [choice, button("Copy", copy, { icon: "copy" })];
  const about = "This host, for a model's system prompt. What looks secret is left out.";
  return { element: card({ title: "Summary", about, actions }, loader.element), refresh: () => loader.refresh() };
}
