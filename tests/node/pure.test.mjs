import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { describe, test } from "node:test";

import * as native from "poolwright";
import * as wasm from "../../wasm/dist/wasm/lib/node.js";
import { example, examplePath, root } from "./shared.mjs";

const cases = JSON.parse(readFileSync(`${root}tests/cases.json`, "utf8"));
const camel = (name) => name.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());
// The committed answers spell options as Rust does.
const inRust = readFileSync(`${root}tests/answers.json`, "utf8");
const inJavaScript = inRust.replace(/`\.(\w+)\((true|\[.*?\])\)`/g, (_, name, value) => `\`${camel(name)}: ${value}\``);
const answers = JSON.parse(inJavaScript);

for (const [name, poolwright] of Object.entries({ native, wasm })) {
  describe(name, () => {
    test("every case gives its committed answer", async () => {
      const snapshot = await poolwright.Snapshot.parse(example);
      assert.equal(cases.length, answers.length);
      for (const [at, { call, positional = {}, keywords = {}, snapshot: isMethod }] of cases.entries()) {
        const options = Object.fromEntries(Object.entries(keywords).map(([key, it]) => [camel(key), it]));
        const run = async () => (isMethod ? snapshot : poolwright)[camel(call)](...Object.values(positional), options);
        const { answer, error } = answers[at].reply;
        if (error) {
          await assert.rejects(run, { code: error.code, message: error.message });
        } else {
          assert.deepEqual(await run(), answer, call);
        }
      }
    });

    test("a wrong argument is a TypeError that names it", () => {
      const wrong = (message) => ({ name: "TypeError", message });
      assert.throws(() => poolwright.rankPriorities(10), wrong(/^text/));
      assert.throws(() => poolwright.rankPriorities("", { autoscalerVersion: 1 }), wrong(/^autoscalerVersion/));
      assert.throws(() => poolwright.rankPriorities("", { groupIds: [] }), wrong(/^groupIds/));
      assert.throws(() => poolwright.addPriorities("", { priority: NaN }), wrong(/^priority/));
      assert.throws(() => poolwright.rankPriorities("", ["a"]), wrong(/^options/));
    });

    test("snapshots come from bytes or objects, and can be freed", async () => {
      const { items } = JSON.parse(example);
      const snapshot = await poolwright.Snapshot.parse(items);
      const fromBytes = await poolwright.Snapshot.parse([Buffer.from(await snapshot.dump(), "utf16le")]);
      assert.deepEqual(await fromBytes.pools(), await snapshot.pools());
      snapshot.free();
      await assert.rejects(snapshot.pools(), { code: "freed" });
      fromBytes[Symbol.dispose]();
      await assert.rejects(fromBytes.pools(), { code: "freed" });
    });

    test("it stays usable after the worst input", async () => {
      for (const text of ["[".repeat(1e5), `1: ["${"(".repeat(999)}a${")".repeat(999)}"]`, `1: ["${"(".repeat(5e3)}"]`]) {
        assert.ok(poolwright.lintPriorities(text, { groups: ["a"] }).findings);
        await assert.rejects(poolwright.Snapshot.parse(text), poolwright.PoolwrightError);
      }
      assert.equal(poolwright.parseQuantity("1k").units, 1000);
    });
  });
}

test("require and import give the same package, which loads files", async () => {
  assert.equal(createRequire(import.meta.url)("poolwright").Snapshot, native.Snapshot);
  assert.equal((await (await native.Snapshot.load(examplePath)).pools()).pools.length, 3);
});
