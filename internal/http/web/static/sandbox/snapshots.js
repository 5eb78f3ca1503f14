// Resets, snapshots and downloads.

/** @import { Workbench } from "./workbench.js" */
import { ask } from "../ui/dialog.js";
import { bar, button, h, quiet, section } from "../ui/dom.js";
import { Feedback } from "../ui/feedback.js";
import { field, nameInput } from "../ui/form.js";
import { moment, size } from "../ui/format.js";
import { Loader } from "../ui/loader.js";
import { records } from "../ui/table.js";
import { download } from "../ui/transfer.js";

const endsConnections = "Open connections end, and what they have not committed is rolled back.";

/**
 * @param {Workbench} bench
 * @param {() => Promise<unknown>} changed Brings the rest of the view up to date.
 */
export function dataSection(bench, changed) {
  const { api, id } = bench;
  const mayChange = bench.assistant ? Boolean(bench.sandbox.staff_copy) : !(bench.own && bench.sandbox.frozen);
  const feedback = new Feedback();

  /**
   * Asks, makes a change, and then brings everything up to date, since one that failed may still have been made.
   * @param {Omit<Parameters<typeof ask>[0], "submit">} question
   * @param {() => Promise<{ notes?: string[] | null, left_out?: string[] } | undefined>} work
   * @param {string} done
   */
  async function change(question, work, done) {
    feedback.say("");
    const submit = async () => {
      const { notes, left_out = [] } = (await work()) ?? {};
      feedback.say([done, ...left_out, ...(notes ?? [])].join(" "));
      return undefined;
    };
    await ask({ ...question, submit });
    bench.emit("sessions");
    await Promise.all([list.reload(), changed()]);
    bench.emit("schema"); // Any sooner, its request would be listed among the connections.
    feedback.dom.scrollIntoView({ block: "nearest" });
  }

  const reset = () =>
    change(
      {
        title: "Reset the database?",
        content: h(
          "p",
          {},
          `It goes back to how it started. You can undo that until the next reset, if there is room. Scripts stay. ${endsConnections}`,
        ),
        verb: "Reset",
        danger: true,
      },
      () => api.call("POST /v1/sandboxes/{id}/reset", { id }),
      "The database was reset.",
    );

  /** @param {string} name */
  const restore = (name) =>
    change(
      {
        title: name === "undo" ? "Undo the last reset or restore?" : `Restore ${name}?`,
        content: h("p", {}, `The database goes back to that state. Its present one is kept for undo, if there is room. ${endsConnections}`),
        verb: name === "undo" ? "Undo" : "Restore",
      },
      () => api.call("POST /v1/sandboxes/{id}/snapshots/{name}/restore", { id, name }),
      "The database was restored.",
    );

  /** @param {string} name */
  const remove = (name) =>
    change(
      { title: `Delete the snapshot ${name}?`, content: h("p", {}, "It cannot be brought back."), verb: "Delete", danger: true },
      () => api.call("DELETE /v1/sandboxes/{id}/snapshots/{name}", { id, name }),
      "The snapshot was deleted.",
    );

  function take() {
    const name = nameInput({ required: true, maxLength: 63 });
    const content = [
      field("Name", name, "Letters, digits, dots, dashes and underscores."),
      quiet("It holds what is committed. Open connections may end."),
    ];
    const work = () => api.call("POST /v1/sandboxes/{id}/snapshots", { id, body: { name: name.value.trim() } });
    return change({ title: "Take a snapshot", content, verb: "Take it" }, work, "The snapshot was taken.");
  }

  /** @param {string} [snapshot] */
  const fetchFile = async (snapshot) => download(await api.file("GET /v1/sandboxes/{id}/download", { id, query: { snapshot } }));

  /** @param {Api<"Snapshot">} snapshot */
  const actions = ({ name }) =>
    bar(
      mayChange &&
        button(name === "undo" ? "Undo" : "Restore", () => restore(name), {
          className: "small",
          ariaLabel: name === "undo" ? null : `Restore ${name}`,
        }),
      feedback.button("Download", "Making the file…", () => fetchFile(name), { className: "small", ariaLabel: `Download ${name}` }),
      mayChange && button("Delete", () => remove(name), { className: "small danger", ariaLabel: `Delete ${name}` }),
    );

  const list = new Loader(async () => {
    const { snapshots } = await api.call("GET /v1/sandboxes/{id}/snapshots", { id });
    if (snapshots.length === 0)
      return quiet("There is no snapshot yet. One keeps the database as it is now, so that you can come back to it.");
    return records("Snapshots", snapshots, [
      ["Snapshot", ({ name }) => (name === "undo" ? "Before the last reset or restore" : name), "main"],
      ["Taken", ({ created_at }) => moment(created_at)],
      ["Size", ({ storage_bytes }) => size(storage_bytes), "number"],
      ["Actions", actions, "actions"],
    ]);
  });
  const buttons = bar(
    mayChange && button("Take a snapshot", take),
    feedback.button("Download the database", "Making the file…", () => fetchFile()),
    mayChange && button("Reset", reset, { className: "danger" }),
  );
  return section("Data", buttons, feedback.dom, list.dom);
}
