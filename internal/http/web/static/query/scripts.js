// The list of a sandbox's saved scripts.

/** @import { Workbench } from "../sandbox/workbench.js" */
import { ask } from "../ui/dialog.js";
import { button, clipped, h, quiet } from "../ui/dom.js";
import { steadyLoader } from "../ui/loader.js";

/** @param {Workbench} bench */
export function scriptList(bench) {
  const { api, id } = bench;

  /** @param {Api<"File">} file */
  function open({ path, content, version }) {
    bench.openTab({ title: path, text: content, file: { path, version } }, ({ file }) => file?.path === path && file.version === version);
  }

  /** @param {Api<"File">} file */
  async function remove({ path, version }) {
    const submit = () => api.call("DELETE /v1/sandboxes/{id}/files", { id, query: { path, version } });
    await ask({
      title: `Delete ${path}?`,
      content: h("p", {}, "A script that is deleted cannot be brought back."),
      verb: "Delete",
      danger: true,
      submit,
    });
    await list.reload();
  }

  /** @param {Api<"Workspace">} workspace */
  function draw({ files }) {
    if (files.length === 0) return quiet("None yet. Save a tab to keep it here.");
    const lines = files.map((file) =>
      h(
        "li",
        "script",
        button(clipped(file.path), () => open(file), { className: "row" }),
        button("×", () => remove(file), { className: "icon", ariaLabel: `Delete ${file.path}`, title: "Delete" }),
      ),
    );
    return h("ul", {}, lines);
  }

  const list = steadyLoader(() => api.call("GET /v1/sandboxes/{id}/files", { id }), draw);
  bench.on("scripts", () => list.reload());
  return list.dom;
}
