/** @import { Content } from "./dom.js" */
import { button, focusOn, h, scroller } from "./dom.js";
import { number } from "./format.js";

/**
 * Puts items into a list a few at a time, as its end comes into view, so that a long one is as quick as a short one.
 * @template Item
 * @param {HTMLElement} list
 * @param {readonly Item[]} items
 * @param {(item: Item, index: number) => HTMLElement} render
 * @returns {HTMLElement | false} What must follow the list.
 */
export function gradually(list, items, render, batch = 100) {
  let shown = 0;
  const more = button("", grow, { className: "link more" });
  const watcher = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && grow());
  function grow() {
    const added = items.slice(shown, shown + batch).map((item, i) => render(item, shown + i));
    list.append(...added);
    shown += batch;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    // Watching anew reports an end that is still in view.
    watcher.disconnect();
    if (shown < items.length) return watcher.observe(more);
    if (document.activeElement === more && added[0]) focusOn(added[0]);
    more.remove();
  }
  grow();
  return shown < items.length && more;
}

/**
 * @template Row
 * @typedef {[heading: string, cell: (row: Row) => Content, className?: string]} Column
 */

/**
 * A table of records, which on a phone become cards.
 * @template Row
 * @param {string} label
 * @param {readonly Row[]} rows
 * @param {(Column<Row> | false)[]} wanted
 */
export function records(label, rows, wanted) {
  const columns = wanted.filter((column) => column !== false);
  const headings = columns.map(([heading, , className = ""]) => h("th", { scope: "col", className }, h("span", {}, heading)));
  const body = h("tbody");
  const more = gradually(body, rows, (row) =>
    h(
      "tr",
      {},
      columns.map(([heading, cell, className = ""]) => {
        const td = h("td", className, cell(row));
        td.dataset.heading = heading;
        return td;
      }),
    ),
  );
  return scroller(label, [h("table", "records", h("thead", {}, h("tr", {}, headings)), body), more]);
}
