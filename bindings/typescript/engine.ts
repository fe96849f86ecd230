// Carries requests to the native side as JSON, and its messages back.

import { type Failure, PoolwrightError, wrongArgument } from "./errors.js";

type Engine = (name: string, request: string) => string;

let engine: Engine | undefined;

export function setEngine(next: Engine): void {
  engine = next;
}

export function requireEngine(): Engine {
  if (!engine) {
    throw new Error("poolwright is not loaded yet: await init() first");
  }
  return engine;
}

export function call<Answer>(name: string, positional: object, options?: object): Answer {
  return unwrap(JSON.parse(requireEngine()(name, encode(positional, checked(options)))));
}

export function checked<Options extends object>(options: Options | undefined): Partial<Options> {
  if (options !== undefined && (typeof options !== "object" || Array.isArray(options))) {
    throw wrongArgument("options: they must be an object");
  }
  return options ?? {};
}

/** Arguments are named in camel case. What is inside them is data, and stays as it is. */
export function encode(positional: object, options: object): string {
  const given = [...Object.entries(options), ...Object.entries(positional)];
  const fields = new Map<string, string>();
  for (const [name, value] of given.filter(([, it]) => it !== undefined && it !== null)) {
    fields.set(name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`), toJson(name, value));
  }
  return `{${[...fields].map(([name, json]) => `${JSON.stringify(name)}:${json}`).join(",")}}`;
}

export function toJson(name: string, value: unknown): string {
  // JSON would quietly turn these into null or {}, which would read as "not given".
  const refuseLoss = (_key: string, part: unknown): unknown => {
    const isLost =
      typeof part === "number"
        ? !Number.isFinite(part)
        : ["function", "symbol"].includes(typeof part) || part instanceof Map;
    if (isLost) {
      throw new TypeError(`it cannot hold ${typeof part === "number" ? part : `a ${typeof part}`}`);
    }
    return part instanceof Set ? [...part] : part;
  };
  try {
    return JSON.stringify(value, refuseLoss);
  } catch (error) {
    throw wrongArgument(`${name}: ${error instanceof Error ? error.message : String(error)}`);
  }
}

export function unwrap<Answer>(message: { answer: Answer } | { error: Failure }, cause?: unknown): Answer {
  if ("answer" in message) {
    return message.answer;
  }
  if (message.error.code !== "invalid-request") {
    throw new PoolwrightError(message.error, cause === undefined ? {} : { cause });
  }
  // The subject is a path, whose first name is an argument's. The rest is data.
  const { subject = "", message: text, help } = message.error;
  const path = subject.replace(/^\w+/, (name) => name.replace(/_([a-z])/g, (_, it: string) => it.toUpperCase()));
  throw wrongArgument(`${path}${text.slice(subject.length)}${help ? `, ${help}` : ""}`);
}
