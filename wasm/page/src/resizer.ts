// The resizer's ranges, against the number of nodes.

import { type Ask, latest } from "./ask.js";
import { byId, el, failure, fill, keys } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, BOTTOM, MARGIN] = [560, 320, 62, 40, 14];
const MOST_POINTS = 200;

export function showResizer(ask: Ask): void {
  const form = byId<HTMLFormElement>("policy");
  const refresh = latest(async () => {
    const isRange = `${new FormData(form).get("estimator") === "range"}`;
    const policy: Record<string, string | number> = {};
    for (const field of form.querySelectorAll<HTMLInputElement>("input, select")) {
      const label = field.parentElement as HTMLElement;
      label.hidden = (label.dataset["range"] ?? isRange) !== isRange;
      if (!label.hidden && field.value.trim()) {
        policy[field.name] = field.type === "number" ? Number(field.value) : field.value.trim();
      }
    }
    const { nodes, ...rest } = policy;
    const most = Math.min(Math.max(Math.round(Number(nodes) || 100), 2), 100_000);
    const length = Math.min(most, MOST_POINTS);
    const sizes = Array.from({ length }, (_, at) => 1 + Math.round((at * (most - 1)) / (length - 1)));
    try {
      const series = Object.entries(await ask("ranges", rest, sizes));
      fill(byId("ranges"), ...series.map(([resource, points]) => plot(resource, sizes, points)));
    } catch (error) {
      fill(byId("ranges"), el("div", "card", failure(error)));
    }
  });
  form.addEventListener("input", refresh);
  refresh();
}

function svg(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]): Element {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, `${value}`));
  element.append(...children);
  return element;
}

/** Round numbers from zero to at least `most`. */
function ticks(most: number): number[] {
  const power = 10 ** Math.floor(Math.log10(most / 5));
  const step = power * ([1, 2, 5].find((factor) => factor * power * 6 >= most) ?? 10);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, at) => Number((at * step).toPrecision(12)));
}

function plot(resource: string, sizes: number[], points: number[][]): HTMLElement {
  const highest = Math.max(...points.flat());
  const units: [string, number][] = resource === "cpu" ? [["m", 0.001], ["", 1]] : [["Mi", 2 ** 20], ["Gi", 2 ** 30]];
  const [suffix, unit] = units.findLast(([, size]) => highest >= 4 * size) ?? units[0] ?? ["", 1];
  const [levels, most] = [ticks(highest / unit || 1), sizes.at(-1) ?? 1];
  const x = (size: number) => LEFT + (size / most) * (WIDTH - LEFT - MARGIN);
  const y = (level: number) => HEIGHT - BOTTOM - (level / (levels.at(-1) ?? 1)) * (HEIGHT - BOTTOM - MARGIN);
  const edge = (end: number) => sizes.map((size, at) => `${x(size)},${y((points[at]?.[end] ?? 0) / unit)}`);
  const band = (name: string, lower: number) =>
    svg("polygon", { class: name, points: [...edge(lower), ...edge(lower + 1).toReversed()].join(" ") });
  const title = resource === "cpu" ? "CPU" : "Memory";
  const [low, high] = (points.at(-1) ?? []).map((amount) => `${Number((amount / unit).toPrecision(4))}${suffix}`);
  const summary = `At ${most} nodes, ${low} to ${high} is left alone.`;
  const chart = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title} against nodes. ${summary}` },
    ...levels.flatMap((level) => [
      svg("line", { x1: LEFT, x2: WIDTH - MARGIN, y1: y(level), y2: y(level) }),
      svg("text", { x: LEFT - 8, y: y(level) + 4, "text-anchor": "end" }, `${level}${level ? suffix : ""}`),
    ]),
    ...ticks(most)
      .filter((size) => size <= most && Number.isInteger(size))
      .map((size) => svg("text", { x: x(size), y: HEIGHT - BOTTOM + 18, "text-anchor": "middle" }, `${size}`)),
    svg("text", { x: x(most / 2), y: HEIGHT - 3, "text-anchor": "middle" }, "nodes"),
    band("acceptable", 0),
    band("recommended", 2),
  );
  const legend = el("p", "faint", ...keys([["acceptable", "acceptable"], ["recommended", "what a resize aims at"]]));
  return el("div", "card", el("h2", "", title), el("p", "", summary), chart, legend);
}
