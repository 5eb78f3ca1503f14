/** @import { Workbench } from "../sandbox/workbench.js" */
/** @import { Draft } from "./drafts.js" */
import { hasStatus } from "../api/failure.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, nameInput } from "../ui/form.js";

/**
 * Saves a text as a script, and never over one that its tab has not seen. It returns nothing if the learner gives up.
 * @param {Workbench} bench
 * @param {string} content
 * @param {Draft["file"]} origin The script that the text began as.
 */
export async function saveScript({ api, id, engine }, content, origin) {
  /** @type {Api<"File"> | undefined} */
  let saved;
  if (origin) {
    try {
      return await api.call("PUT /v1/sandboxes/{id}/files", { id, body: { path: origin.path, content, replaces: origin.version } });
    } catch (error) {
      if (!hasStatus(error, 412)) throw error;
    }
  }
  const name = nameInput({
    required: true,
    value: origin?.path.replace(/(\.\w+)?$/, "-mine$1") ?? "",
    placeholder: `week1.${engine.extension}`,
  });
  const conflict = `${origin?.path} was saved from somewhere else after you opened it. Save your text under another name, and both are kept.`;
  await ask({
    title: origin ? "This script has changed" : "Save as a script",
    content: [origin && h("p", {}, conflict), field("Name", name, "Scripts are kept on the server, and survive a reset.")],
    verb: "Save",
    async submit() {
      saved = await api.call("PUT /v1/sandboxes/{id}/files", { id, body: { path: name.value, content } }).catch((error) => {
        throw hasStatus(error, 412) ? new Error("There is already a script with that name. Choose another, and both are kept.") : error;
      });
      return undefined;
    },
  });
  return saved;
}
