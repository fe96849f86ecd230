// What snapshots and clusters have in common.

/// <reference lib="esnext.disposable" preserve="true" />

import { checked, encode, toJson } from "./engine.js";
import { cancelled, wrongArgument } from "./errors.js";
import type { Progress } from "./types.js";

/** A line that an operation has logged. */
export interface LogLine {
  level: "error" | "warning" | "info";
  message: string;
}

/** What every asynchronous call takes. */
export interface CallOptions {
  /** Stops the work. What it did is recorded, and the same call carries on. */
  signal?: AbortSignal | undefined;
  /** Called with each line that it logs. Without it, warnings and errors go to the console. */
  onLog?: ((line: LogLine) => unknown) | undefined;
}

/** What every long operation takes. */
export interface ProgressOptions extends CallOptions {
  /** Called at each step. If it throws or rejects, the work stops with that error. */
  onProgress?: ((progress: Progress) => unknown) | undefined;
}

/** A dump: its text, its bytes, or Kubernetes objects. */
export type Source = string | Uint8Array | ArrayBuffer | object;

/** Runs an operation on whatever the native side holds. */
export type Send = (name: string, request: string, controls: ProgressOptions) => Promise<unknown>;

export class Receiver {
  readonly #send: Send;

  protected constructor(send: Send) {
    if (typeof send !== "function") {
      throw new TypeError(`use the static methods of ${new.target.name} to make one`);
    }
    this.#send = send;
  }

  protected ask<Answer>(name: string, positional: object, options?: object): Promise<Answer> {
    return ask(this.#send, name, positional, options);
  }
}

/** Something that a `using` declaration frees at the end of its block. */
export abstract class Freeable extends Receiver {
  abstract free(): void;

  /** The same as `free`. */
  [Symbol.dispose](): void {
    this.free();
  }
}

export async function ask<Answer>(
  send: Send,
  name: string,
  positional: object,
  options?: ProgressOptions,
): Promise<Answer> {
  const { signal, onLog, onProgress, ...rest } = checked(options);
  for (const [key, callback] of Object.entries({ onLog, onProgress })) {
    if (callback !== undefined && typeof callback !== "function") {
      throw wrongArgument(`${key}: it must be a function`);
    }
  }
  if (signal !== undefined && typeof signal?.addEventListener !== "function") {
    throw wrongArgument("signal: it must be an AbortSignal");
  }
  if (signal?.aborted) {
    throw cancelled(signal.reason);
  }
  return (await send(name, encode(positional, rest), { signal, onLog, onProgress })) as Answer;
}

/** The bytes of one dump, or of each of several. */
export function bytesOf(sources: Source | readonly Source[]): Uint8Array[] {
  const isRaw = (it: unknown) =>
    typeof it === "string" || it instanceof Uint8Array || it instanceof ArrayBuffer;
  const all: readonly Source[] = Array.isArray(sources) && sources.some(isRaw) ? sources : [sources];
  return all.map((source) => {
    if (source instanceof Uint8Array) {
      return source;
    }
    if (source instanceof ArrayBuffer) {
      return new Uint8Array(source);
    }
    if (source === null || !["string", "object"].includes(typeof source)) {
      throw wrongArgument("sources: each must be text, bytes or Kubernetes objects");
    }
    return new TextEncoder().encode(typeof source === "string" ? source : toJson("sources", source));
  });
}
