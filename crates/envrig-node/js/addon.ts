// Finds and loads this platform's package, at the first call. Bundlers leave a name that is made at run time alone.

import { createRequire } from "node:module";

import { failure } from "./errors.js";

/** See `src/lib.rs`. */
export interface Addon {
  call(request: string): string;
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
  const name = `envrig-${process.platform}-${process.arch}${process.platform === "linux" ? "-gnu" : ""}`;
  try {
    // CommonJS has no `import.meta`.
    const require = createRequire(import.meta.url ?? __filename);
    const file = locate(require, `${name}/envrig.node`);
    // Electron can load an addon from an archive, but no system can start a program in one.
    const folder = file.slice(0, -"envrig.node".length).replace(/\.asar(?=[\\/])/, ".asar.unpacked");
    const command = `${folder}envrig${process.platform === "win32" ? ".exe" : ""}`;
    loaded = { addon: new (require(file).Addon)(command), command };
    return loaded;
  } catch (error) {
    const reason = String(error instanceof Error ? error.message : error).split("\n")[0];
    throw failure(
      "unsupported-platform",
      `envrig cannot load its binary from the optional dependency ${name}. ${reason}`,
    );
  }
}

function locate(require: NodeJS.Require, file: string): string {
  const ways = [
    () => require.resolve(file),
    // In a bundle: a copy of the package beside it,
    () => require.resolve(`./${file}`),
    // or, with pnpm, the one that only envrig's own folder can reach.
    () => createRequire(require.resolve("envrig/package.json")).resolve(file),
  ];
  for (const way of ways) {
    try {
      return way();
    } catch {
      // The next way may find it.
    }
  }
  throw new Error("It is not installed, or does not exist for this platform");
}
