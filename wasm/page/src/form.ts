// A form's fields, by name.

import { byId } from "./dom.js";
import { load, save } from "./store.js";

export class Form {
  readonly element: HTMLFormElement;
  /** What the fields held before the page was reloaded. */
  readonly restored: Record<string, string>;

  constructor(id: string, onChange: (name: string) => void) {
    this.element = byId(id);
    this.restored = load(id) ?? {};
    for (const field of this.element.querySelectorAll<HTMLInputElement>("[name]")) {
      const value = this.restored[field.name];
      if (value !== undefined && ["checkbox", "radio"].includes(field.type)) {
        field.checked = field.value === value;
      } else if (value !== undefined) {
        field.value = value;
      }
    }
    this.element.addEventListener("submit", (event) => event.preventDefault());
    this.element.addEventListener("input", ({ target }) => {
      this.save();
      onChange((target as HTMLInputElement).name);
    });
  }

  save(): void {
    save(this.element.id, Object.fromEntries(new FormData(this.element)));
  }

  field<Kind = HTMLInputElement>(name: string): Kind {
    return this.element.elements.namedItem(name) as Kind;
  }

  /** Undefined for an empty field, so that the core's own default applies. */
  text(name: string): string | undefined {
    return this.field(name).value.trim() || undefined;
  }

  isOn(name: string): boolean {
    return this.field(name).checked;
  }

  number(name: string): number | undefined {
    return numberIn(this.field(name));
  }
}

/** Throws an error that names the field by its label. Only a `decimal` field takes a fraction. */
export function numberIn(field: HTMLInputElement): number | undefined {
  const text = field.value.trim().replace(/\s*%$/, "");
  const isDecimal = field.inputMode === "decimal";
  const isWrong = !!text && !(isDecimal ? /^(\d+[.,]?\d*|[.,]\d+)$/ : /^-?\d{1,15}$/).test(text);
  field.ariaInvalid = `${isWrong}`;
  if (isWrong) {
    const wanted = isDecimal ? "a number, 0 or more" : "a whole number of up to 15 digits";
    throw new Error(`“${labelOf(field)}” must be ${wanted}, not “${text}”`);
  }
  return text ? Number(text.replace(",", ".")) : undefined;
}

export function labelOf(field: HTMLInputElement): string {
  return field.labels?.[0]?.firstChild?.textContent?.trim() ?? field.name;
}

/** Names with commas or blanks between them. */
export function words(text = ""): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}
