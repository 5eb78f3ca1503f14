// Issues and withdraws the tokens with which AI tutors reach the sandbox.

/** @import { Workbench } from "./workbench.js" */
import { ask } from "../ui/dialog.js";
import { bar, button, clipped, h, quiet } from "../ui/dom.js";
import { checkbox, field, nameInput } from "../ui/form.js";
import { day } from "../ui/format.js";
import { Loader } from "../ui/loader.js";
import { shownOnce } from "../ui/secret.js";
import { records } from "../ui/table.js";

/** @param {Workbench} bench */
function issue({ api, id }) {
  const name = nameInput({ required: true, value: "tutor" });
  const readOnly = h("input", { checked: true });
  return ask({
    title: "Connect an AI tutor",
    content: [field("Name", name, "The history shows what it runs under this name."), checkbox("It may only read", readOnly)],
    verb: "Make its token",
    async submit() {
      const { token } = await api.call("POST /v1/sandboxes/{id}/tutor-tokens", {
        id,
        body: { name: name.value.trim(), read_only: readOnly.checked },
      });
      return [
        shownOnce(token),
        h("p", {}, "Give your MCP client the token and the address ", h("code", {}, new URL("mcp", location.href).href), "."),
      ];
    },
  });
}

/** @param {Workbench} bench */
export function tutorsSection(bench) {
  const { api, id } = bench;

  /** @param {Api<"TutorToken">} tutor */
  function withdrawButton({ id: token, name }) {
    const submit = () => api.call("DELETE /v1/sandboxes/{id}/tutor-tokens/{token}", { id, token });
    const question = {
      title: `Withdraw the token of ${name}?`,
      content: h("p", {}, "It stops working at once."),
      verb: "Withdraw",
      danger: true,
      submit,
    };
    return button("Withdraw", () => ask(question).then(() => list.reload()), {
      className: "small danger",
      ariaLabel: `Withdraw the token of ${name}`,
    });
  }

  const list = new Loader(async () => {
    const { tokens } = await api.call("GET /v1/sandboxes/{id}/tutor-tokens", { id });
    if (tokens.length === 0) return quiet("None is connected. A tutor can see the data, history and assignments, but cannot submit.");
    return records("AI tutors", tokens, [
      ["Tutor", ({ name }) => clipped(name), "main"],
      ["May", ({ read_only }) => (read_only ? "only read" : "read and change")],
      ["Made", ({ created_at }) => day(created_at)],
      ["Actions", withdrawButton, "actions"],
    ]);
  });
  const add = button("Connect a tutor", () => issue(bench).then(() => list.reload()), { className: "small" });
  return h("section", "stack", bar(h("h2", {}, "AI tutors"), h("div", "bar end", add)), list.dom);
}
