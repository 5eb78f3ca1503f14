import { mongodb } from "./mongodb.js";
import { redis } from "./redis.js";
import { sqlOf } from "./sql.js";

/**
 * Returns an engine's highlighting, and its completion from a schema.
 * @param {string} engine
 * @param {Api<"Object">[]} objects
 */
export function languageOf(engine, objects) {
  if (engine === "redis") return redis(objects);
  return engine === "mongodb" ? mongodb(objects) : sqlOf(engine, objects);
}
