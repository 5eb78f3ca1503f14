/** @import { Input, Output, Route } from "../../types/api.js" */
import { Failure, failureOf, unreachable } from "./failure.js";
import { parseAnswer } from "./json.js";

/** How long a request that only reads may wait for its answer, in seconds. A busy gate answers within 15. */
const patience = 30;

/**
 * @param {string} route
 * @param {unknown} input
 */
function resolve(route, input) {
  const [method = "", template = ""] = route.split(" /");
  const { query = {}, body, ...names } = /** @type {Record<string, unknown> & { query?: object }} */ (input);
  const path = template.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(String(names[name])));
  if (/\/\.\.?(\/|$)/.test(path)) throw new Error("A name cannot be only one or two dots.");
  const parameters = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined && value !== ""));
  // The path is relative, so the gate can stand under a prefix of another site.
  return { method, url: `${path}?${parameters}`, body: JSON.stringify(body) };
}

/** Calls the gate's API with one token. */
export class Client {
  #authorization;
  #rejected;
  /** @type {Map<string, Promise<unknown>>} The reads that have begun this instant. */
  #reads = new Map();

  /**
   * @param {string} token
   * @param {() => void} rejected Is called when the gate no longer takes the token.
   */
  constructor(token, rejected = () => {}) {
    this.#authorization = `Bearer ${token}`;
    this.#rejected = rejected;
  }

  /**
   * Parts of the page that read the same thing at the same instant, as its tabs do, share one request.
   * @template {Route} R
   * @param {R} route
   * @param {Input<R>} input The path's parameters by name, and `query` and `body`.
   * @param {RequestInit} [options] They are for a request that is not a GET.
   */
  call(route, input, options = {}) {
    const answer = route.startsWith("GET") ? this.#read(route, input) : this.#json(route, input, options);
    return /** @type {Promise<Output<R>>} */ (answer);
  }

  /**
   * @param {string} route
   * @param {unknown} input
   */
  #read(route, input) {
    const key = JSON.stringify([route, input]);
    const answer = this.#reads.get(key) ?? this.#json(route, input, { signal: AbortSignal.timeout(patience * 1000) });
    this.#reads.set(key, answer);
    queueMicrotask(() => this.#reads.delete(key));
    return answer;
  }

  /**
   * @param {string} route
   * @param {unknown} input
   * @param {RequestInit} options
   */
  async #json(route, input, options) {
    const { content } = await this.#fetch(route, input, options);
    const text = await content.text();
    return text ? parseAnswer(text) : undefined;
  }

  /**
   * Gets a file, with the name that the gate gives it.
   * @template {Route} R
   * @param {R} route
   * @param {Input<R>} input
   */
  async file(route, input) {
    const { headers, content } = await this.#fetch(route, input, {});
    return new File([content], headers.get("Content-Disposition")?.match(/filename="?([^";]+)/)?.[1] ?? "download");
  }

  /**
   * @param {string} route
   * @param {unknown} input
   * @param {RequestInit} options
   */
  async #fetch(route, input, options) {
    const { method, url, body } = resolve(route, input);
    const changes = method !== "GET";
    let response;
    let content;
    try {
      response = await fetch(url, { method, body, headers: { Authorization: this.#authorization }, ...options });
      content = await response.blob();
    } catch (error) {
      const late = error instanceof DOMException && error.name === "TimeoutError";
      throw new Failure(0, late ? `the server has not answered in ${patience} seconds` : unreachable, changes);
    }
    if (response.ok) return { headers: response.headers, content };
    if (response.status === 401) this.#rejected();
    throw failureOf(response.status, response.headers.get("Content-Type"), await content.text(), changes);
  }

  /**
   * Sends a file to a route that answers in JSON Lines, and returns what the last line has. Unlike fetch, XMLHttpRequest tells how much is sent.
   * @template {Route} R
   * @template {{ error?: Api<"ErrorModel"> }} Line
   * @template Outcome
   * @param {R} route
   * @param {Input<R>} input
   * @param {{ file: File, signal: AbortSignal, sent: (bytes: number) => void, read: (line: Line) => Outcome | undefined }} upload
   * @returns {Promise<Outcome>}
   */
  upload(route, input, { file, signal, sent, read }) {
    const { method, url } = resolve(route, input);
    const request = new XMLHttpRequest();
    /** @returns {Line | null} */
    const lastLine = () => JSON.parse(request.responseText.split("\n").at(-2) ?? "null");
    return new Promise((done, fail) => {
      request.upload.onprogress = (event) => sent(event.loaded);
      request.onprogress = () => {
        const line = request.status === 200 && lastLine();
        if (line) read(line);
      };
      request.onloadend = () => {
        if (request.status === 401) this.#rejected();
        if (request.status > 200)
          return fail(failureOf(request.status, request.getResponseHeader("Content-Type"), request.responseText, true));
        const line = lastLine();
        if (line?.error) return fail(new Failure(line.error.status ?? 500, line.error.detail ?? "", true));
        const outcome = line && read(line);
        return outcome
          ? done(outcome)
          : fail(new Failure(0, `${unreachable}, as also happens when a file is far over the gate's limit`, true));
      };
      signal.addEventListener("abort", () => request.abort());
      request.open(method, url);
      request.setRequestHeader("Authorization", this.#authorization);
      request.send(file);
    });
  }
}
