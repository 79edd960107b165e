// Talking to the server. The key lives in this tab's session storage, and travels only in headers.

/** @import { Routes } from "./types.js" */

import { announce, on, state } from "./state.js";

export class Refusal extends Error {
  /**
   * @param {number} status Zero if the server gave no answer.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * The token in the address, if it holds one.
 * @returns {string | undefined}
 */
export function tokenInAddress() {
  return /^#([0-9a-f]{64})$/.exec(location.hash)?.[1];
}

/**
 * Trades the address's token for the key. A tab that has the key already does not need the token to work.
 * @returns {Promise<void>}
 */
export async function logIn() {
  const token = tokenInAddress();
  if (!token) return;
  history.replaceState(null, "", "/");
  try {
    const answer = /** @type {{ key: string }} */ (await send("/login", { token }));
    sessionStorage.setItem("key", answer.key);
  } catch (error) {
    if (!sessionStorage.getItem("key")) throw error;
  }
}

/**
 * A GET without a body, else a POST.
 * @template {keyof Routes} Name
 * @param {Name} name
 * @param {object} [body]
 * @returns {Promise<Routes[Name]>}
 */
export async function ask(name, body) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("key")}` };
  return /** @type {Routes[Name]} */ (await send(`/api/${name}`, body, headers));
}

/**
 * @param {string} name
 * @returns {WebSocket}
 */
export function openSocket(name) {
  const socket = new WebSocket(`ws://${location.host}/api/${name}`, ["envrig", `key.${sessionStorage.getItem("key")}`]);
  socket.binaryType = "arraybuffer";
  return socket;
}

/**
 * Announces the server's changes until the socket closes. It is not opened again by itself: once the server has gone,
 * any program may take its port.
 * @returns {void}
 */
export function followChanges() {
  const socket = openSocket("changes");
  /** @type {() => void} */
  const tellFolder = () => {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ folder: state.folder }));
  };
  on("folder", tellFolder);
  socket.onopen = tellFolder;
  socket.onmessage = ({ data }) => {
    if (data !== "panes") announce("saved");
    announce(data === "panes" ? "panes" : "environment");
  };
  socket.onclose = () => announce("disconnected");
}

/**
 * @param {string} path
 * @param {object} [body]
 * @param {Record<string, string>} [headers]
 * @returns {Promise<unknown>}
 */
async function send(path, body, headers = {}) {
  const request = body ? { method: "POST", body: JSON.stringify(body), headers } : { headers };
  const response = await fetch(path, request).catch(() => {
    throw new Refusal(0, "the server does not answer");
  });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(response.status, answer.error);
  return answer;
}
