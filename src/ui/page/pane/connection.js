// The socket between a terminal and its pane. `../../panes/socket.rs` describes the messages.

/** @import { PaneReport } from "../types.js" */
/** @import { Terminal } from "../vendor/xterm.mjs" */

import { openSocket } from "../server.js";

/** @typedef {{ columns: number, rows: number }} Size */
/** @typedef {Size & { at: number }} Resize */

/** Within the server's limit for one message. */
const INPUT_PIECE = 32 * 1024;

export class Connection {
  #socket;
  #terminal;
  #received = 0;
  #drawn = 0;
  /** Until this many bytes are drawn, the terminal is answering old questions, and nothing it says is sent. */
  #replayed = 0;
  /** Until this many bytes are drawn, the terminal has the size that they were made for. */
  #backlog = Number.POSITIVE_INFINITY;
  /** @type {Resize[]} The old changes of size that are yet to be made again. */
  #resizes = [];
  #isCurrent = false;
  #onCurrent;
  /** @type {Uint8Array<ArrayBuffer>[]} */
  #input = [];
  #isTyping = false;

  /**
   * @param {string} id
   * @param {Terminal} terminal
   * @param {{ onReport: (report: PaneReport) => void, onCurrent: () => void, onClose: () => void }} listener
   */
  constructor(id, terminal, { onReport, onCurrent, onClose }) {
    this.#onCurrent = onCurrent;
    this.#terminal = terminal;
    this.#socket = openSocket(`panes/socket/${id}`);
    const listeners = [
      terminal.onResize(() => this.#tellSize()),
      terminal.onData((text) => this.#type(new TextEncoder().encode(text))),
      terminal.onBinary((text) => this.#type(Uint8Array.from(text, (byte) => byte.charCodeAt(0)))),
    ];
    this.#socket.onclose = () => {
      for (const listener of listeners) listener.dispose();
      onClose();
    };
    this.#socket.onmessage = ({ data }) => {
      if (data instanceof ArrayBuffer) return this.#draw(new Uint8Array(data));
      /** @type {Size & { replayed?: number, backlog: number, resizes: Resize[], pane?: PaneReport, typed?: true }} */
      const news = JSON.parse(data);
      if (news.replayed !== undefined) {
        [this.#replayed, this.#backlog, this.#resizes] = [news.replayed, news.backlog, news.resizes];
        terminal.resize(news.columns, news.rows);
        this.#noteProgress();
      }
      if (news.pane) onReport(news.pane);
      if (news.typed) this.#isTyping = false;
      this.#sendInput();
    };
  }

  /** @returns {void} */
  close() {
    this.#socket.close();
  }

  /**
   * @param {Uint8Array} bytes
   * @returns {void}
   */
  #draw(bytes) {
    const stops = [0, ...this.#resizes.map(({ at }) => at), this.#replayed].map((at) =>
      Math.max(0, at - this.#received),
    );
    const pieces = stops.map((from, at) => bytes.subarray(from, stops[at + 1]));
    for (const piece of pieces.filter(({ length }) => length > 0)) {
      this.#received += piece.length;
      this.#terminal.write(piece, () => {
        this.#drawn += piece.length;
        this.#tell({ drawn: this.#drawn });
        this.#noteProgress();
      });
    }
  }

  /** @returns {void} */
  #noteProgress() {
    for (const { at, columns, rows } of this.#resizes) if (at <= this.#drawn) this.#terminal.resize(columns, rows);
    this.#resizes = this.#resizes.filter(({ at }) => at > this.#drawn);
    if (this.#isCurrent || this.#drawn < this.#backlog) return;
    this.#isCurrent = true;
    this.#onCurrent();
  }

  /**
   * @param {Uint8Array<ArrayBuffer>} bytes
   * @returns {void}
   */
  #type(bytes) {
    if (this.#drawn < this.#replayed) return;
    // As in a terminal, Ctrl-C throws away what is left of a long paste.
    const isInterrupt = bytes.length === 1 && bytes[0] === 3;
    if (isInterrupt && this.#input.some(({ length }) => length === INPUT_PIECE)) this.#input = [];
    for (let at = 0; at < bytes.length; at += INPUT_PIECE) this.#input.push(bytes.subarray(at, at + INPUT_PIECE));
    this.#sendInput();
  }

  /** @returns {void} */
  #sendInput() {
    const piece = !this.#isTyping && this.#socket.readyState === WebSocket.OPEN && this.#input.shift();
    if (!piece) return;
    this.#isTyping = true;
    this.#socket.send(piece);
  }

  /** @returns {void} */
  #tellSize() {
    if (this.#isCurrent) this.#tell({ columns: this.#terminal.cols, rows: this.#terminal.rows });
  }

  /**
   * @param {object} news
   * @returns {void}
   */
  #tell(news) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(news));
  }
}
