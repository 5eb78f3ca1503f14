// What an instructor can do to one sandbox.

/** @import { Client } from "../api/client.js" */
/** @import { Content } from "../ui/dom.js" */
import { ask, show } from "../ui/dialog.js";
import { bar, button, fill, h, quiet } from "../ui/dom.js";
import { Feedback } from "../ui/feedback.js";
import { deadline } from "../ui/format.js";
import { secret } from "../ui/secret.js";

/**
 * @param {Client} api
 * @param {Api<"Sandbox">} first
 */
export function manage(api, first) {
  const { id } = first;
  const who = first.name || first.learner;
  const list = h("ul", "card lines");
  const feedback = { link: new Feedback(), reset: new Feedback(), freeze: new Feedback(), life: new Feedback() };
  // The field replaces the present life, so it starts a month beyond that.
  const value = String(Math.max(0, Math.round((Date.parse(first.expires_at) - Date.now()) / 86_400_000)) + 30);
  const days = h("input", { type: "number", min: "1", required: true, value, ariaLabel: "Days from now", className: "short" });

  /**
   * @param {Feedback} line
   * @param {{ title: string, verb: string, text: string }} question
   * @param {() => Promise<string>} work
   */
  const confirming = (line, { title, verb, text }, work) =>
    button(verb, () => ask({ title, verb, danger: true, content: h("p", {}, text), submit: async () => void line.say(await work()) }), {
      className: "danger",
    });

  async function rotate() {
    draw(await api.call("POST /v1/sandboxes/{id}/rotate", { id }));
    return "The old link and password no longer work. Send them this new link.";
  }

  async function reset() {
    const { notes } = await api.call("POST /v1/sandboxes/{id}/reset", { id });
    return ["The database was reset.", ...(notes ?? [])].join(" ");
  }

  /**
   * @param {Api<"SandboxChange">} body
   * @param {string} done
   */
  async function change(body, done) {
    draw(await api.call("PATCH /v1/sandboxes/{id}", { id, body }));
    return done;
  }

  /**
   * @param {string} title
   * @param {string} text
   * @param {Content} controls
   * @param {...Content} more
   */
  const line = (title, text, controls, ...more) =>
    h("li", "stack tight", bar(h("h3", {}, title), h("div", "bar end", controls)), quiet(text), ...more);

  /** @param {Api<"Sandbox">} sandbox */
  function draw({ playground_url, token, frozen, expires_at }) {
    const withdraw = {
      title: `Withdraw the link of ${who}?`,
      verb: "Withdraw the link",
      text: "Their link and password stop working, and their connections end. Their data stays.",
    };
    const start = {
      title: `Reset the database of ${who}?`,
      verb: "Reset",
      text: "It goes back to its dataset. They can undo that, if there is room, and their scripts stay.",
    };
    const freeze = () =>
      change(
        { frozen: !frozen },
        frozen ? "It can be changed again." : "It is frozen. A frozen sandbox has a life of its own, which is shown below.",
      );
    const keep = async () =>
      days.reportValidity() ? change({ ttl: `${days.value}d` }, frozen ? "That applies once it is thawed." : "Its life was changed.") : "";
    fill(
      list,
      line(
        "Link",
        "Whoever has the link can use the sandbox.",
        confirming(feedback.link, withdraw, rotate),
        secret("link", playground_url, token),
        feedback.link.dom,
      ),
      line("Data", "Put the database back as it started.", confirming(feedback.reset, start, reset), feedback.reset.dom),
      line(
        "Freezing",
        "A frozen sandbox can be read, but not changed.",
        feedback.freeze.button(frozen ? "Thaw" : "Freeze", "Working…", freeze),
        feedback.freeze.dom,
      ),
      line(
        "Life",
        `It expires at ${deadline(expires_at)}.`,
        [days, "days from now", feedback.life.button("Extend", "Working…", keep)],
        feedback.life.dom,
      ),
    );
  }
  draw(first);
  return show(`Manage ${who}`, list);
}
