import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { load } from "./addon.js";
import { callSync, keepAlive, parse, request, unwrap } from "./calls.js";
import { failure } from "./errors.js";
import type { Finished, RunOptions, Session, SessionOptions } from "./types.js";

/** A shell's folder, variables, functions and aliases from line to line, with no process that stays. */
export function session(options: SessionOptions = {}): Session {
  const { name = randomUUID(), cwd = resolve(), ...rest } = options;
  return {
    name,
    run: (line, own = {}) => run(line, { ...rest, cwd, session: name }, own),
    end: () => callSync<{ ended: boolean }>("end", name, {}).ended,
  };
}

function run(line: string, ofTheSession: object, options: RunOptions): Promise<Finished> {
  return new Promise((settle, reject) => {
    const { signal, onOutput, cwd, timeout, ...rest } = options;
    if (signal != null && typeof signal.addEventListener !== "function") {
      throw failure("invalid-input", "`signal` must be an AbortSignal");
    }
    const folder = cwd instanceof URL ? fileURLToPath(cwd) : cwd;
    const own = { "run.cwd": folder, "run.timeout": timeout, "run.streams": onOutput != null };
    const all: object = { ...ofTheSession, ...rest, ...own };
    const thrown: unknown[] = [];
    const running = load().addon.run(request("run", line, all), (output, answer) => {
      if (answer === null) return pass(output);
      release();
      signal?.removeEventListener("abort", cancel);
      const reply = parse<Finished>(answer);
      if (thrown.length > 0) reject(thrown[0]);
      else if ("error" in reply) reject(reply.error);
      else settle({ ...reply.value, output });
    });
    if (typeof running === "string") return unwrap(parse<never>(running));
    const cancel = (): void => running.cancel();
    const pass = (chunk: Buffer): void => {
      try {
        if (thrown.length === 0) onOutput?.(chunk);
      } catch (error) {
        thrown.push(error);
        cancel();
      }
    };
    const release = keepAlive(undefined, cancel);
    signal?.addEventListener("abort", cancel);
    if (signal?.aborted) cancel();
  });
}
