// Decides what the page shows: the sign-in, a sandbox or the class.

/** @import { Frame, Visitor } from "./frame.js" */
import { Client } from "./api/client.js";
import { explain } from "./api/failure.js";
import { amend, here } from "./place.js";
import { discardDrafts, hasUnsavedDrafts } from "./query/drafts.js";
import { rejected, signIn } from "./sign-in.js";
import { forgetToken, keepToken, keptToken, readToken, takeLinkToken } from "./token.js";
import { ask, closeDialogs } from "./ui/dialog.js";
import { fill, h, refocus } from "./ui/dom.js";
import { Loader } from "./ui/loader.js";
import { forget, remember } from "./ui/storage.js";

/**
 * A browser does not ask again for a module that it has failed to get.
 * @param {unknown} cause
 * @returns {never}
 */
function incomplete(cause) {
  throw new Error("A part of this page could not be loaded. Check your connection, and load the whole page again.", { cause });
}

class Page {
  /** @type {string | undefined} */
  #token;
  /** @type {{ key: string, left: AbortController, frame?: Frame } | undefined} The sandbox or the course on show. */
  #area;
  /** Signing out reaches every tab, for the sake of whoever uses the computer next. */
  #signOuts = new BroadcastChannel("sign-out");

  start() {
    this.#token = keptToken();
    this.#signOuts.onmessage = () => this.#signOut();
    window.onhashchange = (event) => {
      const left = new URL(event.oldURL).hash;
      if (left && !/sandbox=|token=/.test(left)) remember("sessionStorage", "class", left);
      closeDialogs();
      this.#route();
    };
    this.#route();
  }

  #leave() {
    closeDialogs();
    this.#area?.left.abort();
    this.#area = undefined;
  }

  #showSignIn(problem = "") {
    this.#leave();
    this.#token = undefined;
    document.title = "Sign in · sqlgate";
    const form = signIn(problem, (token, lasting) => {
      keepToken(token, lasting);
      this.#token = token;
      this.#route();
    });
    fill(document.body, form);
    form.querySelector("input")?.focus();
  }

  #signOut() {
    forgetToken();
    forget("sessionStorage", "class");
    history.replaceState(null, "", location.pathname);
    this.#showSignIn();
    discardDrafts();
  }

  async #askToSignOut() {
    const tabs = this.#area?.frame?.tabs?.all ?? [];
    const losses = [
      (hasUnsavedDrafts() || tabs.some((tab) => tab.unsaved)) &&
        "Some of your tabs hold text that is not saved. Signing out removes it from this browser.",
      tabs.some((tab) => tab.runner.session.inTransaction) && "An open transaction will be rolled back.",
    ].filter(Boolean);
    const content = h("p", {}, losses.join(" "));
    if (losses.length > 0 && !(await ask({ title: "Sign out?", content, verb: "Discard and sign out", danger: true }))) return;
    this.#signOuts.postMessage(null);
    this.#signOut();
  }

  #route() {
    const linked = takeLinkToken();
    if (linked !== undefined) {
      try {
        this.#token = readToken(`#token=${linked}`);
      } catch (error) {
        return this.#showSignIn(explain(error));
      }
      keepToken(this.#token, false);
    }
    const token = this.#token;
    const { sandbox } = here();
    if (!token) return this.#showSignIn(sandbox && "This address has no token. Paste your whole link, which ends with one, or your token.");
    if (this.#area?.key === this.#key()) return this.#area.frame?.show(here());

    this.#leave();
    /** @type {{ key: string, left: AbortController, frame?: Frame }} */
    const area = { key: this.#key(), left: new AbortController() };
    this.#area = area;
    const chooser = document.querySelector("header select:focus");
    const loader = new Loader(async () => {
      const frame = await this.#open(token, area.left.signal);
      if (area.left.signal.aborted) return undefined;
      Object.assign(area, { frame, key: this.#key() });
      fill(document.body, frame.dom);
      frame.show(here());
      if (chooser) refocus(document.body, chooser);
      return undefined;
    });
    fill(document.body, h("main", "alone", loader.dom));
  }

  #key() {
    const { sandbox, course } = here();
    return JSON.stringify([this.#token, sandbox, course]);
  }

  /**
   * @param {string} token
   * @param {AbortSignal} left
   */
  async #open(token, left) {
    const api = new Client(token, () => {
      forgetToken(token);
      if (!left.aborted) this.#showSignIn(rejected);
    });
    const identity = await api.call("GET /v1/me", {});
    left.throwIfAborted();
    if (identity.role === "tutor") {
      forgetToken(token);
      this.#showSignIn("This token is for an AI tutor's MCP client. Sign in with your own link.");
      left.throwIfAborted();
    }
    /** @type {Visitor} */
    const visitor = { api, identity, signOut: () => this.#askToSignOut() };
    if (identity.sandbox) amend({ sandbox: identity.sandbox, course: undefined });
    const { sandbox } = here();
    if (sandbox) return (await import("./sandbox/sandbox.js").catch(incomplete)).openSandbox(visitor, sandbox, left);
    return (await import("./staff/class.js").catch(incomplete)).openClass(visitor, left);
  }
}

new Page().start();
