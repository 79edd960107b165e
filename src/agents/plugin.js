// Written by `envrig agent setup`, and removed by `envrig agent remove`.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";

const ENVRIG = "@ENVRIG@";
const FOLDER = "@FOLDER@";

/**
 * The text for the system prompt. It is empty if envrig fails.
 * @param {string} cwd
 * @returns {Promise<string>}
 */
function summary(cwd) {
  return new Promise((resolve) => {
    const hook = execFile(ENVRIG, ["agent", "hook", "opencode"], { cwd, timeout: 60_000 }, (error, text) => {
      resolve(error ? "" : text);
    });
    hook.stdin?.on("error", () => {}).end(JSON.stringify({ hook_event_name: "SessionStart", source: "startup" }));
  });
}

/** @param {{ directory: string }} project */
export async function Envrig({ directory }) {
  /** @type {Promise<string> | undefined} */
  let text;
  return {
    /**
     * @param {{ sessionID?: string }} command
     * @param {{ env: Record<string, string> }} output
     */
    "shell.env": async ({ sessionID }, { env }) => {
      // A terminal that the user opens belongs to no session.
      if (!sessionID || !existsSync(`${FOLDER}/.zshenv`)) return;
      env.ENVRIG_OPENCODE_SESSION = sessionID;
      env.ENVRIG_OWN_BASH_ENV = env.BASH_ENV ?? process.env.BASH_ENV ?? "";
      env.ENVRIG_OWN_ZDOTDIR = env.ZDOTDIR ?? process.env.ZDOTDIR ?? "";
      env.BASH_ENV = `${FOLDER}/bash-env`;
      env.ZDOTDIR = FOLDER;
    },
    /**
     * @param {unknown} _request
     * @param {{ system: string[] }} output
     */
    "experimental.chat.system.transform": async (_request, { system }) => {
      text ??= summary(directory).catch(() => "");
      const summarised = await text;
      if (summarised) system.push(summarised);
    },
  };
}
