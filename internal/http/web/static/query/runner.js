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
   * @param {string} query
   * @param {number} place
   * @param {AbortSignal} signal
   */
  async #find(query, place, signal) {
    if (!query.trim()) return { text: "", from: 0, count: 0 };
    const { api, id } = this.#bench;
    const body = { query, cursor: positionOf(query, place) };
    const { text, start, number, count } = await api.call("POST /v1/sandboxes/{id}/find-statement", { id, body }, { signal });
    return { text, from: placeOf(query, start), count, name: count > 1 ? `statement ${number} of ${count}` : undefined };
  }

  #selected() {
    const { from, to } = this.#editor.selection();
    const text = this.#editor.text().slice(from, to);
    return text.trim() ? { text, from } : undefined;
  }

  /** @param {AbortSignal} signal */
  #atCursor(signal) {
    return this.#find(this.#editor.text(), this.#editor.selection().from, signal);
  }

  runStatement() {
    return this.#run(async (signal) => this.#selected() ?? this.#atCursor(signal));
  }

  runAll() {
    return this.#run(async () => ({ text: this.#editor.text(), from: 0 }));
  }

  explain() {
    return this.#run(async (signal) => {
      const selected = this.#selected();
      const found = await (selected ? this.#find(selected.text, 0, signal) : this.#atCursor(signal));
      // EXPLAIN covers only the first, and the others would really run.
      if (selected && found.count > 1) throw new Error("Explain takes one statement, and several are selected.");
      return { ...found, from: found.from + (selected?.from ?? 0), prefix: /^explain\b/i.test(found.text) ? "" : "EXPLAIN " };
    });
  }

  /** @param {string} text It is run without touching the editor. */
  runText(text) {
    return this.#run(async () => ({ text }));
  }

  /** @param {(stopped: AbortSignal) => Promise<Piece>} choose */
  #run(choose) {
    return this.feedback.during("Running…", async () => {
      const source = this.#editor.text();
      /** @type {Piece} */
      let piece = { text: "" };
      fill(this.output);
      this.#editor.mark({});
      const result = await this.session.run(async (stopped) => {
        piece = await choose(stopped);
        if (!piece.text.trim()) throw new Error("Type a statement first.");
        this.endings = this.#bench.engine.endings(piece.text) ?? this.endings;
        return (piece.prefix ?? "") + piece.text;
      });
      const { error } = result;
      const place = this.#editor.text() === source && this.#mark(source, piece, error);
      fill(this.output, error && errorBox(error, place), results(result, this.#bench.engine));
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
