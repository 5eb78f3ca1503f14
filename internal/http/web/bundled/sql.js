/** @import { CompletionSource } from "@codemirror/autocomplete" */
import { ifNotIn } from "@codemirror/autocomplete";
import { MariaSQL, PostgreSQL, SQLite, sql } from "@codemirror/lang-sql";

/** How far from the cursor a table's name is looked for. */
const reach = 2000;

/**
 * @param {string} engine
 * @param {Api<"Object">[]} objects
 */
export function sqlOf(engine, objects) {
  const dialect = engine === "postgres" ? PostgreSQL : engine === "mariadb" ? MariaSQL : SQLite;
  const quote = engine === "mariadb" ? "`" : '"';
  /** Only PostgreSQL changes the letter case of a name without quotes. */
  const bare = engine === "postgres" ? /^[a-z_][a-z\d_]*$/ : /^[a-z_]\w*$/i;
  const columnsOf = (/** @type {Api<"Object">} */ { columns }) =>
    (columns ?? []).map(({ name, type }) => {
      const apply = bare.test(name) ? name : quote + name.replaceAll(quote, quote + quote) + quote;
      return { label: name, apply, detail: type, boost: 2 };
    });

  /**
   * The library completes a column only after its table and a dot. This offers those of the tables named nearby.
   * @type {CompletionSource}
   */
  function bareColumns(context) {
    const word = context.matchBefore(/[\w.]+/);
    if (word ? word.text.includes(".") : !context.explicit) return null;
    const nearby = context.state.sliceDoc(Math.max(0, context.pos - reach), context.pos + reach).toLowerCase();
    const named = objects.filter(({ name }) => nearby.includes(name.slice(name.lastIndexOf(".") + 1).toLowerCase()));
    return { from: word?.from ?? context.pos, options: named.flatMap(columnsOf), validFor: /^\w*$/ };
  }

  const schema = Object.assign(Object.create(null), Object.fromEntries(objects.map((object) => [object.name, columnsOf(object)])));
  const autocomplete = ifNotIn(["String", "QuotedIdentifier", "LineComment", "BlockComment"], bareColumns);
  return [sql({ dialect, schema, upperCaseKeywords: true }), dialect.language.data.of({ autocomplete })];
}
