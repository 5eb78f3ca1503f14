/** @import { Client } from "../api/client.js" */
import { explain, Failure, hasStatus } from "../api/failure.js";
import { sentence } from "../ui/format.js";

/** Seconds between two looks at a session. One that runs may be waiting for a lock, and one in a transaction ends sooner. */
const pauses = { running: 1, transaction: 10, other: 300 };
/** Seconds that Stop waits for the gate, before it gives the run's request up. */
const stopPatience = 20;

/** A failure before the text was sent. */
class NotRun extends Error {
  /** @param {unknown} cause */
  constructor(cause) {
    const said = cause instanceof Failure ? cause.message : explain(cause);
    super(`${said} Nothing was run.${cause instanceof Failure && cause.transient ? " Try again in a moment." : ""}`);
  }
}

/**
 * The gate's limits on a request, and its word on a command of psql's, come between two statements.
 * @param {Api<"Error">} [error]
 */
const failsStatement = (error) => Boolean(error && (error.server_code || !["limit", "syntax"].includes(error.code)));

/** A lasting connection, which is opened by its first run. */
export class Session {
  /** @type {string | undefined} */
  id;
  running = false;
  inTransaction = false;
  /** Whether the latest statement of its transaction has failed. */
  failed = false;
  /** Whether it has ended since the last run. */
  ended = false;
  /** Whether that rolled a transaction back. */
  lostTransaction = false;
  /** @type {string | undefined} The connection whose lock it waits for. */
  blockedBy;

  #api;
  #sandbox;
  #changed;
  #request = new AbortController();
  #sent = false;
  /** @type {Promise<unknown> | undefined} The latest request to stop, which must not reach the next run. */
  #stopping;
  /** Whether a transaction was lost between two runs, when the learner may not have been looking. */
  #surprise = false;
  #timer = 0;
  /** Counts changes, so that a look that one overtook is not believed. */
  #epoch = 0;

  /**
   * @param {Client} api
   * @param {string} sandbox
   * @param {() => void} changed
   */
  constructor(api, sandbox, changed) {
    this.#api = api;
    this.#sandbox = sandbox;
    this.#changed = changed;
  }

  #announce() {
    this.#epoch++;
    clearTimeout(this.#timer);
    const pause = this.running ? pauses.running : this.inTransaction ? pauses.transaction : pauses.other;
    if (this.id) this.#timer = window.setTimeout(() => document.hidden || this.look(), pause * 1000);
    this.#changed();
  }

  #end() {
    this.ended = true;
    this.lostTransaction = this.inTransaction;
    this.inTransaction = false;
    this.failed = false;
    this.id = undefined;
  }

  /** Asks the gate how the session is. */
  async look() {
    if (!this.id) return;
    const epoch = this.#epoch;
    const state = await this.#state();
    if (epoch !== this.#epoch) return;
    this.blockedBy = state?.blocked_by;
    if (state && !this.running) this.inTransaction = state.in_transaction;
    if (state === null && !this.running) {
      this.#surprise = this.inTransaction;
      this.#end();
    }
    this.#announce();
  }

  /**
   * Runs the text that `choose` gives. Choosing is part of the run, so it can be stopped too.
   * @param {(stopped: AbortSignal) => Promise<string>} choose
   */
  async run(choose) {
    const id = this.#sandbox;
    this.#request = new AbortController();
    const { signal } = this.#request;
    this.running = true;
    this.#announce();
    try {
      if (this.#surprise) {
        this.#surprise = false;
        throw new Error("This would have run outside the transaction, which has ended.");
      }
      const query = await choose(signal);
      this.id ??= await this.#open(signal);
      await this.#stopping;
      signal.throwIfAborted();
      this.ended = false;
      this.#announce();
      this.#sent = true;
      const result = await this.#api.call("POST /v1/sandboxes/{id}/execute", { id, body: { query, session: this.id } }, { signal });
      // An error can be the session's last word.
      if (result.error && (await this.#state()) === null) this.#end();
      else if (this.id) this.inTransaction = result.in_transaction;
      this.failed = this.inTransaction && (failsStatement(result.error) || (this.failed && result.results.length === 0));
      return result;
    } catch (error) {
      if (hasStatus(error, 410)) this.#end();
      const cause = signal.aborted ? "Stopped." : error;
      const refused = error instanceof Failure && !error.transient;
      if (!this.#sent || refused) throw new NotRun(cause);
      window.setTimeout(() => this.look());
      const what = cause instanceof Failure ? cause.message : sentence(explain(cause));
      throw new Error(`${what} The statement may have run all the same, so look at your data before you run it again.`);
    } finally {
      this.running = false;
      this.#sent = false;
      this.blockedBy = undefined;
      this.#announce();
    }
  }

  /** @param {AbortSignal} signal */
  async #open(signal) {
    try {
      return (await this.#api.call("POST /v1/sandboxes/{id}/sessions", { id: this.#sandbox }, { signal })).id;
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      throw new Error(
        "The sandbox has all the sessions that it may have. Close a tab that has run something, or end a connection under Sandbox.",
      );
    }
  }

  /** Returns null if the session is gone, and undefined if the gate does not say. The next run will then report why. */
  #state() {
    return this.#api.call("GET /v1/sandboxes/{id}/sessions", { id: this.#sandbox }).then(
      ({ sessions }) => sessions.find((session) => session.id === this.id) ?? null,
      () => undefined,
    );
  }

  async stop() {
    const request = this.#request;
    if (!this.#sent) return request.abort();
    // The gate also cancels a request that its client gives up on, but then no answer says how far it got.
    const session = { id: this.#sandbox, session: this.id ?? "" };
    this.#stopping = this.#api
      .call("POST /v1/sandboxes/{id}/sessions/{session}/cancel", session, { signal: AbortSignal.timeout(stopPatience * 1000) })
      .catch(() => request.abort());
    await this.#stopping;
    // It stops nothing if it has overtaken the text on the way.
    window.setTimeout(() => this.running && this.#request === request && this.stop(), pauses.running * 1000);
  }

  /** Ends the session and its run, even while the page is closing. If that fails, the gate ends it once it has been idle. */
  close() {
    this.#request.abort();
    if (!this.id) return;
    this.#api
      .call("DELETE /v1/sandboxes/{id}/sessions/{session}", { id: this.#sandbox, session: this.id }, { keepalive: true })
      .catch(() => {});
    // The browser's Back button can bring the page back as it was.
    this.#surprise = this.inTransaction;
    this.#end();
    this.#announce();
  }
}
