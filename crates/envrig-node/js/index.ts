import { type ChildProcess, spawn as start } from "node:child_process";

import { call, callSync, subscribe } from "./calls.js";
import { warnOfFailures } from "./errors.js";
import type {
  AllowOptions,
  Checkup,
  Command,
  CommandOptions,
  Environment,
  FolderOptions,
  Options,
  Project,
  ResolveOptions,
  SpawnOptions,
  StrictOptions,
  Summary,
  SummaryOptions,
  Update,
  Watcher,
  Which,
  Why,
  WhyOptions,
} from "./types.js";

export { fixPath, shellEnv, shellEnvSync, shellPath, shellPathSync } from "./drop-in.js";
export { session } from "./session.js";
export type * from "./types.js";

/**
 * The environment that a new terminal would show in a folder: from the cache, if no input has changed.
 * A layer that fails does not fail the call: see `diagnostics`.
 */
export function resolve(options: ResolveOptions = {}): Promise<Environment> {
  return call("resolve", null, options);
}

/** `resolve`, blocking. */
export function resolveSync(options: ResolveOptions = {}): Environment {
  return callSync("resolve", null, options);
}

/** Runs every layer again now, and voids what other programs have cached. For a change that no file shows. */
export function reload(options: StrictOptions = {}): Promise<Environment> {
  return call("reload", null, options);
}

/** What starts the program that the environment's PATH has for `name`, on every system. Arguments stay text. */
export function program(name: string, args: readonly string[] = [], options: ResolveOptions = {}): Promise<Command> {
  return call("program", name, { ...options, args } as ResolveOptions);
}

/** Starts that program, in its folder and environment. `signal` also ends it. */
export async function spawn(
  name: string,
  args: readonly string[] = [],
  options: SpawnOptions = {},
): Promise<ChildProcess> {
  const { stdio, detached, windowsHide, ...rest } = options;
  const found = await program(name, args, rest);
  warnOfFailures(found.diagnostics);
  const { cwd, env, windowsVerbatimArguments } = found;
  const own = { stdio, detached, signal: rest.signal, windowsHide: windowsHide ?? true };
  return start(found.program, found.args, { ...own, cwd, env, windowsVerbatimArguments });
}

/** What runs a command line in the user's shell, with its functions and aliases. It does not run the line. */
export function command(line: string, options: CommandOptions = {}): Promise<Command> {
  return call("command", line, options);
}

/** Each layer, file and line that set a variable, and which won. */
export function why(name: string, options: WhyOptions = {}): Promise<Why> {
  return call("why", name, options);
}

/** The files that a command's name could run. */
export function which(name: string, options: StrictOptions = {}): Promise<Which> {
  return call("which", name, options);
}

/** Problems in the start-up files, PATH and the project, each with its fix. */
export function doctor(options: Options = {}): Promise<Checkup> {
  return call("doctor", null, options);
}

/** A description of this host for a model's system prompt. */
export function summary(options: SummaryOptions = {}): Promise<Summary> {
  return call("summary", null, options);
}

/** The project files that apply in a folder, and whether each may load. It runs none of them. */
export function project(options: FolderOptions = {}): Promise<Project> {
  return call("project", null, options);
}

/** Lets the project's files load. They run code, so ask the user first. */
export function allow(options: AllowOptions = {}): Promise<Project> {
  return call("allow", null, options);
}

/** Stops the project's files from loading, and the warnings about them. */
export function deny(options: FolderOptions = {}): Promise<Project> {
  return call("deny", null, options);
}

type Listener = (update: Update) => void;

/** Calls `listener` with the environment, and again whenever it changes. The process lives until the watch closes. */
export function watch(listener: Listener): Watcher;
export function watch(options: Options, listener: Listener): Watcher;
export function watch(first: Options | Listener, second?: Listener): Watcher {
  if (typeof first === "function" && second === undefined) return subscribe({}, first);
  return subscribe(first as Options, second as Listener);
}
