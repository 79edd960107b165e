// The guards that only a browser can show. `tests/it/ui` has those of the server.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { eventually, go, launchBrowser, newPane, open, press, row, shows, start, type } from "./support.js";

const browser = await launchBrowser();
after(() => browser.close());

test("the redirect file opens the page, the link works once, and a reload keeps working", async (t) => {
  const files = { browser: '#!/bin/sh\nprintf %s "$1" >opened\n' };
  const { page, context, server, home } = await start(t, browser, { files, env: { BROWSER: "./browser" }, args: [] });
  const link = await server.link();
  await eventually("the browser is asked", () => home.read("opened") !== "");
  await page.goto(pathToFileURL(home.read("opened")).href, { waitUntil: "commit" });
  await row(page, "PATH").waitFor();
  assert.equal(page.url(), link.split("#")[0]);
  await page.reload();
  await row(page, "PATH").waitFor();

  const other = await context.newPage();
  await other.goto(link);
  await other.getByText("This tab needs a new link").waitFor();
  await other.goto(await server.newLink());
  await row(other, "PATH").waitFor();

  await server.stop();
  await shows(page.getByRole("alert"), "lost its server");
});

test("the key is in no address and no cookie, and the page asks no other server", async (t) => {
  const { page, context, server } = await start(t, browser);
  const addresses = [];
  page.on("request", (request) => addresses.push(request.url().split("#")[0]));
  page.on("websocket", (socket) => addresses.push(socket.url()));
  await page.goto(await server.link());
  await go(page, "Terminals");
  await newPane(page);
  const key = await page.evaluate(() => sessionStorage.getItem("key"));
  assert.match(key, /^[0-9a-f]{64}$/);
  assert(addresses.some((address) => address.startsWith("ws:")));
  for (const address of addresses) {
    assert.equal(new URL(address).host, new URL(page.url()).host);
    assert(!address.includes(key) && !address.includes("?"), address);
  }
  assert.deepEqual(await context.storageState(), { cookies: [], origins: [] });
});

test("names, values, paths and identities that hold markup stay text", async (t) => {
  const [markup, folder] = ["<img src=x onerror=alert(1)><b>bold</b>", "<b>folder<i>"];
  const files = {
    ".zshrc": `export VALUE='${markup}'; source ~/'${folder}'/rc`,
    [`${folder}/rc`]: `PATH=~/'${folder}/gone':$PATH; sleep 0.5`,
    [`${folder}/.env`]: "A=1",
  };
  const options = { files, env: { "<b>NAME": "1" }, args: ["--no-open", "-C", folder] };
  const { page } = await open(t, browser, "Environment", options);
  const view = page.locator(".view:not([hidden])");
  await press(page, "Show values");
  assert.equal(await row(page, "VALUE").locator("summary .text").textContent(), markup);
  await page.getByLabel("Deny patterns, one").fill("<b>*");
  await shows(page.locator("#deny-results code"), "<b>NAME");
  await go(page, "Folder");
  await shows(view, `~/${folder}/.env`);
  await go(page, "Health");
  await shows(view.locator(".notice"), `~/${folder}/gone`);
  await shows(view.locator(".bars"), `~/${folder}/rc`);
  await go(page, "Terminals");
  const pane = await newPane(page);
  await shows(pane.getByRole("heading"), `~/${folder}`);
  await type(pane, `printf '\\e]16162;E;{"ENVRIG_AGENT_ID":"<b>x"}\\a%s\\n' $VALUE; cat`);
  await shows(pane, "The identity was not changed");
  await shows(pane.locator(".xterm-rows"), markup);
  assert.equal(await page.locator("main :is(b, i, img), .agent").count(), 0);
});

test("the policy stops markup and inline code, should any get in", async (t) => {
  const { page, faults } = await open(t, browser, "Environment");
  const allowed = await page.evaluate(() => {
    const attempts = {
      markup: () => document.body.insertAdjacentHTML("beforeend", "<b>"),
      script: () => Object.assign(document.createElement("script"), { text: "1" }),
      handler: () => document.body.setAttribute("onclick", "1"),
    };
    document.body.setAttribute("style", "display: none");
    return Object.keys(attempts).filter((name) => {
      try {
        attempts[name]();
        return true;
      } catch {
        return false;
      }
    });
  });
  assert.deepEqual(allowed, []);
  assert(await page.locator("body").isVisible());
  await eventually("the browser reports it", () => faults.some((fault) => fault.includes("style-src")));
  faults.length = 0;
});

test("another site can neither frame the page nor use its link", async (t) => {
  const { page, server, faults } = await start(t, browser);
  const link = await server.link();
  const site = http.createServer((_, response) => response.end(`<!doctype html><iframe src="${link}"></iframe>`));
  t.after(() => site.close());
  await once(site.listen(0, "127.0.0.1"), "listening");
  await page.goto(`http://127.0.0.1:${site.address().port}/`);
  await eventually("the frame is refused", () => faults.some((fault) => fault.includes("frame-ancestors")));
  faults.length = 0;
  await page.evaluate(async (link) => {
    const [address, token] = link.split("#");
    await fetch(`${address}login`, { method: "POST", mode: "no-cors", body: JSON.stringify({ token }) }).catch(
      () => {},
    );
  }, link);
  await page.goto(link);
  await row(page, "PATH").waitFor();
});

test("the vendored files are those of the packages that package.json names", () => {
  const copies = {
    "xterm.mjs": "xterm/lib/xterm.mjs",
    "xterm.css": "xterm/css/xterm.css",
    "LICENSE-xterm": "xterm/LICENSE",
    "addon-fit.mjs": "addon-fit/lib/addon-fit.mjs",
    "LICENSE-addon-fit": "addon-fit/LICENSE",
    "addon-unicode11.mjs": "addon-unicode11/lib/addon-unicode11.mjs",
    "LICENSE-addon-unicode11": "addon-unicode11/LICENSE",
  };
  const read = (file) => fs.readFileSync(new URL(`../../${file}`, import.meta.url));
  for (const [name, source] of Object.entries(copies)) {
    const [from, to] = [`node_modules/@xterm/${source}`, `src/ui/page/vendor/${name}`];
    assert(read(from).equals(read(to)), `run: cp ${from} ${to}`);
  }
});
