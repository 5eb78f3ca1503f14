// The view about the sandbox itself.

/** @import { Workbench } from "./workbench.js" */
import { h, quiet, section } from "../ui/dom.js";
import { deadline, size } from "../ui/format.js";
import { Loader } from "../ui/loader.js";
import { secret } from "../ui/secret.js";
import { connectionsSection } from "./connections.js";
import { dataSection } from "./snapshots.js";
import { tutorsSection } from "./tutors.js";

/** @param {Workbench} bench */
function ownClient({ sandbox: { command, dsn, password }, engine }) {
  if (!command) return undefined;
  return section(
    "Your own client",
    quiet(`Paste the command into a terminal to open ${engine.client}. Drivers and graphical tools take the URL.`),
    h("div", "card stack padded", secret("command", command, password), secret("URL", dsn, password)),
  );
}

/** @param {Workbench} bench */
const facts = ({ api, id }) =>
  new Loader(async () => {
    const { added_bytes, dataset, dataset_bytes, expires_at, frozen, on_expiry } = await api.call("GET /v1/sandboxes/{id}", { id });
    const base = dataset ? `the ${size(dataset_bytes)} of ${dataset}` : "an empty database";
    const end = frozen
      ? "It is frozen, so it can only be read. It is kept until"
      : on_expiry === "freeze"
        ? "It can be changed until at least"
        : "It is kept until at least";
    return h("p", {}, `This sandbox holds ${size(added_bytes)} on top of ${base}. ${end} ${deadline(expires_at)}.`);
  });

/** @param {Workbench} bench */
export function settingsView(bench) {
  const summary = facts(bench);
  const connections = connectionsSection(bench);
  const data = dataSection(bench, () => Promise.all([summary.reload(), connections.reload()]));
  return [summary.dom, ownClient(bench), data, connections.dom, !bench.assistant && tutorsSection(bench)];
}
