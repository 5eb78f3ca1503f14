import fc from "fast-check";

/**
 * Checks a property on the same cases in every run. With FUZZ_SECONDS, it draws new ones for that long.
 * @template T
 * @param {fc.Arbitrary<T>} cases
 * @param {(value: T) => void} property
 */
export function check(cases, property) {
  const seconds = Number(process.env.FUZZ_SECONDS);
  fc.assert(fc.property(cases, property), seconds ? { numRuns: Infinity, interruptAfterTimeLimit: seconds * 1000 } : { seed: 1 });
}
