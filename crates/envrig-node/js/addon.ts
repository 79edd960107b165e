// Finds and loads this platform's binaries, at the first call. Bundlers leave a name that is made at run time alone.

import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

import { failure } from "./errors.js";

/** See `src/lib.rs`. */
export interface Addon {
  call(request: string): string;
  cached(request: string): string | null;
  start(request: string, done: (reply: string) => void): string | null;
  watch(request: string, listener: (reply: string) => void): { close(): void } | string;
  run(request: string, listener: (output: Buffer, reply: string | null) => void): { cancel(): void } | string;
  exec(program: string, args: string[]): string;
}

interface Loaded {
  addon: Addon;
  /** The native `envrig`, which is beside the addon. */
  command: string;
}

let loaded: Loaded | undefined;

export function load(): Loaded {
  if (loaded) return loaded;
  const name = `envrig-${process.platform}-${process.arch}${process.platform === "linux" ? `-${libc()}` : ""}`;
  try {
    // CommonJS has no `import.meta`.
    const here = import.meta.url ? fileURLToPath(import.meta.url) : __filename;
    const require = createRequire(here);
    const folder = locate(name, here, require);
    // Electron can load an addon from an archive, but no system can start a program in one.
    const unpacked = folder.replace(/\.asar(?=[\\/])/, ".asar.unpacked");
    const command = join(unpacked, process.platform === "win32" ? "envrig.exe" : "envrig");
    loaded = { addon: new (require(join(folder, "envrig.node")).Addon)(command), command };
    return loaded;
  } catch (error) {
    const reason = String(error instanceof Error ? error.message : error).split("\n")[0];
    throw failure("unsupported-platform", `envrig cannot load its binaries from the folder ${name}. ${reason}`);
  }
}

/** A program names its loader near its start. `process.report` would tell too, but takes far longer. */
function libc(): string {
  const start = Buffer.alloc(2048);
  try {
    const file = openSync(process.execPath, "r");
    readSync(file, start);
    closeSync(file);
  } catch {
    // The usual one is the best guess.
  }
  return start.includes("/ld-musl-") ? "musl" : "gnu";
}

function locate(name: string, here: string, require: NodeJS.Require): string {
  const places = [
    // In the package, or beside a bundle,
    () => dirname(here),
    // or beside an executable that holds the bundle,
    () => dirname(process.execPath),
    // or in the package, which a bundle has installed above it.
    () => dirname(require.resolve(["envrig", "package.json"].join("/"))),
  ];
  for (const place of places) {
    try {
      if (existsSync(join(place(), name, "envrig.node"))) return join(place(), name);
    } catch {
      // The package is not installed.
    }
  }
  throw new Error("This build of the package lacks that platform, or the folder was not copied beside the bundle");
}
