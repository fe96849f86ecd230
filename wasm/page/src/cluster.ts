// The cluster view: which question is asked of the dump, and with which options.

import type { CostReport, Machine, NodeCost, Pool, Recipe } from "../../lib/index.js";
import { type Ask, latest } from "./ask.js";
import { showCosts } from "./costs.js";
import { byId, failure, fill, money } from "./dom.js";
import { Form, words } from "./form.js";
import { ofOptimization } from "./optimization.js";
import { ofBlockers, ofMigration, type Overlay, plain } from "./overlays.js";
import { draw } from "./picture.js";
import { showSource, type Source } from "./source.js";

/** The value of "Into" that stands for a pool which the dump does not show. No pool has this name. */
const NEW_POOL = " ";
const HOURS_PER_MONTH = 730;

export function showCluster(ask: Ask): Source {
  let nodeCosts = new Map<string, NodeCost>();
  let overlay = plain();
  let drawnPools: Pool[] = [];

  const form = new Form("question", (name) => (name === "search" ? redraw() : answer()));
  const select = (name: string) => form.field<HTMLSelectElement>(name);
  const redraw = () => draw(drawnPools, overlay, nodeCosts, form.text("search")?.toLowerCase() ?? "");

  async function migration(): Promise<Overlay> {
    const isNew = select("to").value === NEW_POOL;
    const [from, to] = [form.text("from"), form.text(isNew ? "new_pool" : "to")];
    const hasNodes = !isNew && source.pools.some((pool) => pool.name === to && pool.nodes.length > 0);
    byId("new-pool").hidden = !isNew;
    byId("shape").hidden = hasNodes;
    if (!from || !to) {
      return plain(from ? "Name the new pool." : "No node is in a pool. Say which label names the pools, in “Pool label”.");
    }
    const machine = !hasNodes && form.text("machine");
    const plan = await ask("plan", from, {
      to: [to],
      poolShapes: machine ? [`${to}=${machine}${form.isOn("spot") ? ",spot" : ""}`] : [],
      priority: form.number("priority"),
      noSurge: form.isOn("no_surge"),
      noDowntime: form.isOn("no_downtime"),
      allow: words(form.text("allow")),
      force: form.isOn("force"),
      deleteEmptydirData: form.isOn("delete_emptydir_data"),
      skipBlocked: form.isOn("skip_blocked"),
      pricing: source.pricing(),
    });
    return ofMigration(plan, to);
  }

  async function blockers(): Promise<Overlay> {
    const flags = (form.text("flags")?.split(/\s+/) ?? []).map((flag) => {
      const [name, ...value] = flag.split("=");
      return [name, value.length > 0 ? value.join("=") : "true"];
    });
    // As on the command line, a dump that does not record its time is judged as of now.
    const now = new Date().toISOString();
    return ofBlockers(await ask("blockers", { flags: Object.fromEntries(flags), now, pricing: source.pricing() }));
  }

  async function optimize(): Promise<Overlay> {
    const report = await ask("optimize", {
      pools: words(form.text("only_pool")),
      emit: form.text("emit") as Recipe | undefined,
      spot: form.isOn("allow_spot"),
      arch: words(form.text("arch")),
      headroom: form.number("headroom"),
      maxPools: form.number("max_pools"),
      machineTypes: words(form.text("machine_types")),
      allow: words(form.text("allow")),
      pricing: source.pricing(),
    });
    return ofOptimization(report);
  }

  const questions: Record<string, () => Promise<Overlay>> = { migration, blockers, optimize };
  const answer = latest(async () => {
    const [kind = "", pools] = [form.text("overlay"), source.pools];
    Object.keys(questions).forEach((id) => (byId(id).hidden = id !== kind));
    byId("waivers").hidden = !["migration", "optimize"].includes(kind);
    overlay = (await questions[kind]?.().catch((error) => plain("", failure(error)))) ?? plain();
    drawnPools = pools;
    redraw();
  });

  /** The choices from before a reload, until the first dump is shown. */
  let restored = form.restored;

  /** Offers the dump's pools. A choice stays if it is still to be had. */
  function offerPools(): void {
    const chosen = select("from").value ? Object.fromEntries(new FormData(form.element)) : restored;
    const pools = source.pools.filter((pool) => pool.name !== null);
    const offer = (name: string, more: HTMLOptionElement[], likeliest = "") => {
      const options = [...pools.map((pool) => new Option(pool.name ?? "", pool.name ?? "")), ...more];
      fill(select(name), ...options);
      select(name).value = options.find((option) => option.value === chosen[name])?.value ?? likeliest;
    };
    const [from, to] = likeliestMigration(pools);
    offer("from", [], from);
    offer("to", [new Option("a new pool…", NEW_POOL)], to ?? NEW_POOL);
    offer("only_pool", [new Option("every pool", "")]);
    restored = {};
    form.save();
  }

  const update = latest(async () => {
    const cost = await ask("cost", { pricing: pricingOrNone(source) }).catch(() => undefined);
    const machines = await machinesFor(ask, cost, source);
    nodeCosts = new Map(cost?.nodes.map((node) => [node.name, node]));
    fill(byId("machines"), ...machines.map(optionFor));
    answer();
    await showCosts(ask, source);
  });

  const source = showSource(ask, (isAnother) => {
    if (isAnother) {
      // What was chosen for one cluster means nothing for the next.
      const kind = form.text("overlay") ?? "";
      form.element.reset();
      form.field("overlay").value = kind;
      fill(select("from"));
      restored = {};
    }
    offerPools();
    update();
  });
  return source;
}

/** A fault in the discount is reported with the answers themselves. */
function pricingOrNone(source: Source) {
  try {
    return source.pricing();
  } catch {
    return {};
  }
}

/** The machine types of the nodes' region. Where none are known, any name may still be typed. */
async function machinesFor(ask: Ask, cost: CostReport | undefined, source: Source): Promise<Machine[]> {
  const region = cost?.nodes.find((node) => node.region)?.region;
  const list = region && (await ask("machines", region, { pricing: pricingOrNone(source) }).catch(() => undefined));
  return list ? list.machines.toSorted((a, b) => Number(b.recommended) - Number(a.recommended)) : [];
}

function optionFor({ machine_type, vcpus, memory_gib, hourly }: Machine): HTMLOptionElement {
  const price = hourly === null ? "unpriced" : `${money(hourly * HOURS_PER_MONTH)} a month on demand`;
  return new Option(`${vcpus} vCPUs, ${memory_gib} GiB, ${price}`, machine_type);
}

/** The likeliest migration is from the largest on-demand pool to a spot one. */
function likeliestMigration(pools: Pool[]): (string | undefined)[] {
  const from = pools.toSorted((a, b) => b.nodes.length - b.spot - (a.nodes.length - a.spot))[0];
  const to = pools.filter((pool) => pool !== from).toSorted((a, b) => b.spot - a.spot)[0];
  return [from?.name ?? undefined, to?.name ?? undefined];
}
