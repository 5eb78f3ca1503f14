/** @import { Workbench } from "../sandbox/workbench.js" */
/** @import { Draft, Slot } from "./drafts.js" */
import { outcome } from "../results/verdict.js";
import { liveVerdict } from "../sandbox/submissions.js";
import { button, fill, h } from "../ui/dom.js";
import { Feedback } from "../ui/feedback.js";
import { Exercise } from "./exercise.js";
import { Runner } from "./runner.js";
import { saveScript } from "./saving.js";
import { sessionBar } from "./session-bar.js";

const keepAfter = 300;
const modifier = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

/**
 * A button on which a double click counts once, so that it does not insert a row twice or use two attempts.
 * @type {typeof button}
 */
const action = (label, work, properties) => button(label, work, { ...properties, onclick: (event) => event.detail > 1 || void work() });

/** An editor with a session of its own. */
export class Tab {
  #bench;
  #slot;
  #changed;
  #exercise;
  #timer = 0;
  #closed = false;
  /** Whether the browser has refused to store the latest text. */
  #unkept = false;
  #saving = new Feedback();
  #sessionBar = h("div", { className: "session", role: "status" });
  #stop = button("Stop", () => this.runner.session.stop(), { className: "danger", hidden: true });

  /**
   * @param {Workbench} bench
   * @param {Draft} draft
   * @param {Slot} slot
   * @param {() => void} changed Is called when the tab's label may have.
   */
  constructor(bench, draft, slot, changed) {
    this.#bench = bench;
    this.#slot = slot;
    this.#changed = changed;
    this.draft = draft;
    this.editor = bench.libraries.makeEditor({
      text: draft.text,
      engine: bench.sandbox.engine,
      label: "Query text",
      changed: () => this.#edited(),
    });
    this.runner = new Runner(bench, this.editor, () => this.#showSession());
    this.#exercise = draft.exercise && new Exercise(bench, draft.exercise);
    const editor = h("section", { className: "card editor", ariaLabel: "Editor" }, this.editor.dom, this.#toolbar());
    this.dom = h("div", "stack", this.#exercise?.prompt.dom, editor, this.#sessionBar, this.runner.feedback.dom, this.runner.output);
    this.runner.feedback.say(
      h("span", "keys", `${modifier}+Enter runs the statement under the cursor, or the selection. With Shift, it runs all.`),
    );
  }

  #toolbar() {
    const { runner } = this;
    const { engine, own } = this.#bench;
    return h(
      "div",
      "bar",
      action("Run", () => runner.runStatement(), { className: "primary", ariaKeyShortcuts: "Control+Enter Meta+Enter" }),
      action("Run all", () => runner.runAll(), { ariaKeyShortcuts: "Control+Shift+Enter Meta+Shift+Enter" }),
      engine.plans && button("Explain", () => runner.explain()),
      this.#stop,
      h(
        "div",
        "bar end",
        this.#saving.dom,
        button("Save", () => this.save(), { ariaKeyShortcuts: "Control+S Meta+S" }),
        this.#exercise && own && action("Submit", () => this.#submit(), { className: "accent" }),
      ),
    );
  }

  #showSession() {
    const { session, endings } = this.runner;
    if (!session.running && document.activeElement === this.#stop) this.editor.focus();
    this.#stop.hidden = !session.running;
    const holder = this.#bench.tabOf(session.blockedBy);
    const doomed = session.failed && this.#bench.engine.errorsAbort;
    const content = sessionBar(session, { holder, endings, doomed, run: (text) => this.runner.runText(text) });
    // A screen reader would read the same state out again.
    if ((content?.textContent ?? "") !== this.#sessionBar.textContent) {
      if (this.#sessionBar.contains(document.activeElement)) this.editor.focus();
      fill(this.#sessionBar, content);
    }
    this.#changed();
  }

  #edited() {
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.keep(), keepAfter);
    if (this.draft.unsaved) return;
    this.draft.unsaved = true;
    this.#saving.say("");
    this.#changed();
  }

  /** Writes the draft to the browser's storage. */
  keep() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    // A save can end after its tab was closed, or its learner has signed out.
    if (this.#closed) return;
    this.draft.text = this.editor.text();
    this.#unkept = !this.#slot.write(this.draft);
    if (this.#unkept && this.unsaved) this.#saving.say("This browser cannot keep the text. Save it before you close the page.", "failed");
  }

  /** Whether it has text that the gate does not. */
  get unsaved() {
    return Boolean(this.draft.unsaved) && this.editor.text().trim() !== "";
  }

  /** Reports whether closing the page would lose anything. */
  atRisk() {
    this.flush();
    return this.runner.session.inTransaction || (this.#unkept && this.unsaved);
  }

  /** Keeps the draft now, if that is still to come. */
  flush() {
    if (this.#timer) this.keep();
  }

  /** @param {string} text What has just been stored on the gate. */
  #stored(text) {
    this.draft.unsaved = this.editor.text() !== text;
    this.keep();
    this.#changed();
  }

  save() {
    return this.#saving.during("Saving…", async () => {
      const text = this.editor.text();
      const file = await saveScript(this.#bench, text, this.draft.file);
      if (!file) return "Not saved.";
      this.draft.file = { path: file.path, version: file.version };
      if (!this.#exercise) this.draft.title = file.path;
      this.#stored(text);
      this.#bench.emit("scripts");
      return "Saved.";
    });
  }

  #submit() {
    const { feedback, output } = this.runner;
    return feedback.during("Grading…", async () => {
      const text = this.editor.text();
      fill(output);
      const receipt = await this.#exercise?.submit(text);
      if (!receipt) return "";
      this.#stored(text);
      fill(
        output,
        liveVerdict(this.#bench, receipt, () => this.#exercise?.prompt.reload()),
      );
      return receipt.status === "pending" ? "Submitted." : `Submitted. ${outcome(receipt)[0]}.`;
    });
  }

  /** Ends the tab's session and frees its editor. The draft stays. */
  close() {
    this.flush();
    this.#closed = true;
    this.runner.session.close();
    this.editor.destroy();
  }

  discard() {
    this.close();
    this.#slot.clear();
  }
}
