// The addon, and its jobs as promises.

import { setEngine, unwrap } from "../../bindings/typescript/engine.js";
import type { LogLine, Send } from "../../bindings/typescript/receiver.js";
import { loadAddon } from "./addon.js";

export interface Handle {
  free(): void;
}

interface Addon {
  call(name: string, request: string): string;
  start(
    receiver: Handle | null,
    name: string,
    request: string,
    sources: Uint8Array[],
    listener: (message: string, made: Handle | null) => void,
  ): { cancel(): void };
}

const addon = loadAddon<Addon>();
setEngine(addon.call);

function logToConsole({ level, message }: LogLine): void {
  if (level !== "info") {
    console.warn(`poolwright: ${message}`);
  }
}

/** Operations run on the addon's own threads. One that makes a handle resolves to it. */
export function sender(receiver: Handle | null, sources: Uint8Array[] = []): Send {
  return async (name, request, { signal, onProgress, onLog = logToConsole }) => {
    const callbacks = new Set<Promise<unknown>>();
    const thrown: unknown[] = [];
    let cancel = () => {};
    const notify = (callback: () => unknown) => {
      const called: Promise<unknown> = (async () => callback())().then(
        () => callbacks.delete(called),
        (error: unknown) => {
          thrown.push(error);
          cancel();
        },
      );
      callbacks.add(called);
    };
    const [last, handle] = await new Promise<[never, Handle | null]>((resolve) => {
      const job = addon.start(receiver, name, request, sources, (text, made) => {
        const message = JSON.parse(text);
        if (!("progress" in message || "log" in message)) {
          resolve([message as never, made]);
        } else if (thrown.length === 0) {
          notify(() => ("log" in message ? onLog(message.log) : onProgress?.(message.progress)));
        }
      });
      cancel = () => job.cancel();
      signal?.addEventListener("abort", cancel);
    });
    signal?.removeEventListener("abort", cancel);
    await Promise.all(callbacks);
    if (thrown.length > 0) {
      throw thrown[0];
    }
    return handle ?? unwrap(last);
  };
}
