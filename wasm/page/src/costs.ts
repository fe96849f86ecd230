// The cost charts.

import type { Ask } from "./ask.js";
import { byId, type Child, el, fill, help, keys, money, paged, unbroken } from "./dom.js";
import { failure, findings } from "./findings.js";
import type { Source } from "./source.js";

const FIRST_BARS = 8;
export const HOURS_PER_MONTH = 730;

/** The price as the core words it; and dollars an hour, in all, idle and used, for the bar's parts. */
type Bar = [label: string, price: string, hourly: number | null, idle?: number | null, used?: number | null];

/** `last` stays in view below the rest. */
function chart(bars: Bar[], last?: Bar): Child {
  const longest = [...bars, ...(last ? [last] : [])].reduce((most, [, , hourly]) => Math.max(most, hourly ?? 0), 0) || 1;
  const part = (tone: string, hourly: number) => {
    const element = el("i", tone);
    element.style.setProperty("--share", `${hourly / longest}`);
    return element;
  };
  const cells = ([label, price, hourly, idle, used]: Bar) => {
    const requested = (hourly ?? 0) - (idle ?? 0);
    const busy = Math.min(used ?? 0, requested);
    const parts = el("div", "parts", part("used", busy), part("cpu", requested - busy), !!idle && part("idle", idle));
    return [el("span", "", unbroken(label)), parts, el("b", "", price)];
  };
  const rows = el("div", "rows");
  return el("div", "bars", rows, paged(rows, bars, cells, FIRST_BARS), ...(last ? cells(last) : []));
}

async function byPool(ask: Ask, source: Source): Promise<Child[]> {
  const report = await ask("cost", { by: "pool", pricing: source.pricing() });
  return [
    el("p", "lead", report.headline),
    chart(report.pools.map((pool) => [pool.name, pool.monthly_text, pool.hourly, pool.idle_hourly, pool.used_hourly])),
    el("p", "faint", ...keys(report.used_hourly === null ? [] : [["used", "dark: used"]]), ...keys([["cpu", "solid: requested"], ["idle", "outlined: idle"]])),
    ...report.notes.map(help),
    findings(report.findings),
  ];
}

/** The rows and the idle part add up to the total. */
async function byRequests(ask: Ask, source: Source, by: "namespace" | "workload"): Promise<Child[]> {
  const { rows, idle_hourly: idle, headline } = await ask("cost", { by, pricing: source.pricing() });
  const bars = rows.map((row): Bar => [row.name, row.monthly_text, row.hourly, null, row.used_hourly]);
  return [chart(bars, ["(idle)", idle === null ? "unknown" : money(idle * HOURS_PER_MONTH), idle, idle]), el("p", "", headline)];
}

async function onAutopilot(ask: Ask, source: Source): Promise<Child[]> {
  const region = source.settings.text("region");
  const report = await ask("autopilot", { region, pricing: source.pricing() });
  // Off Google Cloud, every pod would get a warning that it has no price.
  if (!region && report.total_hourly === null) {
    return [help("To price these pods on Google Cloud, give the “Autopilot region” under “More settings”.")];
  }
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
