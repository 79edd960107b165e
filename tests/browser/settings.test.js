// The Environment, Folder and Health views.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { eventually, go, launchBrowser, open, press, row, shows, start } from "./support.js";

const SETTINGS = ".config/envrig/config.toml";
const browser = await launchBrowser();
after(() => browser.close());

test("values reach the browser only after Show values, and leave it again", async (t) => {
  const files = { ".zshrc": "\nexport TOKEN=canary-one" };
  const { page, server } = await start(t, browser, { files, env: { AT_LAUNCH: "canary-two" } });
  const bodies = [];
  page.on("response", (response) => bodies.push(response.text()));
  await page.goto(await server.link());
  await shows(row(page, "TOKEN"), /••••••••.*~\/\.zshrc:2/);
  await go(page, "Folder");
  await shows(row(page, "TOKEN"), "••••••••");
  const received = (await Promise.all(bodies)).join();
  assert(received.includes("AT_LAUNCH") && !received.includes("canary"));

  await press(page, "Show values");
  await shows(row(page, "TOKEN"), "canary-one");
  await go(page, "Environment");
  await page.getByRole("heading", { name: "Inherited" }).click();
  await shows(row(page, "AT_LAUNCH"), "canary-two");
  await press(page, "Hide values");
  assert(!(await page.content()).includes("canary"));
});

test("a deny pattern shows its matches or its fault, keeps the comments, and envrig run obeys it", async (t) => {
  const settings = '# mine\n[shell]\ndeny = [\n  "OLD", # why\n] # end\n';
  const files = { ".zshrc": "export AWS_KEY=1 AWS_REGION=2 KEPT=3", [SETTINGS]: settings };
  const { page, home } = await open(t, browser, "Environment", { files });
  const [patterns, results] = [page.getByLabel("Deny patterns, one"), page.locator("#deny-results li")];
  await shows(results, /OLD.*matches nothing/);
  assert.match(home.envrig("run", "--", "env"), /AWS_KEY=1/);

  await patterns.fill("OLD\nAWS_*\nBAD[");
  await shows(results, /AWS_\*.*AWS_KEY.*AWS_REGION/);
  await shows(results, /BAD\[.*is not closed/);
  assert(await page.getByRole("button", { name: "Save" }).isDisabled());

  await patterns.fill("OLD\nAWS_*");
  await press(page, "Save");
  await page.getByText("Deny patterns saved").waitFor();
  assert.equal(home.read(SETTINGS), settings.replace("# why\n", '# why\n  "AWS_*",\n'));
  assert.deepEqual(home.envrig("run", "--", "env").match(/^(AWS|KEPT).*/gm), ["KEPT=3"]);
  await page.getByRole("heading", { name: "Unset or denied" }).click();
  await shows(row(page, "AWS_KEY"), "denied");

  home.write(SETTINGS, "shell.deny = ['FROM_AN_EDITOR']");
  await eventually("the field follows the file", async () => (await patterns.inputValue()) === "FROM_AN_EDITOR");
});

test("saving a start-up file updates the page, and leaves a draft and its focus alone", async (t) => {
  const { page, home } = await open(t, browser, "Environment");
  await page.getByLabel("Deny patterns, one").fill("DRA");
  home.write(".zshrc", "export FRESH=1");
  await shows(row(page, "FRESH"), "~/.zshrc:1");
  home.write(".zshrc", "# moved down\nexport FRESH=1");
  await shows(row(page, "FRESH"), "~/.zshrc:2");
  await page.keyboard.type("FT");
  assert.equal(await page.getByLabel("Deny patterns, one").inputValue(), "DRAFT");
});

test("Reload finds what no file shows, and the switch turns the shell layer off and on", async (t) => {
  const { page, home } = await open(t, browser, "Environment", { files: { ".zshrc": "export STARTED_AS=$$" } });
  await press(page, "Show values");
  const value = row(page, "STARTED_AS").locator("summary .text");
  const first = await value.textContent();
  await press(page, "Reload");
  await eventually("the shell ran again", async () => (await value.textContent()) !== first);

  await page.getByRole("switch").click();
  await page.getByText("The shell's environment is switched off.").waitFor();
  assert.doesNotMatch(home.envrig("run", "--", "env"), /STARTED_AS/);
  await page.getByRole("switch", { checked: false }).click();
  await value.waitFor();
});

test("search finds names, files and built-in rules, by keyboard", async (t) => {
  const files = { ".zshrc": "export ALPHA=1", ".zprofile": "export BETA=1" };
  const { page } = await open(t, browser, "Environment", { files });
  const names = () => page.locator(".variable .name:visible").allTextContents();
  await row(page, "BETA").waitFor();
  await page.keyboard.press("/");
  await page.keyboard.type("alph");
  assert.deepEqual(await names(), ["ALPHA"]);
  await page.getByRole("searchbox").fill(".zprofile");
  assert.deepEqual(await names(), ["BETA"]);
  await page.getByRole("searchbox").fill("ld_preload");
  await shows(page.locator(".rule"), /how every program is loaded.*LD_PRELOAD/);
  await page.getByText("Nothing here matches the search.").first().waitFor();
});

test("the page says that it waits, that the shell failed, and that the settings are broken", async (t) => {
  const files = { ".zshrc": "while [ ! -e $HOME/go ]; do sleep 0.05; done; exit 3", [SETTINGS]: "shell.timeout = 90" };
  const { page, home } = await open(t, browser, "Environment", { files });
  await page.getByText("Asking your shell…").waitFor();
  home.write("go", "");
  await page.getByRole("alert").waitFor();
  await page.getByText("The shell gave no answer").waitFor();

  home.write(SETTINGS, "# mine\n[shell");
  await shows(page.getByRole("alert"), `~/${SETTINGS}:2`);
  assert.equal(await page.getByRole("switch").count(), 0);
  home.write(".zshrc", "export MENDED=1");
  home.write(SETTINGS, "");
  await row(page, "MENDED").waitFor();
});

test("a folder's files load once allowed, and each variable shows its winner and what that overrode", async (t) => {
  const files = {
    ".zshrc": "export A=shell B=shell\nPATH=$HOME/bin:$PATH",
    "app/.env": "B=dotenv\nA=dotenv",
    "app/.envrc": "export B=direnv; PATH_add tools",
  };
  const { page, home } = await open(t, browser, "Folder", { files });
  const field = page.getByRole("combobox", { name: "Folder" });
  await page.getByText("No project file applies").waitFor();
  await field.fill("~/ap");
  await page.locator('datalist option[value="~/app"]').waitFor({ state: "attached" });
  await field.press("Enter");
  await shows(page.getByRole("alert"), "Cannot use the folder ~/ap");

  await field.fill("~/app");
  await field.press("Enter");
  await shows(page.getByLabel("Project files").getByRole("listitem"), /\.envrc.*not allowed yet/);
  await shows(page.getByLabel("Layers").getByRole("listitem"), /direnv.*not loaded/);
  await press(page, "Allow");
  await shows(page.getByLabel("Layers").getByRole("listitem"), /direnv.*\d set/);
  await shows(page.getByLabel("Layers").getByRole("listitem"), /dotenv.*not exported/);
  await shows(page.getByLabel("Project files").locator(".notice"), /--dotenv.*database/);
  await press(page, "Export .env");
  await shows(row(page, "A").locator("summary"), /dotenv~\/app\/\.env:2overrides shell ~\/\.zshrc:1/);
  await shows(row(page, "B").locator("summary"), /direnv~\/app\/\.envrcoverrides dotenv ~\/app\/\.env:1/);
  const entries = await page.getByRole("region", { name: "PATH" }).getByRole("listitem").allTextContents();
  assert.deepEqual(entries.slice(0, 2), ["1~/app/toolsmissingdirenv~/app/.envrc", "2~/binmissingshell~/.zshrc:2"]);
  assert.equal(home.envrig("run", "-C", "app", "--", "printenv", "B"), "direnv\n");

  home.write("app/.env", "LATER=1");
  await row(page, "LATER").waitFor();
  await press(page, "Stop exporting .env");
  await row(page, "LATER").waitFor({ state: "detached" });
  await press(page, "Deny");
  await shows(page.getByLabel("Layers").getByRole("listitem"), /direnv.*denied/);
  assert.equal(home.envrig("run", "-C", "app", "--", "printenv", "B"), "shell\n");
});

test("a virtualenv is active once its project is allowed", async (t) => {
  const options = { files: { "app/.venv/pyvenv.cfg": "" }, args: ["--no-open", "-C", "app"] };
  const { page } = await open(t, browser, "Folder", options);
  await shows(page.getByLabel("Layers").getByRole("listitem"), /venv.*not allowed yet/);
  await press(page, "Allow");
  await shows(row(page, "VIRTUAL_ENV").locator("summary"), /venv~\/app\/\.venv\/pyvenv\.cfg/);
});

test("Health has the doctor's findings, a chart of the start-up, and a summary to copy", async (t) => {
  const files = { ".zshrc": "PATH=$HOME/gone:$PATH\nsleep 2", [SETTINGS]: "environment.tools = ['git']" };
  const { page, home } = await open(t, browser, "Health", { files });
  await shows(page.getByLabel("Doctor").locator(".notice"), /~\/gone.*path-entry-missing/);
  const slowest = page.getByRole("list", { name: "Slowest lines" }).getByRole("listitem").first();
  assert.match(await slowest.textContent(), /^~\/\.zshrc:2\d+ ms$/);
  assert((await slowest.locator(".bar").boundingBox()).width > 300);

  for (const format of ["Markdown", "TOML"]) {
    await page.getByRole("radio", { name: format }).check();
    await press(page, "Copy");
    const wanted = home.envrig("summary", "--format", format.toLowerCase());
    assert.match(wanted, /git/);
    await eventually(
      "it is copied",
      async () => (await page.evaluate(() => navigator.clipboard.readText())) === wanted,
    );
  }
});

test("every view fits a narrow window, and is reached by keyboard", async (t) => {
  const long = "X".repeat(200);
  const files = { ".zshrc": `export ${long}=${long} PATH=$HOME/${long}:$PATH`, ".env": "A=1" };
  const { page, server } = await start(t, browser, { files, viewport: { width: 340, height: 700 } });
  await page.goto(await server.link());
  await press(page, "Show values");
  const marks = { Environment: long, Folder: ".env", Health: "Slowest lines", Terminals: "Automatic" };
  await page.getByRole("link", { name: "Environment" }).focus();
  for (const [view, mark] of Object.entries(marks)) {
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: view, level: 1 }).waitFor();
    await shows(page.locator(".view:not([hidden])"), mark);
    const overflowing = await page.evaluate(() =>
      [document.documentElement, ...document.querySelectorAll(".card")].filter((it) => it.scrollWidth > it.clientWidth),
    );
    assert.equal(overflowing.length, 0, view);
    await page.keyboard.press("Tab");
  }
});
