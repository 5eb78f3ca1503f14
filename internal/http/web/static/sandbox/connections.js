/** @import { Workbench } from "./workbench.js" */
import { badge, bar, button, h, quiet } from "../ui/dom.js";
import { Feedback } from "../ui/feedback.js";
import { moment } from "../ui/format.js";
import { Loader } from "../ui/loader.js";
import { records } from "../ui/table.js";

/** @param {Workbench} bench */
export function connectionsSection(bench) {
  const { api, id } = bench;
  const feedback = new Feedback();

  /** @param {Api<"Connection">} connection */
  function nameOf({ id, kind, client, server_id }) {
    const tab = bench.tabOf(id);
    const name = tab
      ? `The tab ${tab}`
      : { wire: `A client at ${client}`, session: "Another page or program", request: "A single request" }[kind];
    return server_id ? `${name} (${server_id})` : name;
  }

  /**
   * @param {Api<"Connection">} connection
   * @param {Api<"Connection">[]} all
   */
  function stateOf({ running, in_transaction, blocked_by }, all) {
    const holder = all.find((other) => other.id === blocked_by);
    if (holder) return [badge("Waiting for a lock", "warn"), quiet(`Held by: ${nameOf(holder)}`)];
    return running ? badge("Running", "good") : in_transaction ? badge("In a transaction", "info") : badge("Idle");
  }

  /** @param {Api<"Connection">} connection */
  function endButton(connection) {
    const end = async () => {
      await api.call("DELETE /v1/sandboxes/{id}/connections/{connection}", { id, connection: connection.id }).finally(() => list.reload());
      bench.emit("sessions");
      return "The connection has ended. What it had not committed was rolled back.";
    };
    return feedback.button("End", "Ending it…", end, { className: "small danger", ariaLabel: `End: ${nameOf(connection)}` });
  }

  const list = new Loader(async () => {
    const { connections } = await api.call("GET /v1/sandboxes/{id}/connections", { id });
    if (connections.length === 0) return quiet("None is open. A query tab connects when it first runs something.");
    return records("Open connections", connections, [
      ["Connection", nameOf, "main"],
      ["State", (connection) => stateOf(connection, connections)],
      ["Opened", ({ opened_at }) => moment(opened_at)],
      ["Actions", endButton, "actions"],
    ]);
  });
  const refresh = button("Refresh", () => list.reload(), { className: "small" });
  const dom = h("section", "stack", bar(h("h2", {}, "Open connections"), h("div", "bar end", refresh)), list.dom, feedback.dom);
  return { dom, reload: () => list.reload() };
}
