// A browser can refuse storage, or have no room left, and then nothing is remembered.

/** @typedef {"localStorage" | "sessionStorage"} Area */

/**
 * @template T
 * @param {Area} area
 * @param {(storage: Storage) => T} use
 */
function withStorage(area, use) {
  try {
    return use(window[area]);
  } catch {
    return undefined;
  }
}

/**
 * @param {Area} area
 * @param {string} key
 */
export const recall = (area, key) => withStorage(area, (storage) => storage.getItem(key) ?? undefined);

/**
 * Reports whether there was room.
 * @param {Area} area
 * @param {string} key
 * @param {string} value
 */
export const remember = (area, key, value) =>
  withStorage(area, (storage) => {
    storage.setItem(key, value);
    return true;
  }) ?? false;

/**
 * @param {Area} area
 * @param {string} key
 */
export const forget = (area, key) => withStorage(area, (storage) => storage.removeItem(key));

/**
 * @param {Area} area
 * @param {string} prefix
 */
export const keys = (area, prefix) => withStorage(area, (storage) => Object.keys(storage).filter((key) => key.startsWith(prefix))) ?? [];
