// Whether what the Environment, Folder and Health views say is so.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";
import { eventually, find, go, launchBrowser, newPane, open, press, row, shows, type } from "./support.js";

const SETTINGS = ".config/envrig/config.toml";
const IN_APP = ["--no-open", "-C", "app"];
const browser = await launchBrowser();
after(() => browser.close());

const layers = (page) => page.getByLabel("Layers").getByRole("listitem");
const files = (page) => page.getByLabel("Project files");
const withMise = () => `PATH=${find("mise").replace(/\/mise$/, "")}:$PATH`;

test("a server that an interactive shell started lists what the start-up files set, with file and line", async (t) => {
  const zshrc = ["export PLAIN=1", "[[ -n $GUARDED ]] && return", "export GUARDED=1", "PATH=$HOME/bin:$PATH"];
  const options = { files: { ".zshrc": zshrc.join("\n") }, env: { AT_LAUNCH: "1" }, fromShell: true };
  const { page } = await open(t, browser, "Environment", options);
  const listed = (card, name) => page.getByLabel(card, { exact: true }).locator(`[data-name="${name}"]`);
  await shows(listed("Forwarded", "PLAIN").locator("summary"), "~/.zshrc:1");
  await shows(listed("Forwarded", "GUARDED").locator("summary"), "~/.zshrc:3");
  const inherited = ["PLAIN", "GUARDED", "AT_LAUNCH"].map((name) => listed("Inherited", name).count());
  assert.deepEqual(await Promise.all(inherited), [0, 0, 1]);
  await go(page, "Folder");
  await shows(row(page, "PLAIN").locator("summary"), /shell~\/\.zshrc:1$/);
  await shows(row(page, "GUARDED").locator("summary"), /shell~\/\.zshrc:3$/);
  await shows(page.getByRole("region", { name: "PATH" }).getByRole("listitem"), /~\/bin.*shell~\/\.zshrc:4/);
});

test("a server that a terminal started shows what a new one gets, and marks what only its launch has", async (t) => {
  const zshrc = (level) => `export CFLAGS="$CFLAGS -O2" LEVEL=\${LEVEL:-${level}}\n`;
  const guarded = "[[ -n $DONE ]] || export DONE=1 PATH=~/gone:$PATH";
  const env = { BY_HAND: "1", PATH: "/usr/bin:/bin:/usr/lib" };
  const options = { files: { ".zshrc": zshrc("old") + guarded }, env, fromShell: true };
  const { page, home } = await open(t, browser, "Environment", options);
  const value = (name) => row(page, name).locator("summary .value");
  await press(page, "Show values");
  await shows(value("LEVEL"), "old");
  assert.equal(await value("CFLAGS").textContent(), " -O2");
  assert.match(await row(page, "BY_HAND").textContent(), /this launch only/);
  assert.doesNotMatch(await row(page, "HOME").textContent(), /this launch only/);

  await go(page, "Health");
  const mistakes = page.getByLabel("Doctor").locator(".notice", { hasText: "~/gone" });
  await shows(mistakes, "~/.zshrc:2");
  assert.equal(await mistakes.count(), 1);
  home.write(".zshrc", zshrc("new"));
  await mistakes.waitFor({ state: "detached" });

  await go(page, "Folder");
  await shows(value("LEVEL"), "new");
  const entries = page.getByRole("region", { name: "PATH" }).getByRole("listitem");
  assert.deepEqual(
    await entries
      .filter({ hasText: /this launch only|gone/ })
      .locator(".mono")
      .allTextContents(),
    ["/usr/lib"],
  );
  await go(page, "Terminals");
  const pane = await newPane(page);
  await type(pane, 'echo "<$CFLAGS $LEVEL $BY_HAND $DONE>"');
  await shows(pane.locator(".xterm-rows"), "< -O2 new 1 >");
});

test("saves are followed in a denied project, and of a .env that waits or is new", async (t) => {
  const project = { "app/.envrc": "export A=first", [SETTINGS]: "providers.export_dotenv = true" };
  const { page, home } = await open(t, browser, "Folder", { files: project, args: IN_APP });
  const texts = files(page).locator("pre:visible");
  const save = async (name, text, shown) => {
    home.write(name, text);
    await press(page, "Show the new text");
    await shows(texts, shown);
  };
  await shows(texts, "A=first");
  await save("app/.env", "ONE=1", "ONE=");
  await save("app/.env", "TWO=1", "TWO=");
  // A slow answer to a decision must not bring in text that was saved since.
  const answered = new Promise((resolve) => {
    page.route("**/folder/deny", async (route) => resolve([route, await route.fetch()]));
  });
  await press(page, "Deny");
  const [route, response] = await answered;
  await shows(layers(page), /direnv.*denied/);
  await save("app/.envrc", "export A=second", "A=second");
  home.write("app/.env", "THREE=1");
  await shows(page.locator("body"), "The files have changed");
  await route.fulfill({ response });
  await shows(page.locator("body"), "Denied ~/app");
  await save("app/.env", "FOUR=1", "FOUR=");
});

test("a PATH that is replaced is not said to build on the shell's", async (t) => {
  const project = { ".zshrc": "PATH=~/bin:$PATH", "app/.env": "PATH=/app:$PATH" };
  const { page, home } = await open(t, browser, "Folder", { files: project, args: IN_APP });
  const summary = row(page, "PATH").locator("summary");
  await press(page, "Export .env");
  await shows(summary, "builds on shell");
  home.write("app/.env", "PATH=/app");
  await shows(summary, "replaces shell");
  home.write("app/.env", "PATH=/app:/usr/bin");
  await shows(summary, /drops \d+ of \d+ folders from shell/);
});

test("each layer says when it was last checked", async (t) => {
  const { page } = await open(t, browser, "Folder", { files: { ".zshrc": "export A=1" } });
  const time = layers(page)
    .filter({ hasText: /^shell/ })
    .locator("time");
  await shows(time, /^checked (just now|\d+ s ago)$/);
  const first = await time.getAttribute("datetime");
  await go(page, "Environment");
  await press(page, "Reload");
  await go(page, "Folder");
  await eventually("it is checked again", async () => (await time.getAttribute("datetime")) > first);
  await page.clock.setFixedTime(Date.now() + 600_000);
  await shows(time, "checked 10 min ago");
});

test("Nix is evaluated only by Evaluate now, also after an edit", async (t) => {
  const shellNix = (value) =>
    `derivation { name = "dev"; builder = "/bin/bash"; outputs = [ "out" ]; system = builtins.currentSystem;
      FROM_NIX = "${value}"; shellHook = "echo ${value} >>$HOME/evaluated"; }`;
  const zshrc = [
    `PATH=${find("nix").replace(/\/nix$/, "")}:$PATH`,
    "export NIX_STORE_DIR=$TMPDIR/nix/store NIX_STATE_DIR=$TMPDIR/nix/state NIX_LOG_DIR=$TMPDIR/nix/log",
    "export NIX_CONFIG=$'sandbox = false\\nbuild-users-group =\\nsubstituters =\\nflake-registry ='",
  ];
  const project = { ".zshrc": zshrc.join("\n"), "app/shell.nix": shellNix("one") };
  const { page, home } = await open(t, browser, "Folder", { files: project, args: IN_APP });
  const evaluate = page.getByRole("button", { name: "Evaluate now" });
  await shows(files(page).locator("pre:visible"), "derivation");
  await press(page, "Allow");
  await evaluate.waitFor();
  await shows(layers(page), /^nixnot evaluated$/);
  assert.equal(home.read("evaluated"), "");
  await press(page, "Show values");
  await evaluate.click();
  await shows(row(page, "FROM_NIX").locator("summary"), /onenix~\/app\/shell\.nix/);
  await evaluate.waitFor({ state: "detached" });

  home.write("app/shell.nix", shellNix("two"));
  await evaluate.waitFor();
  await shows(layers(page), /^nix.*out of date/);
  assert.equal(home.read("evaluated"), "one\n");
  await evaluate.click();
  await shows(row(page, "FROM_NIX").locator("summary"), "two");
});

test("the deny editor drops quotes around a pattern and refuses a stray one, and Health finds a denied PATH", async (t) => {
  const { page, home } = await open(t, browser, "Environment", { files: { ".zshrc": "export AWS_KEY=1" } });
  const patterns = page.getByLabel("Deny patterns, one");
  await patterns.fill('"AWS_*');
  await shows(page.locator("#deny-results"), "without quotes");
  await patterns.fill('"AWS_*"');
  await shows(page.locator("#deny-results"), "AWS_KEY");
  await press(page, "Save");
  await eventually("the quotes go", async () => (await patterns.inputValue()) === "AWS_*");
  assert.match(home.read(SETTINGS), /deny = \["AWS_\*"\]/);
  home.write(SETTINGS, "shell.deny = ['*ATH']");
  await go(page, "Health");
  await shows(page.getByLabel("Doctor"), "*ATH removes PATH");
});

test("a project's value that loads is not called denied, and Path is masked", async (t) => {
  const project = { ".zshrc": "export LD_LIBRARY_PATH=/shell Path=canary", "app/.env": "LD_LIBRARY_PATH=/app" };
  const { page } = await open(t, browser, "Folder", { files: project, args: IN_APP });
  const summary = row(page, "LD_LIBRARY_PATH").locator("summary");
  await shows(summary, "denied: ");
  await press(page, "Export .env");
  await shows(summary, /dotenv~\/app\/\.env:1$/);
  await press(page, "Show values");
  await shows(row(page, "Path"), "canary");
  // No answer may hide it: the page itself has to.
  await page.route("**/api/folder", () => {});
  await press(page, "Hide values");
  assert.doesNotMatch(await page.content(), /canary/);
});

test("a name that shell.pass lets through is forwarded, and stands by the built-in list", async (t) => {
  const { page, home } = await open(t, browser, "Environment", { files: { ".zshrc": "export LD_LIBRARY_PATH=/x" } });
  const listed = (card) => page.getByLabel(card, { exact: true }).locator('[data-name="LD_LIBRARY_PATH"]');
  await listed("Unset or denied").waitFor({ state: "attached" });
  home.write(SETTINGS, "shell.pass = ['LD_LIB*']");
  await shows(listed("Forwarded"), "~/.zshrc:1");
  await page.getByRole("heading", { name: "Built-in deny list" }).click();
  await shows(page.locator(".rule"), "Let through by shell.passLD_LIB*");
});

test("an untrusted mise.toml in the home folder is named, with the way to allow it", async (t) => {
  const project = { ".zshrc": withMise(), "mise.toml": "[env]\nUPPER = '1'", "app/mise.toml": "[env]\nIN_APP = '1'" };
  const { page } = await open(t, browser, "Folder", { files: project, args: IN_APP });
  await press(page, "Allow");
  await shows(page.locator(".toast"), "Allowed ~/app, but not ~/mise.toml");
  await shows(page.getByRole("alert"), /~\/mise\.toml.*envrig allow/);
  await shows(layers(page), /mise.*not loaded/);
  await press(page, "Review ~/mise.toml");
  await shows(files(page).locator("pre:visible"), "UPPER");
  await press(page, "Allow");
  await row(page, "UPPER").waitFor();
});

test("a slow .envrc shows progress, and one that fails says so", async (t) => {
  const project = { "app/.envrc": "until [ -e ~/go ]; do sleep 0.05; done; export SLOW=1" };
  const { page, home } = await open(t, browser, "Folder", { files: project, args: IN_APP });
  await press(page, "Allow");
  await shows(layers(page), /direnv.*loading…/);
  await page.getByText("Loading the project.").waitFor();
  assert.doesNotMatch(await files(page).textContent(), /not allowed/);
  home.write("go", "");
  await row(page, "SLOW").waitFor();
  assert.equal(await page.getByText("Loading the project.").count(), 0);

  home.write("app/.envrc", "exit 3");
  await shows(files(page).locator("pre:visible"), "exit 3");
  await press(page, "Allow");
  await shows(layers(page), /direnv.*failed/);
});

test("a shell that fails or is switched off is called so", async (t) => {
  const { page, home } = await open(t, browser, "Environment", { files: { ".zshrc": "exit 3" } });
  await press(page, "Reload");
  await shows(page.locator(".toast"), "The reload failed");
  await go(page, "Folder");
  await shows(layers(page), /^shellfailedchecked/);

  home.write(".zshrc", withMise());
  home.write("mise.toml", "[env]\nA = '1'");
  home.write(SETTINGS, "shell.enabled = false");
  await shows(layers(page), /^shellswitched off$/);
  await shows(page.getByRole("alert"), /mise is not on the PATH.*Switch the shell's environment on/);
  assert.doesNotMatch(await page.locator(".view:not([hidden])").textContent(), /not installed/);
  await go(page, "Environment");
  await page.getByText("only if their tool is on the launch's own PATH").waitFor();
});

test("Allow approves only the text that was shown, and a .env shows no value", async (t) => {
  const dotenv = '# old: canary\nexport KEY="canary\ncanary=="\nNEXT=canary';
  const project = { "app/.envrc": "export A=read \u202e<b>", "app/.env": dotenv, "app/.env.local": "OWN=canary" };
  project[SETTINGS] = "providers.export_dotenv = true";
  const { page, home } = await open(t, browser, "Folder", { files: project, args: IN_APP });
  const texts = files(page).locator("pre:visible");
  await texts.first().waitFor();
  assert.deepEqual((await texts.allTextContents()).sort(), [
    "KEY=••••••••\nNEXT=••••••••\n",
    "OWN=••••••••\n",
    "export A=read \\u{202e}<b>",
  ]);

  home.write("app/.envrc", "touch ~/ran");
  await press(page, "Allow");
  await shows(files(page).getByRole("alert"), "the files had changed");
  await shows(texts, "touch ~/ran");
  home.envrig("run", "-C", "app", "--", "true");
  assert.doesNotMatch(home.envrig("run", "--", "ls"), /ran/);

  // An answer that the page gets by itself replaces no text either.
  home.write("app/.envrc", "export A=third");
  home.write(".zshrc", "export OTHER=1");
  await row(page, "OTHER").waitFor();
  await shows(texts, "touch ~/ran");
  await press(page, "Show the new text");
  await shows(texts, "A=third");
  await press(page, "Show values");
  await shows(texts, "# old: canary");
  await press(page, "Allow");
  await shows(row(page, "A"), "third");
});

test("a save between the page's two requests replaces no text that waits for Allow", async (t) => {
  const { page, home } = await open(t, browser, "Folder", { files: { "app/.envrc": "export A=read" }, args: IN_APP });
  const texts = files(page).locator("pre:visible");
  await shows(texts, "A=read");
  await page.route("**/api/folder/files", (route) => {
    home.write("app/.envrc", "export A=unread");
    return route.continue();
  });
  home.write(".zshrc", "export OTHER=1");
  await shows(files(page), "The files have changed since they were shown");
  assert.equal(await texts.textContent(), "export A=read");
});

test("Show values and Hide values replace no text that waits for Allow", async (t) => {
  const project = { "app/.envrc": "export A=read", "app/.env": "KEY=canary" };
  project[SETTINGS] = "providers.export_dotenv = true";
  const { page, home } = await open(t, browser, "Folder", { files: project, args: IN_APP });
  const texts = files(page).locator("pre:visible");
  await press(page, "Show values");
  await shows(texts, "KEY=canary");
  home.write("app/.envrc", "export A=unread");
  for (const [at, name] of ["Hide values", "Show values"].entries()) {
    await press(page, name);
    home.write(".zshrc", `export SEEN${at}=1`);
    await row(page, `SEEN${at}`).waitFor();
    await shows(files(page), "The files have changed since they were shown");
    assert.deepEqual((await texts.allTextContents()).sort(), ["KEY=••••••••\n", "export A=read"]);
  }
  await press(page, "Allow");
  await shows(files(page).getByRole("alert"), "the files had changed");
  await shows(texts, "A=unread");
});

test("an answer that comes while a button is held down does not swallow the click", async (t) => {
  const { page, home } = await open(t, browser, "Folder", { files: { "app/.envrc": "export A=1" }, args: IN_APP });
  await shows(files(page).locator("pre:visible"), "A=1");
  await page.getByRole("button", { name: "Allow" }).hover();
  await page.mouse.down();
  home.write(".zshrc", "export OTHER=1");
  // Time for the page to draw the answer, if it were to.
  await row(page, "OTHER")
    .waitFor({ timeout: 4000 })
    .catch(() => {});
  await page.mouse.up();
  await row(page, "A").waitFor();
  await row(page, "OTHER").waitFor();
});

test("the shell's hooks wait for Allow, and a file that they load shows no value", async (t) => {
  const zshrc = "chpwd() { [[ ! -f .nvmrc ]] || export NODE=$(<.nvmrc); [[ ! -f vars ]] || source ./vars }";
  const given = { ".zshrc": zshrc, "app/.nvmrc": "18", "app/vars": "export KEY=canary" };
  const { page } = await open(t, browser, "Folder", { files: given, args: IN_APP });
  const texts = files(page).locator("pre:visible");
  await texts.first().waitFor();
  assert.deepEqual((await texts.allTextContents()).sort(), ["18", "KEY=••••••••\n"]);
  await shows(layers(page), /^hooksnot loaded: not allowed yet$/);
  await press(page, "Deny");
  await shows(layers(page), /^hooksnot loaded: denied$/);
  await press(page, "Allow");
  await shows(row(page, "NODE").locator("summary"), /hooks~\/\.zshrc:1$/);
});

test("a folder that another repository has replaced says why it is blocked again", async (t) => {
  const { page, home } = await open(t, browser, "Folder", { files: { "app/.env": "A=1" }, args: IN_APP });
  const run = (script) => execFileSync("sh", ["-c", script], home.options);
  run("git init -q app");
  home.envrig("allow", "--dotenv", "-C", "app");
  await row(page, "A").waitFor();
  run("git init -q other && echo B=1 >other/.env && mv app old && mv other app");
  await page.reload();
  await shows(page.getByRole("alert"), "not the one that you allowed");
});

test("the deny editor merges a conflict, follows a file that repeats a pattern, and asks about PATH", async (t) => {
  const { page, home } = await open(t, browser, "Environment", { files: { [SETTINGS]: "shell.deny = ['A', 'A']" } });
  const patterns = page.getByLabel("Deny patterns, one");
  const holds = (text) => eventually(`the field holds ${text}`, async () => (await patterns.inputValue()) === text);
  await holds("A");
  home.write(SETTINGS, "shell.deny = ['A', 'B', 'B']");
  await holds("A\nB");

  await patterns.fill("A\nB\nMINE");
  home.write(SETTINGS, "shell.deny = ['B', 'THEIRS']");
  await page.getByText("added THEIRS, removed A").waitFor();
  await press(page, "Merge");
  await holds("B\nMINE\nTHEIRS");
  await press(page, "Save");
  await eventually("it is saved", () => /B.*MINE.*THEIRS/s.test(home.read(SETTINGS)));

  await patterns.fill("*ATH");
  await shows(page.locator("#deny-results"), "removes PATH");
  await press(page, "Save");
  await page.getByText("Nothing is saved yet.").waitFor();
  assert.doesNotMatch(home.read(SETTINGS), /ATH/);
  await press(page, "Save anyway");
  await eventually("it is saved", () => home.read(SETTINGS).includes("*ATH"));
});

test("a burst of changes makes few requests, and the last one shows", async (t) => {
  const { page, home } = await open(t, browser, "Environment", { files: { ".zshrc": "export FIRST=1" } });
  await row(page, "FIRST").waitFor();
  const held = [];
  await page.route("**/api/env", (route) => held.push(route));
  for (let count = 0; count < 5; count++) for (const name of ["Show values", "Hide values"]) await press(page, name);
  assert.equal(held.length, 1);
  home.write(".zshrc", "export LAST=1");
  await page.unroute("**/api/env");
  await row(page, "LAST").waitFor();
});

test("the chart is marked once the start-up files change", async (t) => {
  const { page, home } = await open(t, browser, "Health", { files: { ".zshrc": "sleep 0.1" } });
  const mark = page.getByText("have changed since this was measured");
  await page.getByRole("heading", { name: "Slowest lines" }).waitFor();
  assert(!(await mark.isVisible()));
  home.write(".zshrc", "\nsleep 0.2");
  await mark.waitFor();
  await press(page, "Measure again");
  await mark.waitFor({ state: "hidden" });
});

test("an error shows its commands as code, and goes when its cause is mended", async (t) => {
  const { page, home } = await open(t, browser, "Environment", { files: { [SETTINGS]: "shell.deny = ['A[']" } });
  await page.getByRole("alert").waitFor();
  // The server's first report of changes may take a toast away.
  await eventually("the error shows", async () => {
    if ((await page.locator(".toast code").count()) > 0) return true;
    await press(page, "Reload");
    await page.locator("[aria-busy]").waitFor({ state: "detached" });
    return false;
  });
  assert.doesNotMatch(await page.locator("body").textContent(), /`/);
  home.write(SETTINGS, "");
  await page.locator(".toast").waitFor({ state: "detached" });
});

test("the folder field ignores spaces around a path", async (t) => {
  const { page } = await open(t, browser, "Folder", { files: { "app/.env": "A=1" } });
  await page.getByRole("combobox", { name: "Folder" }).fill(" ~/app ");
  await press(page, "Show");
  await shows(files(page), "~/app/.env");
});

test("a value from a program whose inputs are unknown is marked, and a syntax error is named", async (t) => {
  const zshrc = ["export ASKED=$(perl -e 'print 1')", "export PLAIN=1", "if then fi ("];
  const { page } = await open(t, browser, "Folder", { files: { ".zshrc": zshrc.join("\n") } });
  await shows(row(page, "ASKED").locator("summary"), "may be out of date: from perl");
  assert.doesNotMatch(await row(page, "PLAIN").innerText(), /out of date/);
  await shows(page.locator(".notice:visible"), /\.zshrc:[34]/);
});
