// What the Node package says when it cannot find or load its addon.

import assert from "node:assert/strict";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { test } from "node:test";

import { root } from "./shared.mjs";

const NAME = `@poolwright/linux-${process.arch}-gnu`;

/** Lays out a released package beside an addon's, and gives a function that loads it. */
function installed(t, { addons = [NAME], addonVersion }) {
  const project = mkdtempSync(`${tmpdir()}/poolwright-`);
  t.after(() => rmSync(project, { recursive: true }));
  const write = (name, manifest) => {
    mkdirSync(`${project}/node_modules/${name}`, { recursive: true });
    writeFileSync(`${project}/node_modules/${name}/package.json`, JSON.stringify(manifest));
  };
  const optionalDependencies = Object.fromEntries(addons.map((name) => [name, "1.0.0"]));
  write("poolwright", { version: "1.0.0", main: "node/dist/node/lib/index.js", optionalDependencies });
  const filter = (path) => !path.endsWith(".node");
  cpSync(`${root}node/dist`, `${project}/node_modules/poolwright/node/dist`, { recursive: true, filter });
  if (addonVersion) {
    write(NAME, { version: addonVersion, main: "poolwright.node" });
    writeFileSync(`${project}/node_modules/${NAME}/poolwright.node`, "for another machine");
  }
  return () => createRequire(`${project}/`)("poolwright");
}

test("a missing addon is named, with the usual causes", (t) => {
  assert.throws(installed(t, {}), new RegExp(`${NAME} is not installed.*--omit=optional.*Install version 1.0.0`));
});

test("a platform with no addon is told to build from source", (t) => {
  assert.throws(installed(t, { addons: ["@poolwright/darwin-arm64"] }), /no addon for linux-.*git URL/);
});

test("an addon of another version is refused", (t) => {
  assert.throws(installed(t, { addonVersion: "0.9.0" }), /it is version 1.0.0, but its addon \S+ is 0.9.0/);
});

test("an addon that does not load gives the system's reason", (t) => {
  assert.throws(installed(t, { addonVersion: "1.0.0" }), /does not load on linux-.*poolwright\.node.*install again/);
});
