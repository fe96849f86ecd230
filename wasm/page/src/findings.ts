// Findings and errors.

import type { Finding } from "../../lib/index.js";
import { type Child, el, fill, help, list, note, paged } from "./dom.js";
import { labelOf } from "./form.js";

const SEVERITIES = ["error", "warning", "info"];
/** More findings of one sort than this are shown as their first. */
const UNGROUPED = 3;

export const isError = (finding: Finding) => finding.severity === "error";

/** What a search looks in. */
export const termsOf = ({ code, object, message }: Finding) => `${code} ${object ?? ""} ${message}`;

function itemOf({ severity, object, line, message, help: fix }: Finding): HTMLElement {
  const isNamed = object && message.toLowerCase().includes(object.toLowerCase());
  const parts = [!isNamed && object, line && `line ${line}`, message];
  return note(severity, severity, parts.filter(Boolean).join(": "), help(fix));
}

/** The gravest come first, so that a long list never hides an error. Errors with different fixes stay apart. */
export function findings(all: Finding[]): Child {
  const sorted = all.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  const sorts = Map.groupBy(sorted, (it) => `${it.severity} ${it.code} ${isError(it) && it.help}`);
  const groups = [...sorts.values()].flatMap((alike) => (alike.length > UNGROUPED ? [alike] : alike.map((it) => [it])));
  return list(groups, (alike) => {
    const body = el("ul", "");
    return el("li", "alike", body, paged(body, alike, (it) => [itemOf(it)], 1, " like it"));
  });
}

interface Failure {
  name?: string;
  code?: string;
  message: string;
  subject?: string | null;
  help?: string | null;
  findings?: Finding[];
}

/** The core names a field as a program would. This names it by its label, if `form` has it. */
function withLabel({ code, message, subject }: Failure, form?: HTMLFormElement): string {
  const path = (code === "invalid-request" ? message.split(":")[0] : subject) ?? "";
  const name = path.split(".").at(-1)?.replaceAll(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const field = name && form?.elements.namedItem(name);
  if (!(field instanceof HTMLInputElement)) {
    return message;
  }
  const wanted = code === "invalid-request" && /, expected (.*)$/.exec(message)?.[1];
  return `“${labelOf(field)}”${wanted ? ` must be ${wanted}` : message.slice(path.length)}`;
}

/** `place` is the name of the file at fault, or the form that the request came from. */
export function failure(thrown: unknown, place?: string | HTMLFormElement): HTMLElement {
  const error = thrown as Failure;
  // The core is given a file's text, and so can only number it.
  const message = typeof place === "string" ? `${place}: ${error.message.replace(/^price file 1[,:] /, "")}` : withLabel(error, place);
  return el("div", "", el("ul", "", note("error", "error", message, help(error.help))), findings(error.findings ?? []));
}

/** Shows what went wrong with a file, which may have been dropped far down the page. */
export function reveal(host: HTMLElement, ...problems: Child[]): void {
  fill(host, ...problems);
  host.querySelector(".error")?.scrollIntoView({ block: "center" });
}
