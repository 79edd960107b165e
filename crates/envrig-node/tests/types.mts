// tsc checks this against the installed package, as ESM and, in a copy, as CommonJS.

import { type Environment, type EnvrigError, resolve, shellPathSync, watch } from "envrig";

export const result: Promise<Environment> = resolve({ cwd: ".", timeout: 100, signal: AbortSignal.timeout(100) });
export const path: string = shellPathSync();
export const code = (error: EnvrigError): string => error.code;
watch((update) => (update.event === "error" ? update.error.code : update.env.PATH)).close();
// @ts-expect-error: no such option
resolve({ folder: "." });
