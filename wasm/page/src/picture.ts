// Pools, as nodes filled by their requests.

import type { Load, Pool, PoolNode } from "../../lib/index.js";
import { byId, counted, el, fill, keys, moveWithArrows } from "./dom.js";
import type { Mark, Overlay } from "./overlays.js";

/** With more nodes than this, a pool's are drawn small. */
const ROOMY = 24;
const MOST_NEW = 500;

const percent = ({ share }: Load) => (share === null ? "unknown" : `${Math.round(share * 100)}%`);

export function draw(pools: Pool[], overlay: Overlay): void {
  byId("summary").textContent = overlay.summary;
  fill(byId("pools"), ...pools.map((pool) => drawPool(pool, overlay)));
  fill(byId("legend"), ...keys([["cpu", "CPU requested"], ["memory", "memory requested"], ...overlay.legend]));
  fill(byId("obstacles"), ...overlay.notes);
  fill(byId("detail"));
}

function drawPool(pool: Pool, overlay: Overlay): HTMLElement {
  const tiles = pool.nodes.map((node) => drawNode(node, overlay.marks.get(node.name)));
  tiles.forEach((tile, index) => (tile.tabIndex = index ? -1 : 0));
  const length = Math.min(overlay.added.get(pool.name ?? "") ?? 0, MOST_NEW);
  const added = Array.from({ length }, () => el("div", "node new", el("b", "", "new")));
  const nodes = el("div", "nodes", ...tiles, ...added);
  nodes.addEventListener("keydown", (event) => moveWithArrows(event, tiles));
  const facts = [
    counted(pool.nodes.length, "node"),
    pool.spot && `${pool.spot} spot`,
    pool.nodes.length && `CPU ${percent(pool.cpu)}`,
    pool.priority !== null && `priority ${pool.priority}`,
  ];
  const heading = [el("h3", "", pool.name ?? "(no pool)"), el("p", "faint", facts.filter(Boolean).join(" · "))];
  return el("div", tiles.length + length > ROOMY ? "pool dense" : "pool", ...heading, nodes);
}

function drawNode(node: PoolNode, mark: Mark | undefined): HTMLElement {
  const label = mark?.label ?? (node.cordoned && "cordoned");
  const tile = el("button", `node ${mark?.tone ?? ""} ${node.cordoned ? "cordoned" : ""}`, label && el("b", "", label));
  const facts = `${counted(node.pods, "pod")}, CPU ${percent(node.cpu)}, memory ${percent(node.memory)}`;
  tile.title = tile.ariaLabel = [node.name, facts, label].filter(Boolean).join("; ");
  tile.style.setProperty("--cpu", `${node.cpu.share ?? 0}`);
  tile.style.setProperty("--memory", `${node.memory.share ?? 0}`);
  for (const event of ["focus", "click"]) {
    tile.addEventListener(event, () => fill(byId("detail"), el("h3", "", `${node.name}: ${facts}`), mark?.detail()));
  }
  return tile;
}
