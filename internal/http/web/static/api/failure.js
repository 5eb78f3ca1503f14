import { sentence } from "../ui/format.js";

/** A request that failed. Its message says what happened, and its advice what to do. */
export class Failure extends Error {
  /**
   * @param {number} status It is 0 if no answer came.
   * @param {string} detail
   * @param {boolean} changes Whether the request can change anything.
   */
  constructor(status, detail, changes) {
    // The gate's own advice is for programs. That to try again does not hold for a change that may have been made.
    super(sentence(detail.replace(/(; try again in a moment| Nothing was run; open a new session\.?)$/, "")));
    this.status = status;
    this.transient = status === 0 || status >= 500;
    this.advice = "";
    if (this.transient) {
      this.advice = changes ? "It may have been carried out all the same, so check before you repeat it." : "Try again in a moment.";
    }
  }
}

export const unreachable = "the server cannot be reached, or the connection to it was lost";

/**
 * Reads a problem document. A load balancer's error page is not one.
 * @param {number} status
 * @param {string | null} type The answer's Content-Type.
 * @param {string} text
 * @param {boolean} changes
 */
export function failureOf(status, type, text, changes) {
  /** @type {Partial<Api<"ErrorModel">>} */
  const problem = type?.includes("json") ? JSON.parse(text) : {};
  return new Failure(status, problem.detail ?? `the server answered with status ${status}`, changes);
}

/**
 * @param {unknown} error
 * @param {number} status
 */
export const hasStatus = (error, status) => error instanceof Failure && error.status === status;

/** @param {unknown} error */
export function explain(error) {
  if (error instanceof Failure) return `${error.message} ${error.advice}`.trim();
  return error instanceof Error ? error.message : String(error);
}
