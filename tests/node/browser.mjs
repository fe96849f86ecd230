// The preview page in a real browser, for the tests of each of its views.
// With SCREENSHOTS=FOLDER they save what they see.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";

import { root } from "./shared.mjs";

export async function serve() {
  const server = spawn(process.execPath, [`${root}wasm/page/build.mjs`, "serve", "0"], { stdio: ["ignore", "pipe", "inherit"] });
  return { server, url: `${await once(server.stdout, "data")}`.trim() };
}

const served = await serve();
after(() => served.server.kill());
const args = ["--disable-gpu", "--disable-background-networking"];
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args });
after(() => browser.close());

export const { url } = served;

export const folder = mkdtempSync(`${tmpdir()}/poolwright-page-`);
after(() => rmSync(folder, { recursive: true }));

/** Writes a file for the page to open, and gives its path. */
export function write(name, text) {
  mkdirSync(dirname(`${folder}/${name}`), { recursive: true });
  writeFileSync(`${folder}/${name}`, text);
  return `${folder}/${name}`;
}

/** Opens the page in a fresh profile. Any error on its console fails the test. */
export async function open(t, address = url, options = {}) {
  const permissions = ["clipboard-read", "clipboard-write"];
  const context = await browser.newContext({ viewport: { width: 1280, height: 860 }, permissions, ...options });
  const [page, problems] = [await context.newPage(), []];
  page.setDefaultTimeout(90_000);
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(problems, []);
  });
  await page.goto(address);
  const button = (name) => page.getByRole("button", { name, exact: true }).first();
  const shows = (where, hasText) =>
    page.locator(where, { hasText }).first().waitFor().catch(async () => {
      assert.fail(`${where} should show ${hasText}, and shows: ${await page.locator(where).allInnerTexts()}`);
    });
  return {
    page,
    problems,
    shows,
    button,
    lacks: (where, hasText) => page.locator(where, { hasText }).first().waitFor({ state: "hidden" }),
    editorText: async () => (await page.locator(".cm-line").allTextContents()).join("\n"),
    choose: (where, name, content) => page.setInputFiles(where, { name, mimeType: "text/plain", buffer: Buffer.from(content) }),
    async copied(name) {
      await page.evaluate(() => document.getElementById("toast").replaceChildren());
      await (typeof name === "string" ? button(name) : name).click();
      await shows("#toast", "Copied");
      return page.evaluate(() => navigator.clipboard.readText());
    },
    async downloaded(name) {
      const [download] = await Promise.all([page.waitForEvent("download"), button(name).click()]);
      return [download.suggestedFilename(), readFileSync(await download.path(), "utf8")];
    },
    /** Pastes over all of the editor's text. */
    async paste(text) {
      await page.evaluate((it) => navigator.clipboard.writeText(it), text);
      await page.locator(".cm-content").press("ControlOrMeta+a");
      await page.keyboard.press("ControlOrMeta+v");
    },
    /** `content` is a text, or a list of bytes. */
    drop: (name, content) =>
      page.evaluate(
        ([fileName, it]) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([typeof it === "string" ? it : new Uint8Array(it)], fileName));
          document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
        },
        [name, content],
      ),
    /** Drags files or folders from the disk, as a person does. */
    async dropPaths(...files) {
      const session = await context.newCDPSession(page);
      for (const type of ["dragEnter", "dragOver", "drop"]) {
        await session.send("Input.dispatchDragEvent", { type, x: 20, y: 300, data: { items: [], files, dragOperationsMask: 1 } });
      }
    },
    isInView: (where) =>
      page.locator(where).first().evaluate((it) => it.getBoundingClientRect().top >= 0 && it.getBoundingClientRect().bottom <= innerHeight),
    async picture(name) {
      if (process.env.SCREENSHOTS) {
        await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
      }
    },
  };
}

/** Opens the cluster view, on the example. */
export async function openCluster(t, options) {
  const view = await open(t, url, options);
  await view.page.click("#tab-cluster");
  await view.shows("#summary", "18 pods");
  const showsAll = async (where, sentences) => {
    assert.ok(sentences.length > 0);
    for (const sentence of sentences) {
      await view.shows(where, sentence.replaceAll("`", ""));
    }
  };
  return { ...view, showsAll, show: (overlay) => view.page.click(`#overlay label:has([value=${overlay}])`) };
}
