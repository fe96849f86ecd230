// The page's resizer view, and what holds for all of its views.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { open, serve, url } from "./browser.mjs";
import { root, run } from "./shared.mjs";

test("the resizer gives the command's numbers for any node count, and doubts a unit", async (t) => {
  const { page, shows, copied, picture } = await open(t);
  const showsEstimate = async (nodes, ...flags) => {
    const amounts = "--cpu 100m --extra-cpu 5m --memory 64Mi --extra-memory 4Mi".split(" ");
    const { acceptable, recommended } = run("resize", "estimate", "--nodes", nodes, ...amounts, ...flags);
    await page.fill("[name=nodes]", nodes);
    for (const name of ["cpu", "memory"]) {
      const cells = [name, recommended.lower[name], recommended.upper[name], acceptable.lower[name], " to ", acceptable.upper[name]];
      await shows("#estimate tr", cells.join(""));
    }
  };
  await page.click("#tab-resizer");
  await showsEstimate("100");
  assert.equal(await copied("Copy requests"), 'resources:\n  requests:\n    cpu: "550m"\n    memory: "424Mi"');
  await picture("resizer");
  for (const estimator of ["linear", "exponential", "range"]) {
    await page.selectOption("[name=estimator]", estimator);
    await showsEstimate("0", "--estimator", estimator);
    await showsEstimate("1", "--estimator", estimator);
    // The defaults that the empty fields show must be the ones that apply.
    for (const field of await page.locator("#policy [inputmode][placeholder]:visible").all()) {
      await field.fill(await field.getAttribute("placeholder"));
    }
    await showsEstimate("250000", "--estimator", estimator);
  }

  await page.fill("[name=memory]", "40m");
  await shows("#estimate .warning", "did you mean 40Mi?");
  await page.fill("[name=extra_cpu]", "lots");
  await shows("#estimate .error", /“CPU a node”: .*lots/);
  await page.fill("[name=acceptance_offset]", "2.5");
  await shows("#estimate .error", "“Acceptance %” must be a whole number");
});

test("each option that the core's help names is a control on the page", async (t) => {
  const { page } = await open(t);
  const controls = [...readFileSync(`${root}wasm/page/src/controls.ts`, "utf8").matchAll(/^ {2}(\w+): "([A-Z][\w %]+)",$/gm)];
  const options = readFileSync(`${root}core/src/diagnostics/options.rs`, "utf8");
  assert.deepEqual(controls.map((match) => match[1]).filter((field) => !options.includes(`("${field}"`)), []);
  const named = controls.map((match) => match[2]);
  const labels = await page.locator("label").evaluateAll((all) =>
    all.flatMap((label) => [...label.childNodes].map((node) => node.nodeValue?.trim())),
  );
  assert.ok(named.includes("No surge"));
  assert.deepEqual(named.filter((label) => !labels.includes(label)), []);
});

/** The visible texts whose contrast with what lies behind them is below WCAG's 4.5. Runs in the page. */
function faintTexts() {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of colours) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const channels = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => byte / 255);
    const [red, green, blue] = channels.map((it) => (it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const behind = (it) => (it ? [...behind(it.parentElement ?? it.getRootNode().host), getComputedStyle(it).backgroundColor] : []);
  const isRead = (it) =>
    it.checkVisibility({ opacityProperty: true, visibilityProperty: true }) && !it.disabled && [...it.childNodes].some((node) => node.nodeValue?.trim());
  const isFaint = (it) => {
    const ends = [luminance(behind(it)), luminance([getComputedStyle(it).color])];
    return Math.max(...ends) / Math.min(...ends) < 4.5;
  };
  const all = [document.body, document.getElementById("editor").shadowRoot].flatMap((it) => [...it.querySelectorAll("*")]);
  return all.filter(isRead).filter(isFaint).map((it) => it.textContent);
}

/** The amounts and machine types that are split over two lines. Runs in the page. */
function brokenWords() {
  const [walker, broken] = [document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), []];
  while (walker.nextNode()) {
    const text = walker.currentNode;
    for (const { 0: word, index } of text.data.matchAll(/\$[\d,.]+|(?<!\S)\w+-(standard|highmem|highcpu)-\d+/g)) {
      const range = new Range();
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      broken.push(...(range.getClientRects().length > 1 ? [word] : []));
    }
  }
  return broken;
}

test("every view is readable in both themes, and fits a narrow screen", async (t) => {
  const { page, shows, picture } = await open(t);
  for (const [tab, overlay, where, text] of [
    ["priorities", "", "#change", "poolwright"],
    ["cluster", "migration", "#costs", "by workload"],
    ["cluster", "blockers", "#summary", "removable"],
    ["cluster", "optimize", "#summary", "Proposed"],
    ["cluster", "rightsize", "#obstacles", "Usage against requests"],
    ["cluster", "what-if", "#summary", "Survives"],
    ["resizer", "", "#ranges", "Memory"],
  ]) {
    await page.click(`#tab-${tab}`);
    if (overlay) {
      await page.click(`#overlay label:has([value=${overlay}])`);
    }
    if (overlay === "what-if") {
      await page.fill("[name=lose_nodes]", "2");
    }
    await shows(where, text);
    for (const [colorScheme, width] of [["dark", 1280], ["light", 360]]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 740 });
      const name = `${overlay || tab}-${colorScheme}-${width}`;
      assert.deepEqual(await page.evaluate(faintTexts), [], name);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), name);
      assert.ok(await page.locator(".table").evaluateAll((all) => all.every((it) => it.scrollWidth <= it.clientWidth)), name);
      assert.deepEqual(await page.evaluate(brokenWords), [], name);
      await picture(name);
    }
  }
});

test("nothing can leave the browser, even from a worker", async (t) => {
  const { page, problems, shows } = await open(t);
  await shows("#ranking .good", "default-pool");
  for (const place of [page, ...page.workers()]) {
    assert.equal(await place.evaluate((own) => fetch(own).then(() => "sent", () => "refused"), url), "refused");
  }
  assert.equal(page.workers().length, 2);
  assert.match(problems.splice(0).join(), /Content Security Policy/);
});

test("a server that is told to end leaves nothing listening", async () => {
  const other = await serve();
  const { status } = await fetch(other.url);
  other.server.kill();
  assert.deepEqual([status, await once(other.server, "exit")], [200, [0, null]]);
  await assert.rejects(fetch(other.url));
});
