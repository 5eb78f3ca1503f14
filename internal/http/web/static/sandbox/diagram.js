// Draws a schema's tables and foreign keys.

/** @import { Workbench } from "./workbench.js" */
/** @import { Box } from "./layout.js" */
import { shortType } from "../engines.js";
import { empty, h, quiet, scroller } from "../ui/dom.js";
import { counted, shorten } from "../ui/format.js";
import { Loader } from "../ui/loader.js";
import { layOut } from "./layout.js";

const maxTables = 100;
const maxColumns = 25;
const rowHeight = 22;
const headHeight = 30;
/** That of the diagram's font, whose letters are all as wide. */
const letterWidth = 7.4;
const margin = 30;

/** @typedef {Box & { table: Api<"Object">, rows: { name: string, type: string, mark: string }[] }} TableBox */

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} content
 */
function svg(tag, attributes, ...content) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...content);
  return element;
}

/**
 * @param {Api<"Object">} table
 * @returns {TableBox}
 */
function boxOf(table) {
  const columns = table.columns ?? [];
  const keyed = (/** @type {string} */ name, /** @type {string} */ kind) =>
    table.keys?.some((key) => key.kind === kind && key.columns?.includes(name));
  const rows = columns
    .map(({ name, type }) => ({
      name,
      type: shorten(shortType(type), 14),
      mark: keyed(name, "primary") ? "PK" : keyed(name, "foreign") ? "FK" : "",
    }))
    .filter(({ mark }, i) => mark || i < maxColumns);
  if (rows.length < columns.length) rows.push({ name: `${columns.length - rows.length} more`, type: "", mark: "…" });
  const letters = Math.max(shorten(table.name, 32).length + 6, ...rows.map(({ name, type }) => shorten(name, 28).length + type.length + 5));
  return { table, rows, x: 0, y: 0, width: Math.ceil(letters * letterWidth) + 20, height: headHeight + rows.length * rowHeight + 4 };
}

/** @param {TableBox} box */
function drawBox({ table, rows, x, y, width, height }) {
  const lines = rows.flatMap(({ name, type, mark }, i) => {
    const y = headHeight + i * rowHeight + 16;
    return [
      svg("text", { x: 10, y, class: "key" }, mark),
      svg("text", { x: 32, y }, shorten(name, 28)),
      svg("text", { x: width - 10, y, class: "type" }, type),
    ];
  });
  return svg(
    "g",
    { transform: `translate(${x} ${y})` },
    svg("title", {}, table.name),
    svg("rect", { width, height, rx: 6, class: "table" }),
    svg("path", { d: `M1 ${headHeight}V6q0-5 5-5H${width - 6}q5 0 5 5V${headHeight}z`, class: "head" }),
    svg("text", { x: 10, y: 20, class: "name" }, shorten(table.name, 32)),
    svg("text", { x: width - 10, y: 20, class: "type" }, table.kind.includes("view") ? "view" : ""),
    ...lines,
  );
}

/**
 * Returns the height at which a line meets a column's row.
 * @param {TableBox} box
 * @param {string[] | null | undefined} columns
 */
function levelOf({ y, rows }, columns) {
  const row = rows.findIndex(({ name }) => name === columns?.[0]);
  return y + (row < 0 ? headHeight / 2 : headHeight + row * rowHeight + rowHeight / 2 + 1);
}

/**
 * @param {{ from: TableBox, to: TableBox, key: Api<"Key"> }} link
 * @param {Box[]} path
 */
function drawLink({ from, to, key }, path) {
  const [start, end] = [levelOf(from, key.columns), levelOf(to, key.referenced_columns)];
  const arrow = { class: "link", "marker-end": "url(#arrow)" };
  if (from === to) return svg("path", { ...arrow, d: `M${from.x + from.width} ${start}c30 0 30 ${end - start} 0 ${end - start}` });
  const leftward = path[0] === to;
  const [near, far] = [
    (/** @type {Box} */ box) => box.x + (leftward ? box.width : 0),
    (/** @type {Box} */ box) => box.x + (leftward ? 0 : box.width),
  ];
  let d = `M${far(from)} ${start}`;
  let last = { x: far(from), y: start };
  for (const box of (leftward ? path.toReversed() : path).slice(1)) {
    const [y, middle] = [box === to ? end : box.y, (last.x + near(box)) / 2];
    d += `C${middle} ${last.y} ${middle} ${y} ${near(box)} ${y}${box === to ? "" : `H${far(box)}`}`;
    last = { x: far(box), y };
  }
  return svg("path", { ...arrow, d });
}

/** @param {Api<"Object">[]} tables */
function diagram(tables) {
  const boxes = tables.map(boxOf);
  const links = boxes.flatMap((from) =>
    (from.table.keys ?? []).flatMap((key) => boxes.filter(({ table }) => table.name === key.references).map((to) => ({ from, to, key }))),
  );
  const size = layOut(boxes, links);
  const [width, height] = [size.width + 2 * margin, size.height + 2 * margin];
  const label = `${counted(boxes.length, "table")} and ${counted(links.length, "foreign key")}`;
  const marker = { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const picture = svg(
    "svg",
    { width, height, viewBox: `${-margin} ${-margin} ${width} ${height}`, role: "img", "aria-label": label, class: "diagram" },
    svg("marker", marker, svg("path", { d: "M0 0L8 4L0 8z" })),
    ...Array.from(size.paths, ([link, path]) => drawLink(link, path)),
    ...boxes.map(drawBox),
  );
  const sentences = links.map(({ from, to, key }) =>
    h(
      "li",
      {},
      h("code", {}, `${from.table.name} (${key.columns?.join(", ")})`),
      " refers to ",
      h("code", {}, `${to.table.name} (${key.referenced_columns?.join(", ") ?? "its primary key"})`),
    ),
  );
  return [
    quiet(`${label}. PK marks a primary key. An arrow goes from a foreign key, FK, to what it refers to.`),
    scroller("Diagram", picture),
    links.length > 0 && h("details", {}, h("summary", "bar", "The foreign keys as a list"), h("ul", "stack tight", sentences)),
  ];
}

/** @param {Workbench} bench */
export const diagramView = (bench) =>
  new Loader(async () => {
    const tables = (await bench.schema()).objects?.filter(({ derived, kind }) => !derived || kind.includes("view")) ?? [];
    if (tables.length === 0) return empty("There is no table to draw yet. Make one with CREATE TABLE.");
    const cut = tables.length > maxTables && h("p", "note warn", `Only the first ${maxTables} tables are drawn.`);
    return [cut, diagram(tables.slice(0, maxTables))];
  }).dom;
