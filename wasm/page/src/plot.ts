// One resource's ranges, against the number of nodes.

import { el, keys } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, BOTTOM, MARGIN] = [560, 300, 62, 40, 24];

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

/** `points` has, for each size, the ends of the acceptable range and then of the recommended. */
export function plot(resource: string, sizes: number[], points: number[][], chosen: number): HTMLElement {
  const highest = Math.max(...points.flat());
  const units: [string, number][] = resource === "cpu" ? [["m", 0.001], ["", 1]] : [["Mi", 2 ** 20], ["Gi", 2 ** 30]];
  const [suffix, unit] = units.findLast(([, size]) => highest >= 4 * size) ?? units[0] ?? ["", 1];
  const [levels, most] = [ticks(highest / unit || 1), sizes.at(-1) ?? 1];
  const x = (size: number) => LEFT + (size / most) * (WIDTH - LEFT - MARGIN);
  const y = (level: number) => HEIGHT - BOTTOM - (level / (levels.at(-1) ?? 1)) * (HEIGHT - BOTTOM - MARGIN);
  const edge = (end: number) => sizes.map((size, at) => `${x(size)},${y((points[at]?.[end] ?? 0) / unit)}`);
  const band = (name: string, lower: number) =>
    svg("polygon", { class: name, points: [...edge(lower), ...edge(lower + 1).toReversed()].join(" ") });
  const title = { cpu: "CPU", memory: "Memory" }[resource] ?? "Ephemeral storage";
  const chart = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title} against nodes` },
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
    svg("line", { class: "chosen", x1: x(chosen), x2: x(chosen), y1: MARGIN, y2: HEIGHT - BOTTOM }),
  );
  const legend = el("p", "faint", ...keys([["acceptable", "outer band: left alone"], ["recommended", "inner band: what a resize aims at"]]));
  return el("div", "card", el("h2", "", title), chart, legend);
}
