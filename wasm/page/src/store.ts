// What outlasts a reload. It is kept for this tab alone, and goes when the tab is closed.

type Area = "sessionStorage" | "localStorage";

export function load<Value>(key: string, area: Area = "sessionStorage"): Value | undefined {
  try {
    return JSON.parse(window[area].getItem(`poolwright.${key}`) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

/** Says whether it worked: storage may be full, or switched off. */
export function save(key: string, value: unknown, area: Area = "sessionStorage"): boolean {
  try {
    window[area].setItem(`poolwright.${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
