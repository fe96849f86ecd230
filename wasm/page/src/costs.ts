// The cost charts.

import type { Ask } from "./ask.js";
import { byId, type Child, el, failure, fill, findings, keys, money } from "./dom.js";

const HOURS_PER_MONTH = 730;
const MOST_BARS = 8;

/** Dollars an hour: in all, and the idle part of that. */
type Bar = [label: string, hourly: number | null, idle?: number | null];

function chart(title: string, bars: Bar[], ...notes: Child[]): HTMLElement {
  const longest = Math.max(...bars.map(([, hourly]) => hourly ?? 0)) || 1;
  const part = (tone: string, hourly: number) => {
    const element = el("i", tone);
    element.style.setProperty("--share", `${hourly / longest}`);
    return element;
  };
  const cells = bars.flatMap(([label, hourly, idle]) => [
    el("span", "", label),
    el("div", "", part("cpu", (hourly ?? 0) - (idle ?? 0)), part("idle", idle ?? 0)),
    el("b", "", hourly === null ? "unpriced" : money(hourly * HOURS_PER_MONTH)),
  ]);
  return el("div", "card", el("h2", "", title), el("div", "bars", ...cells), ...notes);
}

async function byPool(ask: Ask): Promise<HTMLElement> {
  const report = await ask("cost", "pool");
  const total = `${money(report.total_monthly)} a month${report.partial ? ", unpriced nodes aside" : ""}`;
  const isUnknown = report.unpriced.length === report.nodes.length;
  return chart(
    `Cost by pool: ${isUnknown ? "unknown" : total}`,
    report.pools.map((pool) => [pool.name, pool.hourly, pool.idle_hourly]),
    el("p", "faint", ...keys([["cpu", "requested"], ["idle", "idle"]]), `; list rates of ${report.rates_date}`),
    findings(report.findings),
  );
}

async function byRequests(ask: Ask, by: "namespace" | "workload"): Promise<HTMLElement> {
  const { rows } = await ask("cost", by);
  const bars = rows.slice(0, MOST_BARS).map((row): Bar => [row.name.replace(/^\w+ /, ""), row.hourly]);
  const rest = rows.length > MOST_BARS && el("p", "faint", `The dearest ${MOST_BARS} of ${rows.length}.`);
  return chart(`Requests by ${by}, a month`, bars, rest);
}

async function onAutopilot(ask: Ask): Promise<HTMLElement> {
  const report = await ask("autopilot");
  const partial = (name: string, isPartial: boolean) => (isPartial ? `${name} (partial)` : name);
  const bars: Bar[] = [
    [partial("Standard, today", report.standard_partial), report.standard_hourly],
    [partial("Autopilot", report.partial), report.total_hourly],
    ["with a 1-year commitment", report.one_year_hourly],
    ["with a 3-year commitment", report.three_year_hourly],
  ];
  const fee = el("p", "faint", `Each with the cluster fee; list rates of ${report.rates_date}`);
  return chart("On GKE Autopilot, a month", bars, fee, findings([...report.findings, ...report.rejected.slice(0, 3)]));
}

export async function showCosts(ask: Ask): Promise<void> {
  const charts = [byPool(ask), onAutopilot(ask), byRequests(ask, "namespace"), byRequests(ask, "workload")];
  fill(byId("costs"), ...(await Promise.all(charts.map((it) => it.catch((error) => el("div", "card", failure(error)))))));
}
