// Building the page. Strings only ever become text nodes.

import { withControls } from "./controls.js";

export type Child = Node | string | false | null | undefined;

/** How many items a list shows at first, and how many more each click adds. */
const [LISTED, MORE] = [20, 500];
/** The longest word that is sure to fit a phone's line. */
const LONGEST_WORD = 26;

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

/** Text whose names and numbers do not break at a hyphen, unless they are too long for a line. */
export function unbroken(text: string): Node {
  const wrap = (word: string) => (word.length > LONGEST_WORD ? el("span", "long", word) : /[-/]/.test(word) ? el("span", "word", word) : word);
  // One fragment, since a long text has more words than a call takes arguments.
  const fragment = new DocumentFragment();
  text.split(/(\s+)/).forEach((word) => fragment.append(wrap(word)));
  fragment.normalize();
  return fragment;
}

/** Text in which backticks mark code. */
export function prose(text: string): Child[] {
  return text.split("`").map((part, index) => (index % 2 ? el("code", "", unbroken(part)) : unbroken(part)));
}

export function note(tone: string, label: string, text: string, ...more: Child[]): HTMLElement {
  return el("li", `finding ${tone}`, el("b", "", label), ...prose(text), ...more);
}

export function help(text: string | null | undefined): Child {
  return text && el("p", "faint", ...prose(withControls(text)));
}

export function button(label: string, act: () => unknown): HTMLButtonElement {
  const element = Object.assign(el("button", "", label), { type: "button" });
  element.addEventListener("click", act);
  return element;
}

/** Moves the focus to an element that is no control. */
export function focusOn(element: Node | undefined): void {
  if (element instanceof HTMLElement) {
    element.tabIndex = -1;
    element.focus();
  }
}

/** Puts the first items into `parent`, and gives the button that adds the rest, if there are any. */
export function paged<Item>(parent: Element, items: Item[], render: (item: Item) => Node[], first = LISTED, kind = ""): Child {
  let shown = 0;
  const show = (count: number) => {
    const added = items.slice(shown, shown + count).flatMap(render);
    parent.append(...added);
    shown += count;
    const left = items.length - shown;
    more.textContent = (left > MORE ? `Show ${MORE} more of the other ${left.toLocaleString("en")}` : `Show the other ${left}`) + kind;
    more.hidden = left <= 0;
    return added;
  };
  const more = button("", () => focusOn(show(MORE)[0]));
  show(first);
  return items.length > first && more;
}

export function list<Item>(items: Item[], render: (item: Item) => Node): Child {
  const body = el("ul", "");
  return items.length > 0 && el("div", "", body, paged(body, items, (item) => [render(item)]));
}

export function table<Item>(headers: string[], items: Item[], render: (item: Item) => Element, first = LISTED): Child {
  const [head, body] = [el("tr", "", ...headers.map((header) => el("th", "", header))), el("tbody", "")];
  // On a phone the cells flow as text, each after its header.
  const labelled = (item: Item) => {
    const cells = render(item);
    headers.forEach((header, at) => cells.children[at]?.setAttribute("data-label", header));
    return [cells];
  };
  const more = paged(body, items, labelled, first);
  return items.length > 0 && el("div", "table", el("table", "", el("thead", "", head), body), more);
}

export function row(tone: string, ...cells: Child[]): HTMLElement {
  return el("tr", tone, ...cells.map((cell) => el("td", "", typeof cell === "string" ? unbroken(cell) : cell)));
}

/** Text to paste elsewhere, with a button that copies it. */
export function snippet(text: string, what: string): HTMLElement {
  return el("div", "snippet", el("pre", "", unbroken(text)), button(`Copy ${what}`, () => copy(text, what)));
}

/** Commands to run, under a heading if there are any. */
export function steps(title: string, texts: string[]): Child[] {
  return [texts.length > 0 && el("h3", "", title), ...texts.map((text) => snippet(text, "step"))];
}

export function keys(entries: [tone: string, label: string, sign?: string][]): Child[] {
  return entries.map(([tone, label, sign]) => el("span", "key", el("i", `${tone} ${sign ? "sign" : ""}`, sign), label));
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Rounds as the command does: the exact value, with a tie going to the even digit. */
function rounding(digits: number): (value: number) => string {
  const { format } = new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: "halfEven" });
  return (value) => format(value.toFixed(20) as `${number}`);
}
const [whole, withCents] = [rounding(0), rounding(2)];

export function money(dollars: number): string {
  const figure = (dollars !== 0 && Math.abs(dollars) < 99.995 ? withCents : whole)(Math.abs(dollars));
  return `${dollars < 0 && /[1-9]/.test(figure) ? "-" : ""}$${figure}`;
}

export function percent(share: number | null): string {
  return share === null ? "unknown" : `${whole(share * 100)}%`;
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
