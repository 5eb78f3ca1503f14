// The list of a sandbox's tables, collections or keys.

import { shortType } from "../engines.js";
import { button, empty, h, quiet } from "../ui/dom.js";
import { gradually } from "../ui/table.js";

/**
 * @param {Api<"Field">} column
 * @param {Api<"Key">[]} keys
 */
function columnLine({ name, type }, keys) {
  const marks = keys
    .filter((key) => key.columns?.includes(name))
    .map(({ kind, references }) => (kind === "primary" ? "key" : kind === "foreign" ? `→ ${references}` : ""));
  return h("li", "row", h("span", "name", name), h("span", "mark", marks.filter(Boolean).join(" ")), h("span", "quiet", shortType(type)));
}

/**
 * @param {Api<"Schema">} schema
 * @param {Set<string>} unfolded The names of the objects whose columns show. It is kept up to date.
 * @param {(query: string) => unknown} read
 */
export function schemaList({ objects, truncated }, unfolded, read) {
  if (!objects?.length) return empty("Nothing here yet.");
  const list = h("ul");
  const more = gradually(list, objects, ({ name, kind, query, columns, keys }) => {
    const label = [h("span", "name", name), h("span", "quiet", kind)];
    if (!columns?.length)
      return h(
        "li",
        {},
        button(label, () => read(query), { className: "row", title: "Show what it holds" }),
      );
    const show = button("Show contents", () => read(query), { className: "link", ariaLabel: `Show contents of ${name}` });
    const inside = h(
      "ul",
      {},
      columns.map((column) => columnLine(column, keys ?? [])),
      h("li", {}, show),
    );
    const details = h("details", { open: unfolded.has(name) }, h("summary", "row", label), inside);
    details.ontoggle = () => (details.open ? unfolded.add(name) : unfolded.delete(name));
    return h("li", {}, details);
  });
  return h("div", "schema", list, more, truncated && quiet("There is more than can be listed."));
}
