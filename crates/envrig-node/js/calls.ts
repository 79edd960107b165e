// The three ways to ask the addon: blocking, on a thread, and for as long as a watch lasts.

import { fileURLToPath } from "node:url";

import { load } from "./addon.js";
import { aborted, failure } from "./errors.js";
import { launch } from "./launch.js";
import type { EnvrigError, FolderOptions, Update, Watcher } from "./types.js";

type Reply<T> = { value: T } | { error: EnvrigError };

export function callSync<T>(name: string, subject: string | null, options: FolderOptions): T {
  const text = request(name, subject, options);
  return unwrap(parse<T>(load().addon.call(text)));
}

export function call<T>(name: string, subject: string | null, options: FolderOptions): Promise<T> {
  return new Promise((resolve, reject) => {
    const text = request(name, subject, options);
    const hit = load().addon.cached(text);
    if (hit) return resolve(unwrap(parse<T>(hit)));
    const refusal = load().addon.start(text, (answer) => {
      release();
      const reply = parse<T>(answer);
      if ("error" in reply) reject(reply.error);
      else resolve(reply.value);
    });
    if (refusal) unwrap(parse(refusal));
    const release = keepAlive(options.signal, (signal) => reject(aborted(signal)));
  });
}

export function subscribe(options: FolderOptions, listener: (update: Update) => void): Watcher {
  if (typeof listener !== "function") throw failure("invalid-input", "the listener must be a function");
  const text = request("watch", null, options);
  let isOpen = true;
  const watch = load().addon.watch(text, (answer) => {
    if (!isOpen) return;
    const reply = parse<Update>(answer);
    // After a panic nothing more will come.
    if ("error" in reply && reply.error.code === "internal") close();
    listener("error" in reply ? { version: 1, diagnostics: [], event: "error", error: reply.error } : reply.value);
  });
  if (typeof watch === "string") return unwrap(parse<never>(watch));
  const close = (): void => {
    isOpen = false;
    release();
    watch.close();
  };
  const release = keepAlive(options.signal, close);
  return { close };
}

/** Holds the event loop until the signal aborts, or the function that this returns is called. */
export function keepAlive(signal: AbortSignal | undefined, onAbort: (signal: AbortSignal) => void): () => void {
  // The timer also keeps `onAbort`, and so a watch, from being collected.
  const timer = setInterval(() => abort, 2 ** 30);
  const release = (): void => {
    clearInterval(timer);
    signal?.removeEventListener("abort", abort);
  };
  const abort = (): void => {
    release();
    if (signal) onAbort(signal);
  };
  signal?.addEventListener("abort", abort);
  return release;
}

export function request(name: string, subject: string | null, options: FolderOptions): string {
  if (typeof options !== "object" || options === null || Array.isArray(options) || options instanceof URL) {
    throw failure("invalid-input", "the options must be an object, such as { cwd }");
  }
  const { signal, cwd, ...rest } = options;
  if (signal != null && typeof signal.addEventListener !== "function") {
    throw failure("invalid-input", "`signal` must be an AbortSignal");
  }
  if (signal?.aborted) throw aborted(signal);
  let checked: string;
  try {
    checked = JSON.stringify([subject, { ...rest, cwd: cwd instanceof URL ? fileURLToPath(cwd) : cwd }], losslessly);
  } catch {
    throw failure("invalid-input", "an argument is not a string, number, boolean, array, plain object or file URL");
  }
  return `["${name}",${JSON.stringify(launch())},${checked.slice(1)}`;
}

/** JSON would turn these into nothing, and the option would be ignored. */
function losslessly(_name: string, value: unknown): unknown {
  const isLost =
    typeof value === "function" ||
    typeof value === "symbol" ||
    (typeof value === "number" && !Number.isFinite(value)) ||
    (typeof value === "object" && value !== null && !Array.isArray(value) && Symbol.iterator in value);
  if (isLost) throw new TypeError("not JSON");
  return value;
}

export function parse<T>(text: string): Reply<T> {
  const reply = JSON.parse(text);
  if (reply.failure) return { error: failure(reply.failure.code, reply.failure.message, reply.failure.diagnostics) };
  if (reply.value.env) hideValues(reply.value.env);
  return reply;
}

export function unwrap<T>(reply: Reply<T>): T {
  if ("error" in reply) throw reply.error;
  return reply.value;
}

/** So that logging a result does not log its secrets. */
function hideValues(env: object): void {
  const value = (): string => `[Variables: ${Object.keys(env).join(", ")}]`;
  Object.defineProperty(env, Symbol.for("nodejs.util.inspect.custom"), { value });
}
