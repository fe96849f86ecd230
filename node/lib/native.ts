// The addon, and its jobs as promises.

import { setEngine, unwrap } from "../../bindings/typescript/engine.js";
import { wrongArgument } from "../../bindings/typescript/errors.js";
import type { LogLine, Send } from "../../bindings/typescript/receiver.js";
import { loadAddon } from "./addon.js";

export interface Handle {
  free(): void;
}

interface Job {
  giveToken(token: string | null): void;
  cancel(): void;
}

export type TokenCallback = () => string | Promise<string>;

interface Addon {
  call(name: string, request: string): string;
  start(
    receiver: Handle | null,
    name: string,
    request: string,
    sources: Uint8Array[],
    listener: (message: string, made: Handle | null) => void,
  ): Job;
}

const addon = loadAddon<Addon>();
setEngine(addon.call);

function logToConsole({ level, message }: LogLine): void {
  if (level !== "info") {
    console.warn(`poolwright: ${message}`);
  }
}

async function tokenFrom(callback?: TokenCallback): Promise<string> {
  const token = await callback?.();
  if (typeof token !== "string") {
    throw wrongArgument(`token: the callback must return a string, not ${typeof token}`);
  }
  return token;
}

/** Operations run on the addon's own threads. One that makes a handle resolves to it. */
export function sender(receiver: Handle | null, sources: Uint8Array[] = [], token?: TokenCallback): Send {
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
    let tokenFailure: unknown;
    // The job decides whether it can go on without a new token.
    const answer = async (job: Job) => {
      try {
        job.giveToken(await tokenFrom(token));
        tokenFailure = undefined;
      } catch (error) {
        tokenFailure = error;
        job.giveToken(null);
      }
    };
    const [last, handle] = await new Promise<[never, Handle | null]>((resolve) => {
      const job = addon.start(receiver, name, request, sources, (text, made) => {
        const message = JSON.parse(text);
        if ("token" in message) {
          void answer(job);
        } else if (!("progress" in message || "log" in message)) {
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
    return handle ?? unwrap(last, signal?.aborted ? signal.reason : tokenFailure);
  };
}
