// The part of a query tab that answers an exercise.

/** @import { Workbench } from "../sandbox/workbench.js" */
import { Failure } from "../api/failure.js";
import { engineOf } from "../engines.js";
import { dueBadge, exerciseFacts } from "../sandbox/assignments.js";
import { bar, empty, h } from "../ui/dom.js";
import { deadline } from "../ui/format.js";
import { Loader } from "../ui/loader.js";

export class Exercise {
  #bench;
  #name;

  /**
   * @param {Workbench} bench
   * @param {{ assignment: string, id: string }} name
   */
  constructor(bench, name) {
    this.#bench = bench;
    this.#name = name;
    this.prompt = new Loader(() => this.#load());
  }

  async #load() {
    const { api, id, sandbox, libraries } = this.#bench;
    const { assignments } = await api.call("GET /v1/sandboxes/{id}/assignments", { id });
    const assignment = assignments.find(({ name }) => name === this.#name.assignment);
    const exercise = assignment?.exercises.find((each) => each.id === this.#name.id);
    if (!assignment || !exercise) return empty("This exercise has been withdrawn.");
    const { engine, dataset = "" } = assignment;
    const elsewhere = `Submit grades on ${engineOf(engine).title} with ${dataset ? `the dataset ${dataset}` : "an empty database"}, which is not what Run uses here.`;
    return h(
      "section",
      "card stack tight prompt",
      bar(
        h("h2", {}, `${assignment.title}: ${exercise.id}`),
        h("div", "bar end", exerciseFacts(assignment, exercise), dueBadge(assignment)),
      ),
      libraries.renderMarkdown(exercise.prompt),
      (engine !== sandbox.engine || dataset !== sandbox.dataset) && h("p", "note warn", elsewhere),
    );
  }

  /** @param {string} answer */
  async submit(answer) {
    if (!answer.trim()) throw new Error("Type your answer first. No attempt was used.");
    const { api, id } = this.#bench;
    try {
      return await api.call("POST /v1/sandboxes/{id}/submissions", {
        id,
        body: { assignment: this.#name.assignment, exercise: this.#name.id, answer },
      });
    } catch (error) {
      if (error instanceof Failure && error.transient)
        error.advice = "Your answer may be stored all the same. Look under Submissions before you send it again.";
      // The gate gives a due time in UTC.
      if (error instanceof Failure) error.message = error.message.replace(/\d{4}-\d\d-\d\dT[\d:]{8}Z/, deadline);
      throw error;
    } finally {
      void this.prompt.reload();
    }
  }
}
