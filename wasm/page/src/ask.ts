// The page's side of a worker.

import type { Operations } from "./worker.js";

export type Ask = <Name extends keyof Operations>(
  name: Name,
  ...given: Parameters<Operations[Name]>
) => Promise<Awaited<ReturnType<Operations[Name]>>>;

/** A worker made from a blob is under the page's security policy; one from a URL would not be. */
export function startWorker(): Ask {
  const worker = new Worker(URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" })));
  return (name, ...given) =>
    new Promise((resolve, reject) => {
      const { port1, port2 } = new MessageChannel();
      port1.addEventListener("message", ({ data }) => {
        port1.close();
        return "error" in data ? reject(data.error) : resolve(data.answer);
      });
      port1.start();
      worker.postMessage([name, given], [port2]);
    });
}

/** Marks `view` as busy while any question is unanswered. */
export function withBusySign(ask: Ask, view: HTMLElement): Ask {
  let waiting = 0;
  const count = (change: number) => (view.ariaBusy = `${(waiting += change) > 0}`);
  return (name, ...given) => {
    count(1);
    return ask(name, ...given).finally(() => count(-1));
  };
}

/** Runs `work` now or, if it is still running, once more afterwards. */
export function latest(work: () => Promise<void>): () => void {
  let [isRunning, isDue] = [false, false];
  const run = async () => {
    isDue = true;
    while (isDue && !isRunning) {
      [isRunning, isDue] = [true, false];
      await work().catch(reportError);
      isRunning = false;
    }
  };
  return () => void run();
}
