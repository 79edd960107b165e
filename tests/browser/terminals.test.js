// The Terminals view.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { after, test } from "node:test";
import { eventually, go, isRunning, launchBrowser, newPane, open, press, shows, type } from "./support.js";

const SETTINGS = ".config/envrig/config.toml";
const browser = await launchBrowser();
after(() => browser.close());

const screen = (pane) => pane.locator(".xterm-rows");
const title = (pane) => pane.getByRole("heading");
const style = (locator, name) => locator.evaluate((element, name) => getComputedStyle(element)[name], name);

/** WCAG 2, of two `rgb(…)` colours. */
function contrast(...colors) {
  const [dark, light] = colors
    .map((color) => color.match(/\d+/g).map((channel) => channel / 255))
    .map((channels) => channels.map((it) => (it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4)))
    .map(([red, green, blue]) => 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05)
    .sort((one, other) => one - other);
  return light / dark;
}

test("a pane takes keys, has its folder's project, follows cd and the window, and shows its end", async (t) => {
  const { page, home } = await open(t, browser, "Terminals", { files: { "app/.env": "A=one", "app/sub/x": "" } });
  home.envrig("allow", "--dotenv", "-C", "app");
  home.envrig("path", "-C", "app");
  await page.getByText("No panes are open").waitFor();
  await page.getByRole("combobox", { name: "Folder" }).fill("~/app");
  const pane = await newPane(page);
  await page.keyboard.type("echo $A-$((6*7))-é; cd sub\n");
  await shows(screen(pane), "one-42-é");
  await shows(title(pane), /^zsh~\/app\/sub$/);

  await type(pane, "printf '\\e[38;2;0;60;200m%s\\e[0m\\n' tint$((1+1))");
  assert.equal(await style(screen(pane).getByText("tint2"), "color"), "rgb(0, 60, 200)");

  await type(pane, "wide=$COLUMNS; echo wait$((1+1)); until (( $(tput cols) < wide )) sleep 0.1; exit 3");
  await shows(screen(pane), "wait2");
  await page.setViewportSize({ width: 900, height: 900 });
  await shows(title(pane), "ended: status 3");
});

test("the default shell goes to the settings file, and a pane's own choice wins", async (t) => {
  const { page, home } = await open(t, browser, "Terminals", { files: { [SETTINGS]: "# mine\n" } });
  await page.getByRole("radio", { name: /^bash/ }).check();
  await page.getByText("Default shell: bash").waitFor();
  assert.match(home.read(SETTINGS), /^# mine\n\n\[terminal\]\nshell = ".*\/bash"\n$/);
  const first = await newPane(page);
  await type(first, "echo bash-$((BASH_VERSINFO > 0))");
  await shows(screen(first), "bash-1");

  await page.getByRole("combobox", { name: "Shell" }).selectOption({ index: 1 });
  await shows(title(await newPane(page)), "zsh");
  await page.getByRole("radio", { name: /^Automatic/ }).check();
  await eventually("it is automatic", () => JSON.parse(home.envrig("shells", "--json")).setting === null);
});

test("the title and the border follow the identity, and stay visible on both themes", async (t) => {
  const { page } = await open(t, browser, "Terminals");
  await page.getByLabel("Agent").fill("Aria");
  await page.getByLabel("Colour").fill("#e0245e");
  const pane = await newPane(page);
  const border = () => style(pane, "borderTopColor");
  await shows(title(pane), "Aria");
  assert.equal(await border(), "rgb(224, 36, 94)");

  for (const [id, color] of Object.entries({ Black: "#000000", White: "#FFFFFF", Blue: "#0000FF" })) {
    await type(pane, `export ENVRIG_AGENT_ID=${id} ENVRIG_AGENT_COLOR='${color}'`);
    await shows(title(pane), id);
    const backgrounds = new Set();
    for (const theme of ["Dark theme", "Light theme"]) {
      await page.getByRole("radio", { name: theme }).check();
      const [unfocused, ring] = [await border(), await style(pane, "boxShadow")];
      await pane.locator("textarea").focus();
      assert.equal(await border(), unfocused);
      assert.notEqual(await style(pane, "boxShadow"), ring);
      for (const side of [pane, page.locator("body")]) {
        const background = await style(side, "backgroundColor");
        backgrounds.add(background);
        assert(contrast(await border(), background) >= 3, `${await border()} on ${background}`);
      }
      const name = pane.locator(".agent");
      assert(contrast(await style(name, "color"), await style(name, "backgroundColor")) >= 4.5, `${id}, ${theme}`);
    }
    assert.equal(backgrounds.size, 4);
  }
  await type(pane, "unset ENVRIG_AGENT_ID");
  await shows(title(pane), /^zsh~$/);
});

test("a pane outlives a reload, and questions in its old output are not answered again", async (t) => {
  const { page, home } = await open(t, browser, "Terminals");
  const pane = await newPane(page);
  await type(pane, "stty -echo; printf '\\e[6n'; read -d R; stty echo; echo got$((1+1)); head -1 >typed");
  await shows(screen(pane), "got2");
  await page.reload();
  await shows(screen(pane), "got2");
  await type(pane, "only this");
  await eventually("the line arrives", () => home.read("typed") !== "");
  assert.equal(home.read("typed"), "only this\n");
});

test("a second tab takes a pane over, and the first can take it back", async (t) => {
  const { page, server, context } = await open(t, browser, "Terminals");
  const pane = await newPane(page);
  const other = await context.newPage();
  await other.goto(await server.newLink());
  await go(other, "Terminals");
  await shows(screen(other.locator(".pane")), "%");
  await type(other.locator(".pane"), "echo other$((1+1))");
  await shows(screen(other.locator(".pane")), "other2");
  await press(pane, "Show it here");
  await shows(screen(pane), "other2");
  await press(other, "Close pane");
  await pane.waitFor({ state: "detached" });
});

test("a long paste and a flood of output both arrive whole", async (t) => {
  const { page, home } = await open(t, browser, "Terminals");
  const pane = await newPane(page);
  await type(pane, "stty raw -echo; echo go$((1+1)); head -c 700000 | tee pasted; stty sane; echo; echo end$((1+1))");
  await shows(screen(pane), "go2");
  const text = Array.from({ length: 100_000 }, (_, at) => String(at).padStart(7)).join("");
  await pane.locator("textarea").evaluate((field, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
  }, text);
  await shows(screen(pane), /99999\s*end2/);
  const digest = (text) => createHash("sha256").update(text).digest("hex");
  assert.equal(digest(home.read("pasted")), digest(text));
});

test("the keyboard moves between panes, leaves one and closes it, which ends its processes", async (t) => {
  const { page, home } = await open(t, browser, "Terminals");
  const first = await newPane(page);
  await newPane(page);
  await page.keyboard.press("Alt+Shift+ArrowLeft");
  await page.keyboard.type("sleep 600 & echo $! >pid; echo up$((1+1))\n");
  await shows(screen(first), "up2");
  const pid = Number(home.read("pid"));
  assert(isRunning(pid));
  for (const key of ["Alt+Shift+ArrowUp", "Tab", "Enter"]) await page.keyboard.press(key);
  await eventually("the pane goes", async () => (await page.locator(".pane").count()) === 1);
  assert(!isRunning(pid));
  assert.equal(await page.locator(":focus").getAttribute("aria-label"), "Panes");
});

test("a pane that cannot open says why", async (t) => {
  const { page } = await open(t, browser, "Terminals");
  await page.getByRole("combobox", { name: "Folder" }).fill("~/nowhere");
  await press(page, "New pane");
  await page.getByText("Cannot use the folder ~/nowhere").waitFor();
  assert.equal(await page.locator(".pane").count(), 0);
});
