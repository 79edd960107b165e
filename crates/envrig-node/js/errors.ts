import type { Diagnostic, EnvrigError } from "./types.js";

export function failure(code: EnvrigError["code"], message: string, diagnostics: Diagnostic[] = []): EnvrigError {
  const error = Object.assign(new Error(message), { code, diagnostics });
  return Object.defineProperty(error, "name", { value: "EnvrigError", writable: true }) as EnvrigError;
}

/** As Node's own calls throw it. */
export function aborted(signal: AbortSignal): Error {
  const error = new Error("The operation was aborted", { cause: signal.reason });
  return Object.assign(error, { name: "AbortError", code: "ABORT_ERR" });
}

const warned = new Set<string>();

/** For the calls that have no result to carry diagnostics in. */
export function warnOfFailures(diagnostics: Diagnostic[]): void {
  for (const diagnostic of diagnostics) {
    if (diagnostic.failure) warn(diagnostic);
  }
}

export function warn({ code, message }: { code: string; message: string }): void {
  if (warned.has(message)) return;
  warned.add(message);
  process.emitWarning(message, { type: "EnvrigWarning", code });
}
