// Runs a tab's text in its session, and shows what came of it.

/** @import { Editor } from "../../types/editor.js" */
/** @import { Workbench } from "../sandbox/workbench.js" */
/** @import { Endings } from "../engines.js" */
import { errorBox, results } from "../results/results.js";
import { button, fill, h } from "../ui/dom.js";
import { Feedback } from "../ui/feedback.js";
import { counted, duration } from "../ui/format.js";
import { placeOf, positionOf } from "./position.js";
import { Session } from "./session.js";

/**
 * @typedef {object} Piece What is to be run.
 * @property {string} text
 * @property {number} [from] Where it starts in the editor, if it is from there.
 * @property {string} [prefix] What to put before it.
 * @property {string} [name] How to speak of it.
 */

export class Runner {
  feedback = new Feedback();
  output = h("section", { className: "stack output", ariaLabel: "Results" });
  /** @type {Endings | undefined} */
  endings;
  #bench;
  #editor;

  /**
   * @param {Workbench} bench
   * @param {Editor} editor
   * @param {() => void} changed Is called when the session's state has.
   */
  constructor(bench, editor, changed) {
    this.#bench = bench;
    this.#editor = editor;
    this.session = new Session(bench.api, bench.id, changed);
  }

  /**
   * The gate finds the statement, since it alone knows where a routine's body or a chain of calls ends.
   * @returns {Promise<Piece>}
   */
  async #atCursor() {
    const query = this.#editor.text();
    const { from, to } = this.#editor.selection();
    if (query.slice(from, to).trim()) return { text: query.slice(from, to), from };
    if (!query.trim()) return { text: "" };
    const { api, id } = this.#bench;
    const { text, start, number, count } = await api.call("POST /v1/sandboxes/{id}/find-statement", {
      id,
      body: { query, cursor: positionOf(query, from) },
    });
    return { text, from: placeOf(query, start), name: count > 1 ? `statement ${number} of ${count}` : undefined };
  }

  runStatement() {
    return this.#run(() => this.#atCursor());
  }

  runAll() {
    return this.#run(async () => ({ text: this.#editor.text(), from: 0 }));
  }

  explain() {
    return this.#run(async () => {
      const piece = await this.#atCursor();
      return /^\s*explain\b/i.test(piece.text) ? piece : { ...piece, prefix: "EXPLAIN " };
    });
  }

  /** @param {string} text It is run without touching the editor. */
  runText(text) {
    return this.#run(async () => ({ text }));
  }

  /** @param {() => Promise<Piece>} choose */
  #run(choose) {
    return this.feedback.during("Running…", async () => {
      const source = this.#editor.text();
      /** @type {Piece} */
      let piece = { text: "" };
      fill(this.output);
      this.#editor.mark({});
      const result = await this.session.run(async () => {
        piece = await choose();
        if (!piece.text.trim()) throw new Error("Type a statement first.");
        this.endings = this.#bench.engine.endings(piece.text) ?? this.endings;
        return (piece.prefix ?? "") + piece.text;
      });
      const { error } = result;
      const place = this.#editor.text() === source && this.#mark(source, piece, error);
      fill(this.output, error && errorBox(error, place), results(result));
      this.#bench.ran(piece.text, result);
      const count = counted(result.results.length, "statement");
      if (!error) return `Ran ${piece.name ?? count} in ${duration(result.execution_time_ms)}.`;
      return result.results.length > 0 ? `Stopped after ${count}.` : "";
    });
  }

  /**
   * Marks a run in the editor, and returns a button that goes to its error.
   * @param {string} source
   * @param {Piece} piece
   * @param {Api<"Error">} [error]
   */
  #mark(source, { text, from, prefix = "" }, error) {
    if (from === undefined) return undefined;
    const ran = text.length < source.trim().length - 1 ? { from, to: from + text.length } : undefined;
    if (!error?.line || error.code === "cancelled") return void this.#editor.mark({ ran });
    const at = from + Math.max(0, placeOf(prefix + text, { line: error.line, column: error.column ?? 1 }) - prefix.length);
    this.#editor.mark({ ran, error: { at, message: error.message } });
    const { line, column } = positionOf(source, at);
    return button(`Line ${line}, column ${column}`, () => this.#editor.moveTo(at), { className: "link" });
  }
}
