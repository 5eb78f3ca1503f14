import assert from "node:assert/strict";
import test from "node:test";
import fc from "fast-check";
import { readToken } from "../static/token.js";
import { check } from "./check.js";

test("a token is found as people paste it", () => {
  const token = "sgt_abc_0123";
  const link = `https://gate.example/#sandbox=1-2&token=${token}`;
  for (const pasted of [
    token,
    ` ${token}\n`,
    `“${token}”`,
    `"${token}",`,
    "sgt_abc_\n0123",
    link,
    `<${link}>.`,
    link.replace("&", "&amp;"),
    `${link}&view=x`,
  ]) {
    assert.equal(readToken(pasted), token, pasted);
  }
});

test("half a link is called that", () => {
  for (const pasted of ["https://gate.example/#sandbox=1-2", "https://gate.example/#sandbox=1-2&token=", "https://gate.example/"]) {
    assert.throws(() => readToken(pasted), /cut short/);
  }
  assert.throws(() => readToken("paß.wort"), /neither a link nor a token/);
});

test("whatever is pasted gives a text that a header can hold, or says why not", () =>
  check(fc.string({ unit: fc.constantFrom("a", "_", "“", "é", " ", "&", "#token=", "://") }), (pasted) => {
    try {
      assert.match(readToken(pasted), /^[\w-]+$/);
    } catch (error) {
      assert.match(String(error), /^Error: This (link is cut short|is neither)/);
    }
  }));
