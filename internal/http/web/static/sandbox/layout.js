// Places the boxes of a diagram in columns, so that each table stands to the right of those that it refers to.

/** @typedef {{ width: number, height: number, x: number, y: number }} Box */

/** @typedef {{ from: Box, to: Box }} Link */

const columnGap = 64;
const rowGap = 20;

/**
 * @param {Box[]} boxes
 * @param {Link[]} links
 */
function depthsOf(boxes, links) {
  /** @type {Map<Box, number>} */
  const depths = new Map();
  /**
   * @param {Box} box
   * @returns {number}
   */
  function depthOf(box) {
    if (!depths.has(box)) {
      depths.set(box, -1); // which ends a cycle
      depths.set(box, Math.max(0, ...links.filter(({ from }) => from === box).map(({ to }) => depthOf(to) + 1)));
    }
    return depths.get(box) ?? 0;
  }
  for (const box of boxes) depthOf(box);
  return depths;
}

/**
 * Sets the x and y of every box. A link that passes a column gets an empty box there, so that it crosses no table.
 * @template {Link} L
 * @param {Box[]} boxes
 * @param {L[]} links
 * @returns {{ width: number, height: number, paths: Map<L, Box[]> }} A path has the boxes of a link, from left to right.
 */
export function layOut(boxes, links) {
  const depths = depthsOf(boxes, links);
  const linked = new Set(links.flatMap(({ from, to }) => (from === to ? [] : [from, to])));
  const depth = (/** @type {Box} */ box) => depths.get(box) ?? 0;
  const count = Math.max(Math.ceil(Math.sqrt(boxes.length)), ...boxes.map((box) => depth(box) + 1));
  const columns = Array.from({ length: count }, (_, i) => boxes.filter((box) => linked.has(box) && depth(box) === i));

  /** @type {Map<L, Box[]>} */
  const paths = new Map();
  /** @type {Map<Box, Box[]>} */
  const toTheLeft = new Map();
  for (const link of links) {
    const [left, right] = depth(link.to) <= depth(link.from) ? [link.to, link.from] : [link.from, link.to];
    const passed = columns.slice(depth(left) + 1, depth(right)).map((column) => {
      const gap = { width: 0, height: 0, x: 0, y: 0 };
      column.push(gap);
      return gap;
    });
    const path = [left, ...passed, right];
    paths.set(link, path);
    for (const [i, box] of path.slice(1).entries()) toTheLeft.set(box, [...(toTheLeft.get(box) ?? []), path[i] ?? box]);
  }

  /** A box goes beside those that it is linked to, where there is room. */
  function wanted(/** @type {Box} */ box) {
    const neighbours = toTheLeft.get(box)?.filter((other) => other !== box) ?? [];
    return neighbours.reduce((sum, { y, height }) => sum + y + height / 2, 0) / Math.max(1, neighbours.length);
  }
  const bottoms = columns.map((column) => {
    let bottom = 0;
    for (const box of column.sort((a, b) => wanted(a) - wanted(b))) {
      box.y = Math.max(bottom, Math.round(wanted(box) - box.height / 2));
      bottom = box.y + box.height + rowGap;
    }
    return bottom;
  });
  for (const box of boxes.filter((each) => !linked.has(each))) {
    const shortest = bottoms.indexOf(Math.min(...bottoms));
    box.y = bottoms[shortest] ?? 0;
    bottoms[shortest] = box.y + box.height + rowGap;
    columns[shortest]?.push(box);
  }

  let x = 0;
  for (const column of columns.filter((each) => each.length > 0)) {
    const width = Math.max(...column.map((box) => box.width));
    for (const box of column) Object.assign(box, { x, width });
    x += width + columnGap;
  }
  return { width: x - columnGap, height: Math.max(...bottoms) - rowGap, paths };
}
