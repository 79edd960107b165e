// Takes docs/ui.png, in a throwaway home: `scripts/page screenshot`.

import { go, launchBrowser, open, press, row } from "./support.js";

const files = {
  ".zshrc": [
    "export GOPATH=$HOME/go",
    "export PATH=$HOME/.cargo/bin:$PATH",
    "export DATABASE_URL=postgres://localhost/dev",
    "source ~/.nvm/nvm.sh",
    "chpwd() { [[ ! -f .nvmrc ]] || export NODE_VERSION=$(<.nvmrc) }",
  ].join("\n"),
  ".nvm/nvm.sh": "export NVM_DIR=$HOME/.nvm",
  "src/shop/.nvmrc": "22",
  "src/shop/.env": "SECRET_KEY=example",
  "src/shop/.venv/pyvenv.cfg": "",
  "src/shop/.envrc": "export GOPATH=$PWD/.go PORT=8080 DATABASE_URL=postgres://localhost/shop\nPATH_add bin",
};
const browser = await launchBrowser();
const cleanUps = [];
try {
  const looks = { viewport: { width: 1200, height: 900 }, colorScheme: "dark" };
  const options = { files, env: { LOGNAME: "tester" }, args: ["--no-open", "-C", "src/shop"], ...looks };
  const { page } = await open({ after: (cleanUp) => cleanUps.push(cleanUp) }, browser, "Environment", options);
  await go(page, "Folder");
  await press(page, "Allow");
  await row(page, "PORT").waitFor();
  await page.locator(".toast").waitFor({ state: "detached" });
  await page.mouse.move(0, 0);
  await page.screenshot({ path: new URL("../../docs/ui.png", import.meta.url).pathname });
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
  await browser.close();
}
