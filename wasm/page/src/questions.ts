// What each choice of the cluster view asks of the dump.

import type { Recipe } from "../../lib/index.js";
import type { Ask } from "./ask.js";
import { byId } from "./dom.js";
import { type Form, words } from "./form.js";
import { ofOptimization } from "./optimization.js";
import { ofBlockers, ofMigration, type Overlay, plain } from "./overlays.js";
import { ofRightsizing } from "./rightsize.js";
import { ofWhatIf } from "./scenarios.js";
import type { Source } from "./source.js";

/** The value of "Into" that stands for a pool which the dump does not show. No pool has this name. */
export const NEW_POOL = " ";

interface Asking {
  ask: Ask;
  form: Form;
  source: Source;
}

async function migration({ ask, form, source }: Asking): Promise<Overlay> {
  const isNew = form.field("to").value === NEW_POOL;
  const [from, to] = [form.text("from"), form.text(isNew ? "new_pool" : "to")];
  const hasNodes = !isNew && source.pools.some((pool) => pool.name === to && pool.nodes.length > 0);
  byId("new-pool").hidden = !isNew;
  byId("shape").hidden = hasNodes;
  if (!from || !to) {
    return plain(from ? "Name the new pool." : "No node is in a pool. Say which label names the pools, in “Pool label”.");
  }
  const machine = !hasNodes && form.text("machine");
  const [labels, taints] = [words(form.text("labels")), words(form.text("taints"))];
  if (!hasNodes && !machine && labels.length + taints.length > 0) {
    return plain("Give the new pool a “Machine type” too, for its labels and taints to count.");
  }
  const badTaint = !hasNodes && taints.find((taint) => !taint.includes(":"));
  if (badTaint) {
    throw new Error(`each of the “Taints” needs an effect, as in “${badTaint}:NoSchedule”`);
  }
  const shape = [machine, ...(form.isOn("spot") ? ["spot"] : []), ...labels.map((it) => `label:${it}`), ...taints.map((it) => `taint:${it}`)];
  const plan = await ask("plan", from, {
    to: [to],
    poolShapes: machine ? [`${to}=${shape.join(",")}`] : [],
    priority: form.number("priority"),
    noSurge: form.isOn("no_surge"),
    noDowntime: form.isOn("no_downtime"),
    allow: words(form.text("allow")),
    deleteEmptydirVolumes: words(form.text("emptydirs")),
    force: form.isOn("force"),
    deleteEmptydirData: form.isOn("delete_emptydir_data"),
    skipBlocked: form.isOn("skip_blocked"),
    pricing: source.pricing(),
  });
  return ofMigration(plan, to);
}

async function blockers({ ask, form, source }: Asking): Promise<Overlay> {
  const flags = (form.text("flags")?.split(/\s+/) ?? []).map((flag) => {
    const [name, ...value] = flag.split("=");
    return [name, value.length > 0 ? value.join("=") : "true"];
  });
  // As on the command line, a dump that does not record its time is judged as of now.
  const now = new Date().toISOString();
  return ofBlockers(await ask("blockers", { flags: Object.fromEntries(flags), now, pricing: source.pricing() }));
}

async function optimize({ ask, form, source }: Asking): Promise<Overlay> {
  const report = await ask("optimize", {
    pools: words(form.text("only_pool")),
    emit: form.text("emit") as Recipe | undefined,
    spot: form.isOn("allow_spot"),
    rightsize: form.isOn("with_rightsize"),
    // A comma joins the events of one scenario.
    survive: form.text("survive")?.split(/(?<!,)\s+/),
    arch: words(form.text("arch")),
    headroom: form.number("headroom"),
    maxPools: form.number("max_pools"),
    machineTypes: words(form.text("machine_types")),
    allow: words(form.text("allow")),
    deleteEmptydirVolumes: words(form.text("emptydirs")),
    pricing: source.pricing(),
  });
  return ofOptimization(report);
}

async function rightsize({ ask, form, source }: Asking): Promise<Overlay> {
  const request = { namespace: form.text("only_namespace"), pricing: source.pricing() };
  // The core would offer to ask Prometheus, which the page cannot reach.
  const help = "open a file from `poolwright snapshot --prometheus URL`, which has the pods and their usage";
  const report = await ask("rightsize", request).catch((error) => Promise.reject(error.code === "missing-objects" ? { ...error, help } : error));
  return ofRightsizing(report);
}

async function whatIf({ ask, form, source }: Asking): Promise<Overlay> {
  const events = {
    loseZone: form.text("lose_zone"),
    loseNodes: form.number("lose_nodes") || undefined,
    loseSpot: form.isOn("lose_spot"),
    hpaMax: form.isOn("hpa_max"),
    apply: form.text("apply") ? [form.field("apply").value] : undefined,
  };
  if (!Object.values(events).some(Boolean)) {
    return plain("Choose what happens to the cluster. The choices combine.");
  }
  return ofWhatIf(await ask("whatIf", { ...events, namespace: events.apply && form.text("namespace"), pricing: source.pricing() }));
}

/** By the id of the element that holds each one's options. */
export const QUESTIONS: Record<string, (asking: Asking) => Promise<Overlay>> = { migration, blockers, optimize, rightsize, "what-if": whatIf };
