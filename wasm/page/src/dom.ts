// Building the page. Strings only ever become text nodes.

import type { Finding } from "../../lib/index.js";

export type Child = Node | string | false | null | undefined;

const LISTED = 40;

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

export function list<Item>(items: Item[], render: (item: Item) => Child): HTMLElement {
  const rest = items.length > LISTED && el("li", "faint", `and ${items.length - LISTED} more`);
  return el("ul", "", ...items.slice(0, LISTED).map(render), rest);
}

export function findings(all: Finding[]): HTMLElement {
  return list(all, ({ severity, object, line, message, help: fix }) => {
    const isNamed = object && message.toLowerCase().includes(object.toLowerCase());
    const parts = [!isNamed && object, line && `line ${line}`, message];
    return note(severity, severity, parts.filter(Boolean).join(": "), help(fix));
  });
}

export function failure(thrown: unknown): HTMLElement {
  const { message, help: fix } = thrown as { message: string; help?: string | null };
  return el("ul", "", note("error", "error", message, help(fix)));
}

export function keys(entries: [tone: string, label: string][]): Child[] {
  return entries.flatMap(([tone, label]) => [el("i", `key ${tone}`), label]);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function money(dollars: number): string {
  const maximumFractionDigits = dollars > 0 && dollars < 100 ? 2 : 0;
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

export async function copy(text: string, what: string): Promise<void> {
  const toast = byId("toast");
  try {
    await navigator.clipboard.writeText(text);
    toast.textContent = `Copied the ${what}.`;
  } catch {
    toast.textContent = "The browser does not allow copying here.";
  }
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(toast), 2500);
}
