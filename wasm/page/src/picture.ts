// Pools, as nodes filled by their requests, and the detail of one node.

import type { NodeCost, Pool, PoolNode } from "../../lib/index.js";
import { button, byId, counted, el, fill, focusOn, help, keys, money, moveWithArrows, percent, prose } from "./dom.js";
import { type Key, type Mark, matches, type Overlay } from "./overlays.js";

/** With more nodes than this, a pool's are drawn small. */
const ROOMY = 24;
const CORDONED: Key = ["neutral", "cordoned", "×"];

export interface Scene {
  overlay: Overlay;
  costs: Map<string, NodeCost>;
  search: string;
  /** The nodes that run a pod which the search finds. */
  running: Set<string>;
}

/** The node whose detail was open when the drawing began. */
let selected: string | null | undefined;

export const hasKnownPods = (node: PoolNode) => node.cpu.requested !== null;
const joined = (...facts: unknown[]) => facts.filter(Boolean).join(" · ");

export function draw(pools: Pool[], scene: Scene): void {
  const { overlay, search } = scene;
  // A late answer must not close the detail that is being read.
  selected = byId("detail").querySelector("h3")?.textContent;
  fill(byId("detail"));
  const unseen = [...overlay.added.keys()].filter((name) => !pools.some((pool) => pool.name === name));
  const drawn = [...pools.map((pool) => drawPool(pool, scene)), ...unseen.map((name) => !search && box(name, "no nodes yet", [], scene))];
  const hasCordons = pools.some((pool) => pool.nodes.some((node) => node.cordoned && !overlay.marks.has(node.name)));
  const states = new Set([...[...overlay.marks.values()].map((mark) => mark.key), ...(hasCordons ? [CORDONED] : [])]);
  fill(byId("summary"), ...overlay.summary);
  // A tall picture scrolls by itself, so that what follows it stays in reach.
  byId("pools").classList.toggle("tall", pools.length > 8 || pools.some((pool) => pool.nodes.length > ROOMY));
  fill(byId("pools"), ...drawn, !!search && !drawn.some(Boolean) && help("No node matches the search."));
  fill(byId("legend"), ...keys([["cpu", "left bar: CPU requested"], ["memory", "right bar: memory requested"], ...states]));
  fill(byId("obstacles"), ...overlay.notes(search));
}

function drawPool(pool: Pool, scene: Scene): HTMLElement | false {
  const { overlay, search, running } = scene;
  const isFound = ({ name }: PoolNode) => running.has(name) || matches(search, name, ...(overlay.marks.get(name)?.terms ?? []));
  const prefix = sharedPrefix(pool.nodes.map((node) => node.name));
  const tiles = pool.nodes.filter(isFound).map((node) => drawNode(node, node.name.slice(prefix.length), scene));
  const facts = joined(
    counted(pool.nodes.length, "node"),
    pool.spot && `${pool.spot} spot`,
    pool.nodes.length && `CPU ${percent(pool.cpu.share)}`,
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
  const show = () => showDetail(tile, node, mark, costs.get(node.name));
  if (node.name === selected) {
    show();
  }
  // The detail may open over the tile, so it must not open between a press and its release.
  tile.addEventListener("focus", () => tile.matches(":focus-visible") && show());
  tile.addEventListener("click", ({ detail: clicks }) => {
    const detail = show();
    // Enter leads into it, since Tab would go through all the other pools first.
    focusOn(clicks === 0 ? detail : undefined);
  });
  tile.addEventListener("keydown", ({ key }) => key === "Escape" && fill(byId("detail")));
  return tile;
}

function loadOf(node: PoolNode): string {
  return hasKnownPods(node) ? `${counted(node.pods, "pod")}, CPU ${percent(node.cpu.share)}, memory ${percent(node.memory.share)}` : "pods unknown";
}

function showDetail(tile: HTMLElement, node: PoolNode, mark: Mark | undefined, cost: NodeCost | undefined): HTMLElement {
  const price = !cost ? "price unknown" : cost.monthly === null ? "unpriced" : `${money(cost.monthly)} a month`;
  const close = () => {
    tile.focus();
    fill(byId("detail"));
  };
  const detail = el(
    "div",
    "",
    el("div", "bar", el("h3", "", node.name), button("Close", close)),
    el("p", "", ...prose(joined(cost?.machine_type, node.spot && "spot", price, loadOf(node), node.cordoned && "cordoned", mark?.key[1]))),
    ...(mark?.detail() ?? []),
  );
  detail.addEventListener("keydown", ({ key }) => key === "Escape" && close());
  fill(byId("detail"), detail);
  return detail;
}
