/** @import { Visitor } from "../frame.js" */
/** @import { Libraries } from "../libraries.js" */
/** @import { Draft } from "../query/drafts.js" */
/** @import { Tabs } from "../query/tabs.js" */
import { engineOf } from "../engines.js";
import { go } from "../place.js";

/** @typedef {"schema" | "scripts" | "sessions"} Topic What may have changed on the gate. */

/** The commonest commands after which the schema need not be read again. */
const keepsSchema =
  /^(SELECT|INSERT|UPDATE|DELETE|SHOW|EXPLAIN|BEGIN|find|findOne|countDocuments|distinct|[HM]?GET|HGETALL|[LXZ]RANGE|SMEMBERS|SCAN|TYPE|TTL)$/;
const maxRuns = 100;

/** What the views of one sandbox share. */
export class Workbench {
  /** @type {Tabs | undefined} */
  tabs;
  /** @type {Api<"HistoryEntry">[]} What this page has run, newest first, for a sandbox that keeps no history. */
  runs = [];
  #events = new EventTarget();

  /**
   * @param {Visitor} visitor
   * @param {Api<"Sandbox">} sandbox
   * @param {Libraries} libraries
   * @param {AbortSignal} left
   */
  constructor({ api, identity }, sandbox, libraries, left) {
    this.api = api;
    this.id = sandbox.id;
    this.sandbox = sandbox;
    this.engine = engineOf(sandbox.engine);
    this.libraries = libraries;
    this.left = left;
    this.own = identity.role === "learner";
    this.assistant = identity.role === "assistant";
    this.draftOwner = `${identity.id ?? "learner"} ${sandbox.id}`;
  }

  /**
   * @param {Topic} topic
   * @param {() => unknown} listener
   */
  on(topic, listener) {
    this.#events.addEventListener(topic, listener);
  }

  /** @param {Topic[]} topics */
  emit(...topics) {
    for (const topic of topics) this.#events.dispatchEvent(new Event(topic));
  }

  schema() {
    return this.api.call("GET /v1/sandboxes/{id}/schema", { id: this.id });
  }

  /**
   * @param {string} statement
   * @param {Api<"Result">} result
   */
  ran(statement, { results, error, execution_time_ms }) {
    const outcome = !error ? "ok" : error.code === "blocked" ? "refused" : "error";
    this.runs.unshift({
      time: new Date().toISOString(),
      statement,
      outcome,
      error: error?.message,
      duration_ms: execution_time_ms,
      source: "http",
    });
    this.runs.splice(maxRuns);
    if (results.some(({ command, columns }) => !keepsSchema.test(command) || (command === "SELECT" && columns.length === 0)))
      this.emit("schema");
  }

  /**
   * Returns the title of the tab that has a connection.
   * @param {string | undefined} connection
   */
  tabOf(connection) {
    return connection && this.tabs?.all.find((tab) => tab.runner.session.id === connection)?.draft.title;
  }

  /**
   * Goes to the tab that fits, or else to a new one.
   * @param {Partial<Draft>} draft
   * @param {(open: Draft) => boolean} [fits]
   */
  openTab(draft, fits) {
    this.tabs?.open(draft, fits);
    if (!this.tabs?.dom.isConnected) go({ sandbox: this.id, view: "query" });
  }
}
