// Bundles the page into dist. With `serve [PORT]`, it then serves that on loopback.
//
// The module, the worker and the example all go into one script. The page then has nothing to
// fetch, and its content security policy can forbid every connection.

import { fileURLToPath } from "node:url";
import * as esbuild from "esbuild";

const common = {
  absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
  bundle: true,
  minify: true,
  target: "es2022",
  logOverride: { "empty-import-meta": "silent" },
};
const worker = await esbuild.build({
  ...common,
  entryPoints: ["src/worker.ts"],
  loader: { ".wasm": "binary" },
  write: false,
});
const page = await esbuild.context({
  ...common,
  entryPoints: [{ in: "src/main.ts", out: "app" }, "style.css", "index.html"],
  loader: { ".html": "copy", ".json": "text" },
  define: { WORKER_SOURCE: JSON.stringify(worker.outputFiles[0].text) },
  outdir: "dist",
});
await page.rebuild();

const [command, wanted = "8000"] = process.argv.slice(2);
if (command === "serve") {
  const { port } = await page.serve({ host: "127.0.0.1", port: Number(wanted), servedir: "dist" });
  // The server is esbuild's own process, which can outlive this one unless it is told to stop.
  process.once("SIGTERM", () => page.dispose());
  console.log(`http://127.0.0.1:${port}/`);
} else {
  await page.dispose();
}
