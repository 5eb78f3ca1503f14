import { Client } from "./api/client.js";
import { hasStatus } from "./api/failure.js";
import { brand } from "./frame.js";
import { readToken } from "./token.js";
import { h, quiet } from "./ui/dom.js";
import { Feedback } from "./ui/feedback.js";
import { checkbox, field } from "./ui/form.js";

export const rejected = "This link or token does not work. It was not copied whole, or it has been withdrawn. Ask for a new one.";

/**
 * @param {string} problem Why the visitor is here, if they did not choose it.
 * @param {(token: string, lasting: boolean) => void} accepted
 */
export function signIn(problem, accepted) {
  const feedback = new Feedback();
  const key = h("input", { type: "password", autocomplete: "off", required: true, autofocus: true });
  const lasting = h("input");
  const form = h(
    "form",
    "card stack sign-in",
    brand(),
    h("h1", {}, "Sign in"),
    quiet("Learners paste the link that they were given. Staff paste their token."),
    field("Link or token", key),
    checkbox("Stay signed in on this computer", lasting),
    h("button", "primary", "Sign in"),
    feedback.dom,
  );
  if (problem) feedback.say(problem, "failed");
  form.onsubmit = (event) => {
    event.preventDefault();
    void feedback.during("Signing in…", async () => {
      const token = readToken(key.value);
      await new Client(token).call("GET /v1/me", {}).catch((error) => {
        throw hasStatus(error, 401) ? new Error(rejected) : error;
      });
      accepted(token, lasting.checked);
      return "";
    });
  };
  return h("main", "alone", form);
}
