// Where the visitor is, as the address's fragment says. It never holds a token.

/**
 * @typedef {object} Place
 * @property {string} [sandbox] Without it, the place is in the class view.
 * @property {string} [course]
 * @property {string} [view]
 * @property {string} [assignment]
 * @property {string} [search]
 * @property {string} [status]
 * @property {string} [sort]
 * @property {string} [offset]
 */

/** @returns {Place} */
export const here = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Place} place */
export const href = (place) => `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value !== undefined))}`;

/** @param {Place} place */
export function go(place) {
  location.hash = href(place);
}

/**
 * Notes a filter or a page in the address, without a step in the browser's history.
 * @param {Place} changes
 */
export const amend = (changes) => history.replaceState(null, "", href({ ...here(), ...changes }));
