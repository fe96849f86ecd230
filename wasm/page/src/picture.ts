// Pools, as nodes filled by their requests, and the detail of one node.

import type { Load, NodeCost, Pool, PoolNode } from "../../lib/index.js";
import { button, byId, counted, el, fill, help, keys, money, moveWithArrows } from "./dom.js";
import type { Key, Mark, Overlay } from "./overlays.js";

/** With more nodes than this, a pool's are drawn small. */
const ROOMY = 24;
const CORDONED: Key = ["neutral", "cordoned", "×"];

interface Scene {
  overlay: Overlay;
  costs: Map<string, NodeCost>;
  search: string;
}

const percent = ({ share }: Load) => (share === null ? "unknown" : `${Math.round(share * 100)}%`);
const joined = (...facts: unknown[]) => facts.filter(Boolean).join(" · ");

export function draw(pools: Pool[], overlay: Overlay, costs: Map<string, NodeCost>, search: string): void {
  const scene = { overlay, costs, search };
  const unseen = [...overlay.added.keys()].filter((name) => !pools.some((pool) => pool.name === name));
  const drawn = [...pools.map((pool) => drawPool(pool, scene)), ...unseen.map((name) => !search && box(name, "no nodes yet", [], scene))];
  const hasCordons = pools.some((pool) => pool.nodes.some((node) => node.cordoned && !overlay.marks.has(node.name)));
  const states = new Set([...[...overlay.marks.values()].map((mark) => mark.key), ...(hasCordons ? [CORDONED] : [])]);
  fill(byId("summary"), ...overlay.summary);
  fill(byId("pools"), ...drawn, !!search && !drawn.some(Boolean) && help("No node matches the search."));
  fill(byId("legend"), ...keys([["cpu", "left bar: CPU requested"], ["memory", "right bar: memory requested"], ...states]));
  fill(byId("obstacles"), ...overlay.notes(search));
  fill(byId("detail"));
}

function drawPool(pool: Pool, scene: Scene): HTMLElement | false {
  const { overlay, search } = scene;
  const matches = ({ name }: PoolNode) =>
    [name, ...(overlay.marks.get(name)?.pods ?? [])].some((it) => it.toLowerCase().includes(search));
  const prefix = sharedPrefix(pool.nodes.map((node) => node.name));
  const tiles = pool.nodes.filter(matches).map((node) => drawNode(node, node.name.slice(prefix.length), scene));
  const facts = joined(
    counted(pool.nodes.length, "node"),
    pool.spot && `${pool.spot} spot`,
    pool.nodes.length && `CPU ${percent(pool.cpu)}`,
    pool.priority !== null && `priority ${pool.priority}`,
  );
  return (!search || tiles.length > 0) && box(pool.name ?? "(no pool)", facts, tiles, scene);
}

function box(name: string, facts: string, tiles: HTMLElement[], { overlay, search }: Scene): HTMLElement {
  const growth = overlay.added.get(name) ?? 0;
  const length = search ? 0 : Math.min(growth, 10 * ROOMY);
  const added = Array.from({ length }, () => el("div", "node new", el("b", "", "new"), el("i", "sign", "*")));
  const nodes = el("div", "nodes", ...tiles, ...added);
  tiles.forEach((tile, index) => (tile.tabIndex = index ? -1 : 0));
  nodes.addEventListener("keydown", (event) => moveWithArrows(event, tiles));
  const heading = [el("h3", "", name), el("p", "faint", joined(facts, growth && `${growth} to add`))];
  return el("div", tiles.length + length > ROOMY ? "pool dense" : "pool", ...heading, nodes);
}

/** What the names all start with, up to a dash. A tile has room only for the rest. */
function sharedPrefix([first = "", ...others]: string[]): string {
  const host = first.split(".")[0] ?? "";
  const prefixes = [...host.matchAll(/-(?=.)/g)].map((dash) => host.slice(0, dash.index + 1));
  return prefixes.findLast((prefix) => others.every((name) => name.startsWith(prefix))) ?? "";
}

function drawNode(node: PoolNode, shortName: string, { overlay, costs }: Scene): HTMLElement {
  const mark = overlay.marks.get(node.name);
  const [tone, , sign] = mark?.key ?? (node.cordoned ? CORDONED : []);
  const label = mark?.label ?? (node.cordoned && "cordoned");
  const parts = [label && el("b", "", label), sign && el("i", "sign", sign), el("span", "gauge"), el("small", "", shortName)];
  const tile = el("button", `node ${tone ?? ""} ${node.cordoned ? "cordoned" : ""}`, ...parts);
  tile.title = tile.ariaLabel = joined(node.name, loadOf(node), label);
  tile.style.setProperty("--cpu", `${Math.min(node.cpu.share ?? 0, 1)}`);
  tile.style.setProperty("--memory", `${Math.min(node.memory.share ?? 0, 1)}`);
  // The detail may open over the tile, so it must not open between a press and its release.
  tile.addEventListener("focus", () => tile.matches(":focus-visible") && showDetail(node, mark, costs.get(node.name)));
  tile.addEventListener("click", () => showDetail(node, mark, costs.get(node.name)));
  tile.addEventListener("keydown", ({ key }) => key === "Escape" && fill(byId("detail")));
  return tile;
}

function loadOf(node: PoolNode): string {
  return `${counted(node.pods, "pod")}, CPU ${percent(node.cpu)}, memory ${percent(node.memory)}`;
}

function showDetail(node: PoolNode, mark: Mark | undefined, cost: NodeCost | undefined): void {
  const price = typeof cost?.monthly === "number" ? `${money(cost.monthly)} a month` : "unpriced";
  fill(
    byId("detail"),
    el("div", "bar", el("h3", "", node.name), button("Close", () => fill(byId("detail")))),
    el("p", "", joined(cost?.machine_type, node.spot && "spot", price, loadOf(node), node.cordoned && "cordoned", mark?.key[1])),
    mark?.detail(),
  );
}
