// node pack.js FOLDER VERSION: lays out the package for `npm pack`, beside the binaries that scripts/packages built.
//
// Those are inside it, in a folder for each platform. A dependency's name would be looked up in a registry, where it
// may be anyone's.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { buildSync } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const [folder, version] = process.argv.slice(2);
if (!folder || !version) throw new Error("Usage: node pack.js FOLDER VERSION");

/** @param {string} folder */
function compile(folder) {
  /** @type {import("esbuild").BuildOptions} */
  const common = { absWorkingDir: here, bundle: true, platform: "node", target: "node18" };
  /** @type {import("esbuild").BuildOptions} */
  const commonJs = { ...common, format: "cjs", define: { "import.meta.url": "undefined" } };
  buildSync({ ...common, format: "esm", entryPoints: ["js/index.ts"], outfile: join(folder, "index.mjs") });
  buildSync({ ...commonJs, entryPoints: ["js/index.ts"], outfile: join(folder, "index.cjs") });
  buildSync({ ...commonJs, entryPoints: ["js/bin.ts"], outfile: join(folder, "bin.cjs") });
  const emit = ["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--outDir", join(folder, "types")];
  execFileSync(process.execPath, [join(here, "../../node_modules/typescript/bin/tsc"), "-p", here, ...emit], {
    stdio: "inherit",
  });
  // An app need not have Node's own types. What `spawn` takes and gives is then `any`.
  for (const file of ["index.d.ts", "types.d.ts"].map((name) => join(folder, "types/js", name))) {
    writeFileSync(file, readFileSync(file, "utf8").replace(/^import .*"node:/gm, "// @ts-ignore\n$&"));
  }
  writeFileSync(join(folder, "index.d.mts"), 'export * from "./types/js/index.js";\n');
}

/** @returns {object} */
function fields() {
  const types = "./types/js/index.d.ts";
  return {
    name: "envrig",
    description: "The environment that a new terminal would show in a folder: exact, cached and explained",
    keywords: ["environment", "shell", "path", "electron", "shell-env", "fix-path", "direnv", "dotenv"],
    type: "commonjs",
    main: "./index.cjs",
    types,
    exports: {
      ".": {
        // Bundlers take `module` for `require` too. That file works in a bundle of either format.
        module: { types: "./index.d.mts", default: "./index.mjs" },
        import: { types: "./index.d.mts", default: "./index.mjs" },
        default: { types, default: "./index.cjs" },
      },
      "./package.json": "./package.json",
    },
    bin: { envrig: "bin.cjs" },
    files: ["*.?js", "index.d.mts", "types/js/{index,types,drop-in,session}.d.ts", "LICENSE-*", "envrig-*/**"],
    // Yarn would keep it in a zip file, from which no program can start.
    preferUnplugged: true,
  };
}

compile(folder);
// npm's provenance needs the repository, which only the release workflow knows.
const repository = process.env.GITHUB_REPOSITORY && `github:${process.env.GITHUB_REPOSITORY}`;
const manifest = { ...fields(), version, license: "MIT OR Apache-2.0", engines: { node: ">=18" }, repository };
writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
