// The calls of shell-env, shell-path and fix-path. Like those, they fail only for a shell that the caller names.

import { call, callSync } from "./calls.js";
import { warn, warnOfFailures } from "./errors.js";
import type { Environment, EnvrigError, ResolveOptions, Variables } from "./types.js";

/** Any folder will do for PATH, and the current one may be gone. */
const ONLY_PATH: ResolveOptions = { cwd: "/", only: "PATH" };

/** The variables of the user's login shell, without any project's. */
export async function shellEnv(shell?: string): Promise<Variables> {
  return variables({}, shell);
}

/** `shellEnv`, blocking. */
export function shellEnvSync(shell?: string): Variables {
  return variablesSync({}, shell);
}

/** The PATH of the user's login shell. */
export async function shellPath(options?: { shell?: string | undefined }): Promise<string> {
  return pathOf(await variables(ONLY_PATH, options?.shell));
}

/** `shellPath`, blocking. */
export function shellPathSync(options?: { shell?: string | undefined }): string {
  return pathOf(variablesSync(ONLY_PATH, options?.shell));
}

/** Sets `process.env.PATH` to the PATH of the user's login shell. No entry is lost. */
export function fixPath(): void {
  const path = shellPathSync();
  if (path) process.env.PATH = path;
}

function variables(options: ResolveOptions, shell: string | undefined): Promise<Variables> {
  return call<Environment>("resolve", null, forShell(options, shell)).then(accept, (error) => fallBack(error, shell));
}

function variablesSync(options: ResolveOptions, shell: string | undefined): Variables {
  try {
    return accept(callSync("resolve", null, forShell(options, shell)));
  } catch (error) {
    return fallBack(error as EnvrigError, shell);
  }
}

function forShell(options: ResolveOptions, shell: string | undefined): ResolveOptions {
  return { ...options, project: false, ...(shell ? { shell, strict: true } : {}) };
}

function accept({ env, diagnostics }: Environment): Variables {
  warnOfFailures(diagnostics);
  return env;
}

function fallBack(error: EnvrigError, shell: string | undefined): Variables {
  if (shell && error.code !== "unsupported-platform") throw error;
  warn({ code: error.code, message: `${error.message}. Using process.env instead` });
  return process.env as Variables;
}

function pathOf(env: Variables): string {
  return env.PATH ?? "";
}
