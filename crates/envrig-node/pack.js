// Lays out a folder for `npm pack`. For scripts/packages.
//   node pack.js FOLDER VERSION            the package `envrig`
//   node pack.js FOLDER VERSION PLATFORM   the manifest of a platform's package

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { buildSync } from "esbuild";

const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64-gnu", "linux-x64-gnu", "win32-x64"];
const here = fileURLToPath(new URL(".", import.meta.url));
const [folder, version, platform] = process.argv.slice(2);
if (!folder || !version) throw new Error("Usage: node pack.js FOLDER VERSION [PLATFORM]");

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
  writeFileSync(join(folder, "index.d.mts"), 'export * from "./types/js/index.js";\n');
}

/** @returns {object} */
function mainManifest() {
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
    files: ["*.?js", "index.d.mts", "types/js/{index,types,drop-in}.d.ts", "LICENSE-*"],
    optionalDependencies: Object.fromEntries(PLATFORMS.map((name) => [`envrig-${name}`, version])),
  };
}

/**
 * @param {string} platform
 * @returns {object}
 */
function platformManifest(platform) {
  if (!PLATFORMS.includes(platform)) throw new Error(`${platform} is not among the optional dependencies`);
  const [os, cpu, libc] = platform.split("-");
  return {
    name: `envrig-${platform}`,
    description: `The binaries of envrig for ${platform}`,
    os: [os],
    cpu: [cpu],
    ...(libc ? { libc: ["glibc"] } : {}),
    // Yarn would keep it in a zip file, from which no program can start.
    preferUnplugged: true,
  };
}

mkdirSync(folder, { recursive: true });
if (!platform) compile(folder);
// npm's provenance needs the repository, which only the release workflow knows.
const repository = process.env.GITHUB_REPOSITORY && `github:${process.env.GITHUB_REPOSITORY}`;
const fields = platform ? platformManifest(platform) : mainManifest();
const manifest = { ...fields, version, license: "MIT OR Apache-2.0", engines: { node: ">=18" }, repository };
writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
