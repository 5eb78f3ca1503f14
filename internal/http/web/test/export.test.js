import assert from "node:assert/strict";
import test from "node:test";
import { parseAnswer } from "../static/api/json.js";
import { toCSV, toJSON } from "../static/results/export.js";

const statement = (/** @type {string} */ text) => /** @type {Api<"Statement">} */ (parseAnswer(text));

test("CSV keeps NULL apart from the empty string, and a formula as text", () => {
  const rows = '[[null, ""], ["=1+1", "-1.50"], ["a,\\"b\\"\\n", {"base64": "AP8="}], [5.0, " @x"]]';
  const result = statement(`{"columns": [{"name": "id"}, {"name": "+id"}], "rows": ${rows}}`);
  assert.equal(toCSV(result), `id,'+id\r\n,""\r\n'=1+1,-1.50\r\n"a,""b""\n",0x00ff\r\n5.0,' @x\r\n`);
});

test("JSON loses no column that shares a name", () => {
  const result = statement('{"columns": [{"name": "id"}, {"name": "id"}, {"name": "1"}], "rows": [[1, 2.0, null]]}');
  assert.equal(toJSON(result), '[\n  {"id": 1, "id_2": 2.0, "1": null}\n]\n');
});

test("documents get a column for each field that any has", () => {
  const result = statement('{"columns": [], "rows": [], "value": [{"_id": 1, "2023": [1]}, {"_id": 2, "b": "x"}]}');
  assert.equal(toCSV(result), "_id,2023,b\r\n1,[1],\r\n2,,x\r\n");
});
