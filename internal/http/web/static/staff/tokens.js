// Issues and withdraws the staff's tokens.

/** @import { Class } from "./class.js" */
import { ask } from "../ui/dialog.js";
import { bar, button, clipped, empty, h, quiet } from "../ui/dom.js";
import { field, nameInput, options } from "../ui/form.js";
import { day } from "../ui/format.js";
import { Loader } from "../ui/loader.js";
import { shownOnce } from "../ui/secret.js";
import { records } from "../ui/table.js";

/** @param {Class} group */
function issue({ api, course, identity }) {
  /** @type {Api<"TokenRequest">["role"][]} */
  const roles = identity.role !== "admin" ? ["assistant"] : course ? ["assistant", "instructor"] : ["admin"];
  const name = nameInput({ required: true });
  const role = h("select", {}, options(roles.map((each) => [each, each])));
  const hint = course
    ? "An assistant can look and run queries. An instructor, whom only an admin appoints, can also change the course."
    : "For other roles, choose a course first.";
  return ask({
    title: "New staff token",
    content: [field("Whose it is", name, "Histories and the audit log show this name."), field("Role", role, hint)],
    verb: "Make the token",
    async submit() {
      const body = { name: name.value.trim(), role: roles[role.selectedIndex] ?? "assistant", course };
      return shownOnce((await api.call("POST /v1/tokens", { body })).token);
    },
  });
}

/** @param {Class} group */
export function tokensView(group) {
  const { api, course, identity } = group;

  /** @param {Api<"Token">} token */
  function withdrawButton({ id = "", name, role }) {
    if (identity.role !== "admin" && role !== "assistant") return undefined;
    const consequences = [
      "It stops working at once.",
      id === identity.id && "You are signed in with it, and will be signed out.",
      id === "admin" && "The gate writes a new one into gate.json.",
    ];
    const submit = () => api.call("DELETE /v1/tokens/{id}", { id });
    const question = {
      title: `Withdraw the token of ${name}?`,
      content: h("p", {}, consequences.filter(Boolean).join(" ")),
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
    const { tokens } = await api.call("GET /v1/tokens", { query: { course } });
    if (tokens.length === 0) return empty("This course has no staff token yet.");
    return records("Staff tokens", tokens, [
      ["Name", ({ name = "" }) => h("strong", {}, clipped(name)), "main"],
      ["Role", ({ role }) => role],
      !course && ["Course", (token) => clipped(token.course ?? "–")],
      ["Made", ({ created_at }) => (created_at ? day(created_at) : "–")],
      ["Actions", withdrawButton, "actions"],
    ]);
  });
  const add = button("New token", () => issue(group).then(() => list.reload()), { className: "primary" });
  return h(
    "div",
    "stack",
    bar(quiet("Give each of the staff a token of their own, so that one can be withdrawn alone."), h("div", "bar end", add)),
    list.dom,
  );
}
