// The resizer view.

import type { Estimator, ResizePolicyInput, ResourceEstimate } from "../../lib/index.js";
import { type Ask, latest } from "./ask.js";
import { byId, type Child, counted, el, fill, help, row, snippet, table } from "./dom.js";
import { failure, findings } from "./findings.js";
import { Form } from "./form.js";
import { plot } from "./plot.js";

const AMOUNTS = ["cpu", "extra_cpu", "memory", "extra_memory", "storage", "extra_storage"];
/** The settings that only some estimators take. */
const SETTINGS: Record<string, Estimator[]> = {
  acceptance_offset: ["range"],
  recommendation_offset: ["range"],
  threshold: ["linear", "exponential"],
  min_cluster_size: ["exponential"],
};
const MOST_NODES = 2 ** 32 - 1;
const MOST_POINTS = 200;

export function showResizer(ask: Ask): void {
  const refresh = latest(async () => {
    try {
      const policy = policyOf(form);
      const nodes = form.number("nodes") ?? -1;
      if (nodes < 0 || nodes > MOST_NODES) {
        throw new Error(`“Nodes” must be a whole number from 0 to ${MOST_NODES.toLocaleString("en")}`);
      }
      const most = Math.min(Math.max(2 * nodes, 10), MOST_NODES);
      const length = Math.min(most + 1, MOST_POINTS);
      const sizes = Array.from({ length }, (_, at) => Math.round((at * most) / (length - 1)));
      const [estimate, series] = await Promise.all([ask("estimate", policy, nodes), ask("ranges", policy, sizes)]);
      fill(byId("estimate"), ...describe(estimate, nodes));
      fill(byId("ranges"), ...Object.entries(series).map(([resource, points]) => plot(resource, sizes, points, nodes)));
    } catch (error) {
      fill(byId("estimate"), failure(error, form.element));
      fill(byId("ranges"));
    }
  });
  const form = new Form("policy", refresh);
  refresh();
}

/** Hides the settings that the estimator does not take, and leaves them out. */
function policyOf(form: Form): ResizePolicyInput {
  const estimator = form.text("estimator") as Estimator;
  const settings = Object.keys(SETTINGS).filter((name) => SETTINGS[name]?.includes(estimator));
  Object.keys(SETTINGS).forEach((name) => form.field(name).closest("label")?.toggleAttribute("hidden", !settings.includes(name)));
  const fields = [...AMOUNTS.map((name) => [name, form.text(name)]), ...settings.map((name) => [name, form.number(name)])];
  return { estimator, ...Object.fromEntries(fields) };
}

function describe({ acceptable, recommended, findings: doubts }: ResourceEstimate, nodes: number): Child[] {
  const names = Object.keys(recommended.lower);
  const amounts = table(["Resource", "Raised to", "Lowered to", "Left alone"], names, (name) =>
    row("", name, el("b", "", recommended.lower[name]), el("b", "", recommended.upper[name]), `${acceptable.lower[name]} to ${acceptable.upper[name]}`),
  );
  const requests = ["resources:", "  requests:", ...names.map((name) => `    ${name}: "${recommended.lower[name]}"`)];
  return [
    el("h2", "", `Recommended requests for ${counted(nodes, "node")}`),
    findings(doubts),
    amounts,
    help("A container that has too much is lowered. One that has too little, or none, gets these:"),
    snippet(requests.join("\n"), "requests"),
  ];
}
