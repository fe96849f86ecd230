// The cluster view.

import type { Pool } from "../../lib/index.js";
import { type Ask, latest } from "./ask.js";
import { showCosts } from "./costs.js";
import { byId, counted, failure, fill, findings } from "./dom.js";
import { ofBlockers, ofMigration, type Overlay, plain } from "./overlays.js";
import { draw } from "./picture.js";
import { example } from "./state.js";

/** Gives a function that opens files in the view. */
export function showCluster(ask: Ask): (files: File[]) => void {
  const input = (id: string) => byId<HTMLInputElement>(id);
  let files = [new File([example], "The example shop")];
  let pools: Pool[] = [];

  async function overlay(): Promise<Overlay> {
    const kind = byId("overlay").querySelector<HTMLInputElement>(":checked")?.value;
    byId("migration").hidden = kind !== "migration";
    if (kind === "blockers") {
      return ofBlockers(await ask("blockers"));
    }
    if (kind !== "migration" || !input("to").value) {
      return plain(kind === "migration" ? "A migration takes two pools." : "");
    }
    const [surge, force, deleteEmptydirData] = ["surge", "force", "emptydir"].map((id) => input(id).checked);
    const options = { to: [input("to").value], surge, force, deleteEmptydirData };
    return ofMigration(await ask("plan", input("from").value, options));
  }

  const redraw = latest(async () => draw(pools, await overlay().catch((error) => plain("", failure(error)))));

  const open = latest(async () => {
    const [source, names] = [byId("source"), files.map((file) => file.name).join(", ")];
    const before = source.textContent;
    source.textContent = `Reading ${names}…`;
    try {
      const report = await ask("open", files, input("pool-label").value.trim() || undefined);
      pools = report.pools;
      fill(byId("cluster-error"), report.findings.length > 0 && findings(report.findings));
    } catch (error) {
      source.textContent = before;
      return fill(byId("cluster-error"), failure(error));
    }
    const nodes = pools.flatMap((pool) => pool.nodes);
    const pods = nodes.reduce((sum, node) => sum + node.pods, 0);
    source.textContent = `${names}: ${counted(nodes.length, "node")}, ${counted(pods, "pod")}`;
    choosePools(pools.filter((pool) => pool.name !== null));
    redraw();
    await showCosts(ask);
  });

  const openFiles = (chosen: File[]) => {
    files = chosen.length ? chosen : files;
    open();
  };
  input("files").addEventListener("change", () => openFiles([...(input("files").files ?? [])]));
  input("pool-label").addEventListener("change", open);
  ["overlay", "migration"].forEach((id) => byId(id).addEventListener("change", redraw));
  open();
  return openFiles;
}

/** The likeliest migration is from the largest on-demand pool to a spot one. */
function choosePools(pools: Pool[]): void {
  const from = pools.toSorted((a, b) => b.nodes.length - b.spot - (a.nodes.length - a.spot))[0];
  const to = pools.filter((pool) => pool !== from).toSorted((a, b) => b.spot - a.spot)[0];
  for (const [id, chosen] of Object.entries({ from, to })) {
    const select = byId<HTMLSelectElement>(id);
    fill(select, ...pools.map(({ name }) => new Option(name ?? "", name ?? "")));
    select.value = chosen?.name ?? "";
  }
}
