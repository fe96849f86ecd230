// Tries docs/examples/vite in Chromium, from Vite's development server and as built.
// tests/install runs this in a copy of the example, where the package and Vite are installed.

import assert from "node:assert/strict";
import { chromium } from "playwright-core";

const vite = await import(`${process.cwd()}/node_modules/vite/dist/node/index.js`);
const address = { host: "127.0.0.1", port: 0 };
const config = { logLevel: "error", server: address, preview: address };
const args = ["--disable-gpu", "--disable-background-networking"];
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args });

async function visit(server) {
  const page = await browser.newPage();
  const modules = [];
  page.on("response", (it) => it.headers()["content-type"] === "application/wasm" && modules.push(it.url()));
  try {
    await page.goto(server.resolvedUrls.local[0]);
    await page.locator("pre", { hasText: /line 1: .*\*spot\*/ }).waitFor();
    await page.fill("textarea", "10: [.*spot.*]");
    await page.locator("pre", { hasText: "No findings." }).waitFor();
    assert.equal(modules.length, 1);
    assert.match(modules[0], /priorities/);
  } finally {
    await page.close();
    await server.close();
  }
}

try {
  await visit(await (await vite.createServer(config)).listen());
  await vite.build(config);
  await visit(await vite.preview(config));
  console.log("The example works with Vite.");
} finally {
  await browser.close();
}
