/** @import { CompletionSource } from "@codemirror/autocomplete" */
import { StreamLanguage } from "@codemirror/language";

const commands =
  `GET SET MGET MSET INCR INCRBY DECR APPEND DEL EXISTS EXPIRE TTL TYPE SCAN RENAME HGET HSET HMGET HGETALL HDEL HKEYS HINCRBY
  LPUSH RPUSH LPOP RPOP LRANGE LLEN SADD SREM SMEMBERS SISMEMBER SCARD SINTER SUNION SDIFF ZADD ZREM ZRANGE ZREVRANGE ZRANK ZSCORE ZINCRBY
  ZCARD XADD XRANGE XLEN MULTI EXEC DISCARD WATCH`
    .split(/\s+/)
    .map((label) => ({ label }));

/** A line is a command and its arguments, as in redis-cli. */
const language = StreamLanguage.define({
  languageData: { commentTokens: { line: "#" }, closeBrackets: { brackets: ['"', "'"] } },
  token(stream) {
    if (stream.eatSpace()) return null;
    const first = stream.column() === stream.indentation();
    if (first && stream.match(/(#|\/\/).*/)) return "comment";
    if (stream.match(/"(\\.|[^"\\])*"?|'(\\.|[^'\\])*'?/)) return "string";
    if (!first && stream.match(/[-+]?\d+(\.\d+)?(?!\S)/)) return "number";
    stream.eatWhile(/\S/);
    return first ? "keyword" : null;
  },
});

/** @param {Api<"Object">[]} keys */
export function redis(keys) {
  const names = keys.map(({ name, kind }) => ({ label: name, detail: kind, apply: /[\s"']/.test(name) ? JSON.stringify(name) : name }));
  /** @type {CompletionSource} */
  function complete(context) {
    const word = context.matchBefore(/[^\s"']+/);
    const from = word?.from ?? context.pos;
    const before = context.state.sliceDoc(context.state.doc.lineAt(from).from, from).trim();
    // Unasked, only the command and its first argument are completed, as later ones are mostly values.
    if (!context.explicit && (!word || !/^\w*$/.test(before))) return null;
    return { from, options: before ? names : commands, validFor: /^\S*$/ };
  }
  return [language, language.data.of({ autocomplete: complete })];
}
