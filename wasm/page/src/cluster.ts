// The cluster view: which question is asked of the dump, and with which options.

import type { CostReport, Machine, NodeCost, Pool } from "../../lib/index.js";
import { type Ask, latest } from "./ask.js";
import { HOURS_PER_MONTH, showCosts } from "./costs.js";
import { byId, fill, money } from "./dom.js";
import { onChosen } from "./files.js";
import { failure } from "./findings.js";
import { Form } from "./form.js";
import { plain } from "./overlays.js";
import { draw } from "./picture.js";
import { NEW_POOL, QUESTIONS } from "./questions.js";
import { showSource, type Source } from "./source.js";

interface Cluster extends Pick<Source, "openDump" | "openPrices"> {
  openManifests(files: File[]): Promise<void>;
}

export function showCluster(ask: Ask): Cluster {
  let costs = new Map<string, NodeCost>();
  let overlay = plain();
  let drawnPools: Pool[] = [];

  const form = new Form("question", (name) => {
    chosen[name] = form.field(name).value;
    return name === "search" ? redraw() : answer();
  });
  /** What the user has chosen for this cluster, even if a half-typed setting hides that pool for now. */
  let chosen = form.restored;
  const select = (name: string) => form.field<HTMLSelectElement>(name);

  const redraw = latest(async () => {
    const search = form.text("search")?.toLowerCase() ?? "";
    const running = search ? await ask("nodesRunning", search) : new Set<string>();
    draw(drawnPools, { overlay, costs, search, running });
  });

  const answer = latest(async () => {
    const [kind = "", pools] = [form.text("overlay"), source.pools];
    Object.keys(QUESTIONS).forEach((id) => (byId(id).hidden = id !== kind));
    byId("waivers").hidden = !["migration", "optimize"].includes(kind);
    overlay = (await QUESTIONS[kind]?.({ ask, form, source }).catch((error) => plain("", failure(error, form.element)))) ?? plain();
    drawnPools = pools;
    redraw();
  });

  /** Offers the dump's pools and zones. A choice stays if it is still to be had. */
  function offerPools(): void {
    const pools = source.pools.filter((pool) => pool.name !== null);
    const names = pools.map((pool) => pool.name ?? "");
    const offer = (name: string, values: string[], more: HTMLOptionElement[], likeliest = "") => {
      const options = [...values.map((value) => new Option(value, value)), ...more];
      // "A new pool" is always on offer, so it stays only if the user chose it.
      const shown = select(name).value.trim() || undefined;
      const wanted = [chosen[name], shown].find((value) => options.some((option) => option.value === value));
      fill(select(name), ...options);
      select(name).value = wanted ?? likeliest;
    };
    const [from, to] = likeliestMigration(pools);
    offer("from", names, [], from);
    offer("to", names, [new Option("a new pool…", NEW_POOL)], to ?? NEW_POOL);
    offer("only_pool", names, [new Option("every pool", "")]);
    offer("lose_zone", source.zones, [new Option("each in turn", "each"), new Option("none", "")]);
    form.save();
  }

  const update = latest(async () => {
    // A fault in the prices is reported with the answers themselves.
    const [cost, machines] = await nodesAndMachines(ask, source).catch(() => []);
    costs = new Map(cost?.nodes.map((node) => [node.name, node]));
    fill(byId("machines"), ...(machines ?? []).map(optionFor));
    answer();
    await showCosts(ask, source);
  });

  const source = showSource(ask, (isAnother) => {
    if (isAnother) {
      // What was chosen for one cluster means nothing for the next.
      const kind = form.text("overlay") ?? "";
      form.element.reset();
      form.field("overlay").value = kind;
      ["from", "to", "only_pool", "lose_zone"].forEach((name) => fill(select(name)));
      chosen = {};
    }
    offerPools();
    update();
  });

  async function openManifests(files: File[]): Promise<void> {
    const texts = [];
    for (const file of files) {
      try {
        texts.push(await ask("text", file));
      } catch (error) {
        return fill(byId("summary"), failure(error, file.name));
      }
    }
    // As documents of YAML, files of JSON can be mixed with others.
    form.field("apply").value = texts.map((text) => `---\n${text}`).join("\n");
    form.save();
    answer();
  }
  onChosen("manifests", openManifests);
  return { openDump: source.openDump, openPrices: source.openPrices, openManifests };
}

/** The nodes' prices, and the machine types of their region. Where none are known, any name may still be typed. */
async function nodesAndMachines(ask: Ask, source: Source): Promise<[CostReport, Machine[]]> {
  const pricing = source.pricing();
  const cost = await ask("cost", { pricing });
  const region = cost.nodes.find((node) => node.region)?.region;
  const list = region && (await ask("machines", region, { pricing }).catch(() => undefined));
  return [cost, list ? list.machines.toSorted((a, b) => Number(b.recommended) - Number(a.recommended)) : []];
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
