// Builds the package into node/dist. POOLWRIGHT_PROFILE=dev is quicker to build, and slower to run.

import { spawnSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

const at = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Gives what the program printed, or ends the build. */
function run(program, words, stdout) {
  const done = spawnSync(program, words, {
    cwd: at(".."),
    encoding: "utf8",
    maxBuffer: Infinity,
    stdio: ["ignore", stdout, "inherit"],
  });
  if (done.error?.code === "ENOENT") {
    console.error(`error: building poolwright from source needs Rust, and ${program} is not on the PATH`);
  }
  return done.status === 0 ? done.stdout : process.exit(1);
}

const profile = process.env.POOLWRIGHT_PROFILE ?? "release";
const build = `build --locked -p poolwright-node --profile ${profile}`.split(" ");
const library = run("cargo", [...build, "--message-format=json-render-diagnostics"], "pipe")
  .split("\n")
  .filter(Boolean)
  .map((line) => JSON.parse(line))
  .find((message) => message.target?.name === "poolwright_node")
  .filenames.find((name) => /\.(so|dylib|dll)$/.test(name));

rmSync(at("dist"), { recursive: true, force: true });
run(process.execPath, [at("../node_modules/typescript/bin/tsc"), "-p", at(".")], "inherit");
copyFileSync(library, at("dist/poolwright.node"));
