// Opens a copy of the page in Chromium, and fails unless it ranks the example's groups.
// Usage: node open-page.mjs INDEX.HTML

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const args = ["--disable-gpu", "--disable-background-networking"];
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args });
try {
  const page = await browser.newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  await page.goto(pathToFileURL(process.argv[2]).href);
  await page.locator("#ranking", { hasText: "wins" }).waitFor();
  assert.deepEqual(problems, []);
} finally {
  await browser.close();
}
