// The results are the objects that the command prints with `--json`, so their fields are spelt as there.

import type { SpawnOptions as NodeSpawnOptions } from "node:child_process";

/** A folder, a file, or a pattern of names; or several. */
type OneOrMore = string | readonly string[];

/** Variables by name. `console.log` shows only the names. */
export type Variables = Record<string, string>;

export interface FolderOptions {
  /** The folder to answer for. The current one by default. */
  cwd?: string | URL | undefined;
  /** Rejects the call with an `AbortError`, or closes the watch. A shell that has started goes on, for the cache. */
  signal?: AbortSignal | undefined;
}

export interface AllowOptions extends FolderOptions {
  /**
   * Whether the project's `.env` is exported from now on. Without this, the last choice stays.
   * An exported `.env` hides `.env.test`, so tests may use the database that it names.
   */
  dotenv?: boolean | undefined;
}

/** The options of `envrig run`. */
export interface Options extends FolderOptions {
  /** `false` leaves out the project's layers. */
  project?: boolean | undefined;
  /** Variables to set after all layers. */
  set?: Readonly<Record<string, string | undefined>> | undefined;
  /** Names or globs to remove after all layers and `set`. */
  unset?: OneOrMore | undefined;
  /** `.env` files to load above the project's layers. They need no `allow`. */
  dotenv?: OneOrMore | undefined;
  /** Whether an allowed project's `.env` is exported, in place of the setting `providers.export_dotenv`. */
  exportDotenv?: boolean | undefined;
  /** Layers may change only the names that match these globs. */
  only?: OneOrMore | undefined;
  /** The names that match these globs keep the value that this process has. */
  keep?: OneOrMore | undefined;
  /** Layers may change only what finds and fetches tools: PATH, proxies, certificates and the like. No tokens. */
  tools?: boolean | undefined;
  /** `"NAME"` or `"NAME=FROM"`: variables to hand on from the layers, whatever `tools` and `only` say. */
  pass?: OneOrMore | undefined;
  /** For commands that a model writes: no editor, pager or password prompt, and no alias that hides a program. */
  agent?: boolean | undefined;
  /** The shell to ask, in place of the user's. */
  shell?: string | undefined;
  /** How long the shell and each provider may take, in milliseconds. */
  timeout?: number | undefined;
}

export interface StrictOptions extends Options {
  /** Fail if a layer does, instead of answering with a diagnostic. */
  strict?: boolean | undefined;
}

export interface ResolveOptions extends StrictOptions {
  /**
   * How long to wait in all, in milliseconds. Past it, the answer is an older one or a fallback, with a
   * `deadline-passed` diagnostic. The shell goes on, for the next call.
   */
  deadline?: number | undefined;
}

/** With those of Node's own `spawn` that envrig does not decide. `windowsHide` is `true` by default. */
export interface SpawnOptions extends ResolveOptions, Pick<NodeSpawnOptions, "stdio" | "detached" | "windowsHide"> {}

export interface WhyOptions extends StrictOptions {
  /** Include values. Without this they are `null`, except for PATH. */
  showValues?: boolean | undefined;
}

export interface CommandOptions extends ResolveOptions {
  /** Text for the line to use. As with `sh -c`, the first is `$0` and the second `$1`. */
  args?: readonly string[] | undefined;
  /** `false` leaves the user's aliases out. */
  aliases?: boolean | undefined;
}

/** `cwd` is where a new session starts. */
export interface SessionOptions extends Omit<Options, "signal"> {
  /** The name for `envrig run --session`, which may be any text. By default it is a new one. */
  name?: string | undefined;
}

export interface RunOptions extends Pick<CommandOptions, "args" | "aliases"> {
  /** Moves the session before the line. */
  cwd?: string | URL | undefined;
  /** After this many milliseconds, the line and all that it has started are ended. */
  timeout?: number | undefined;
  /** Ends the line as the time limit would. The result then has `cancelled`. */
  signal?: AbortSignal | undefined;
  /** Gets all of the output as it comes. */
  onOutput?: ((chunk: Uint8Array) => void) | undefined;
  /** How many bytes of the output are kept, half from its start and half from its end. 1 MiB by default. */
  outputLimit?: number | undefined;
}

export interface Session {
  readonly name: string;
  /** Runs a line with no input and no terminal. A line that fails is no error, and a background job lives on. */
  run(line: string, options?: RunOptions): Promise<Finished>;
  /** Forgets the session. Returns whether it had begun. */
  end(): boolean;
}

/** How a line has ended. */
export interface Finished extends Report {
  /** A `Buffer` with stdout and stderr, in the order of writing. */
  output: Uint8Array;
  /** How many bytes are left out of its middle. A line there says so. */
  omitted: number;
  /** As a shell gives it. `null` after the time limit, or if it was cancelled. */
  status: number | null;
  timed_out: boolean;
  cancelled: boolean;
  /** Where it left the session. */
  folder: string;
}

export interface SummaryOptions extends Options {
  /** The format of `text`. `"toml"` by default. */
  format?: "toml" | "markdown" | undefined;
}

/** What a call throws. It holds no variable's value. Later releases may add codes. */
export interface EnvrigError extends Error {
  name: "EnvrigError";
  /** For `strict`, it is the code of the diagnostic that stopped the call. */
  code: "invalid-input" | "settings-broken" | "io" | "unsupported-platform" | "internal" | (string & {});
  /** For `strict`, the diagnostics that the answer would have had. */
  diagnostics: Diagnostic[];
}

/** Something that the user should know about an answer. Only `code` is stable. */
export interface Diagnostic {
  code: string;
  message: string;
  fix: string | null;
  /** Whether a layer is missing or old because of it. */
  failure: boolean;
}

interface Report {
  version: number;
  diagnostics: Diagnostic[];
}

type Effect = "set" | "unset" | "denied" | "kept";

/** The environment that a new terminal would show in a folder. */
export interface Environment extends Report {
  env: Variables;
  folder: string;
  /** The names that this process has and the result lacks. */
  unset: string[];
  /** The names whose value is the one that this process has. */
  inherited: string[];
  path_source: "login-shell" | "fallback-dirs" | "inherited" | "registry";
  /** Lowest first. */
  layers: { name: string; changes: { name: string; effect: Effect; reason: string | null }[] }[];
}

/** For `spawn(program, args, { cwd, env, windowsVerbatimArguments })`. Start it soon, and ask anew for the next. */
export interface Command extends Report {
  program: string;
  args: string[];
  cwd: string;
  env: Variables;
  windowsVerbatimArguments: boolean;
}

interface Location {
  file: string;
  line: number | null;
}

interface Origin {
  layer: string;
  location: Location | null;
  /** The line that called the function. */
  caller: Location | null;
  /** The lines that sourced that file, innermost first. */
  loaded_by: Location[];
  seconds: number | null;
}

interface PathEntry {
  folder: string;
  origin: Origin;
  well_known: boolean;
}

export interface Why extends Report {
  name: string;
  is_set: boolean;
  value: string | null;
  causes: { origin: Origin; effect: Effect; value: string | null; reason: string | null; wins: boolean }[];
  /** The programs that gave the value. The cache cannot see when their answer changes. */
  unwatched_programs: string[];
  /** Only for PATH. */
  entries: PathEntry[] | null;
}

export interface Which extends Report {
  name: string;
  /** The one that runs comes first. Empty if there is none. */
  programs: { file: string; entry: PathEntry | null }[];
  is_alias: boolean;
  is_function: boolean;
}

export interface Checkup extends Report {
  shells: string[];
  probe_failed: boolean;
  findings: (Diagnostic & { in_this_launch: boolean; in_bare_launch: boolean })[];
}

export interface Summary extends Report {
  /** For a model's system prompt. */
  text: string;
  environment: {
    os: string;
    arch: string;
    shell: { name: string; path: string; version: string | null; functions: string[] } | null;
    command_shell: string | null;
    tools: Record<string, string | null>;
    variables: Record<string, string>;
    project: {
      pins: Record<string, string>;
      package_managers: string[];
      virtualenv: { path: string; active: boolean } | null;
    } | null;
  } | null;
  override: string | null;
}

export interface Project extends Report {
  /** The folders that `allow` and `deny` decide on, nearest first. */
  folders: string[];
  files: {
    path: string;
    layer: string;
    trust: "allowed" | "blocked" | "denied" | "refused" | "not-installed" | "disabled" | "not-exported" | "tracked";
  }[];
  /** Why a `.env` is not exported, or a virtualenv not activated. */
  notes: Diagnostic[];
}

/** The environment at the start of a watch or after a change, or why there is none. The watch goes on either way. */
export type Update =
  | (Report & { event: "start" | "change"; changed: string[]; path: string; env: Variables })
  | (Report & { event: "error"; error: EnvrigError });

export interface Watcher {
  /** Ends the watch. The listener is not called again. */
  close(): void;
}
