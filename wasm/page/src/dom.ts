// Building the page. Strings only ever become text nodes.

import type { Finding } from "../../lib/index.js";

export type Child = Node | string | false | null | undefined;

/** How many items a list shows at first, and how many more each click adds. */
const [LISTED, MORE] = [20, 500];
const SEVERITIES = ["error", "warning", "info"];

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  element.className = className;
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child) => !!child) as (Node | string)[]);
}

export function byId<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

/** Text in which backticks mark code. */
export function prose(text: string): Child[] {
  return text.split("`").map((part, index) => (index % 2 ? el("code", "", part) : part));
}

export function note(tone: string, label: string, text: string, ...more: Child[]): HTMLElement {
  return el("li", `finding ${tone}`, el("b", "", label), ...prose(text), ...more);
}

export function help(text: string | null | undefined): Child {
  return text && el("p", "faint", ...prose(text));
}

export function button(label: string, act: () => unknown): HTMLButtonElement {
  const element = Object.assign(el("button", "", label), { type: "button" });
  element.addEventListener("click", act);
  return element;
}

/** Puts the first items into `parent`, and gives the button that adds the rest, if there are any. */
export function paged<Item>(parent: Element, items: Item[], render: (item: Item) => Node[], first = LISTED): Child {
  let shown = 0;
  const show = (count: number) => {
    parent.append(...items.slice(shown, shown + count).flatMap(render));
    shown += count;
    const left = items.length - shown;
    more.textContent = left > MORE ? `Show ${MORE} more of the other ${left.toLocaleString("en")}` : `Show the other ${left}`;
    more.hidden = left <= 0;
  };
  const more = button("", () => show(MORE));
  show(first);
  return items.length > first && more;
}

export function list<Item>(items: Item[], render: (item: Item) => Node): Child {
  const body = el("ul", "");
  return items.length > 0 && el("div", "", body, paged(body, items, (item) => [render(item)]));
}

export function table<Item>(headers: string[], items: Item[], render: (item: Item) => Node, first = LISTED): Child {
  const [head, body] = [el("tr", "", ...headers.map((header) => el("th", "", header))), el("tbody", "")];
  const more = paged(body, items, (item) => [render(item)], first);
  return items.length > 0 && el("div", "table", el("table", "", el("thead", "", head), body), more);
}

export function row(tone: string, ...cells: Child[]): HTMLElement {
  const isShort = (cell: Child) => typeof cell === "string" && cell.length < 10;
  return el("tr", tone, ...cells.map((cell) => el("td", isShort(cell) ? "short" : "", cell)));
}

/** Text to paste elsewhere, with a button that copies it. */
export function snippet(text: string, what: string): HTMLElement {
  return el("div", "snippet", el("pre", "", text), button(`Copy ${what}`, () => copy(text, what)));
}

/** The gravest come first, so that a long list never hides an error. */
export function findings(all: Finding[]): Child {
  const sorted = all.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  return list(sorted, ({ severity, object, line, message, help: fix }) => {
    const isNamed = object && message.toLowerCase().includes(object.toLowerCase());
    const parts = [!isNamed && object, line && `line ${line}`, message];
    return note(severity, severity, parts.filter(Boolean).join(": "), help(fix));
  });
}

export function failure(thrown: unknown, file?: string): HTMLElement {
  const { message, help: fix, findings: causes } = thrown as { message: string; help?: string | null; findings?: Finding[] };
  const error = note("error", "error", file ? `${file}: ${message}` : message, help(fix));
  return el("div", "", el("ul", "", error), findings(causes ?? []));
}

export function keys(entries: [tone: string, label: string, sign?: string][]): Child[] {
  return entries.map(([tone, label, sign]) => el("span", "key", el("i", `${tone} ${sign ? "sign" : ""}`, sign), label));
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function money(dollars: number): string {
  const maximumFractionDigits = dollars > 0 && dollars < 99.995 ? 2 : 0;
  return dollars.toLocaleString("en", { style: "currency", currency: "USD", maximumFractionDigits });
}

/** Left and right, or home and end, move the focus among some elements. */
export function moveWithArrows(event: KeyboardEvent, among: HTMLElement[]): HTMLElement | undefined {
  const at = among.indexOf(event.target as HTMLElement);
  const places = { ArrowLeft: at - 1, ArrowRight: (at + 1) % among.length, Home: 0, End: -1 };
  const next = event.key in places ? among.at(places[event.key as "End"]) : undefined;
  if (next) {
    event.preventDefault();
    among.forEach((element) => (element.tabIndex = element === next ? 0 : -1));
    next.focus();
  }
  return next;
}

let toastTimer: number | undefined;

export function toast(message: string): void {
  byId("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId("toast")), 1500 + 60 * message.length);
}

export async function copy(text: string, what: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    toast(`Copied the ${what}.`);
  } catch {
    toast("The browser does not allow copying here.");
  }
}
