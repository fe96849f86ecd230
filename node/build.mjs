// Builds the package into node/dist. POOLWRIGHT_PROFILE=dev is quicker to build, and slower to run.

import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

const at = (path) => fileURLToPath(new URL(path, import.meta.url));
const run = (program, ...words) =>
  execFileSync(program, words, {
    cwd: at(".."),
    encoding: "utf8",
    maxBuffer: Infinity,
    stdio: ["ignore", "pipe", "inherit"],
  });

const profile = process.env.POOLWRIGHT_PROFILE ?? "release";
const build = `build --locked -p poolwright-node --profile ${profile}`.split(" ");
const library = run("cargo", ...build, "--message-format=json-render-diagnostics")
  .split("\n")
  .filter(Boolean)
  .map((line) => JSON.parse(line))
  .find((message) => message.target?.name === "poolwright_node")
  .filenames.find((name) => /\.(so|dylib|dll)$/.test(name));

rmSync(at("dist"), { recursive: true, force: true });
run(process.execPath, at("../node_modules/typescript/bin/tsc"), "-p", at("."));
copyFileSync(library, at("dist/poolwright.node"));
