// The cost charts.

import type { Ask } from "./ask.js";
import { byId, type Child, el, failure, fill, findings, help, keys, paged } from "./dom.js";
import type { Source } from "./source.js";

const FIRST_BARS = 8;

/** The price as the core words it; and dollars an hour, in all and idle, for the bar's length. */
type Bar = [label: string, price: string, hourly: number | null, idle?: number | null];

function chart(bars: Bar[]): Child {
  const longest = bars.reduce((most, [, , hourly]) => Math.max(most, hourly ?? 0), 0) || 1;
  const part = (tone: string, hourly: number) => {
    const element = el("i", tone);
    element.style.setProperty("--share", `${hourly / longest}`);
    return element;
  };
  const cells = ([label, price, hourly, idle]: Bar) => [
    el("span", "", label),
    el("div", "", part("cpu", (hourly ?? 0) - (idle ?? 0)), !!idle && part("idle", idle)),
    el("b", "", price),
  ];
  const grid = el("div", "bars");
  return el("div", "", grid, paged(grid, bars, cells, FIRST_BARS));
}

async function byPool(ask: Ask, source: Source): Promise<Child[]> {
  const report = await ask("cost", { by: "pool", pricing: source.pricing() });
  return [
    el("p", "lead", report.headline),
    chart(report.pools.map((pool) => [pool.name, pool.monthly_text, pool.hourly, pool.idle_hourly])),
    el("p", "faint", ...keys([["cpu", "solid: requested"], ["idle", "outlined: idle"]])),
    ...report.notes.map(help),
    findings(report.findings),
  ];
}

async function byRequests(ask: Ask, source: Source, by: "namespace" | "workload"): Promise<Child[]> {
  const { rows } = await ask("cost", { by, pricing: source.pricing() });
  return [rows.length > 0 ? chart(rows.map((row) => [row.name, row.monthly_text, row.hourly])) : help("The dump has no pods.")];
}

async function onAutopilot(ask: Ask, source: Source): Promise<Child[]> {
  const report = await ask("autopilot", { region: source.settings.text("region"), pricing: source.pricing() });
  return [
    chart(report.totals.map((total) => [total.name, total.monthly_text, total.hourly])),
    ...report.notes.map(help),
    findings([...report.findings, ...report.rejected]),
  ];
}

export async function showCosts(ask: Ask, source: Source): Promise<void> {
  const card = async (title: string, content: Promise<Child[]>) =>
    el("div", "card", el("h2", "", title), ...(await content.catch((error) => [failure(error)])));
  const cards = await Promise.all([
    card("Cost by pool, a month", byPool(ask, source)),
    card("On GKE Autopilot, a month", onAutopilot(ask, source)),
    card("Requests by namespace, a month", byRequests(ask, source, "namespace")),
    card("Requests by workload, a month", byRequests(ask, source, "workload")),
  ]);
  fill(byId("costs"), ...cards);
}
