// Compiled against the installed packages, to show that their types are exact.

import { Cluster, type Code, type Migration, PoolwrightError, rankPriorities } from "poolwright";
import * as wasm from "poolwright-wasm";
import * as priorities from "poolwright-wasm/priorities";

export const winners: string[] = rankPriorities("", { groups: ["a"] }).winners;
export const same: typeof rankPriorities = wasm.rankPriorities;
export const small: typeof rankPriorities = priorities.rankPriorities;

const cluster = await Cluster.connect({ poolLabel: "pool" });
export const done: Migration = await cluster.migrate(["a"], { to: ["b"], onProgress: (it) => it.done + 1 });

// @ts-expect-error: `to` is required.
await cluster.migrate(["a"], {});
// @ts-expect-error: there is no such field.
export const missing = done.mooves;

export const codes: Code[] = done.findings.map((it) => it.code);
export const isBlocked = (error: PoolwrightError) => error.code === "migration-blocked";
// @ts-expect-error: there is no such code.
export const isMisspelt = (error: PoolwrightError) => error.code === "migration-bloked";

export async function poolCount(server: string, token: () => Promise<string>): Promise<number> {
  using snapshot = await (await Cluster.connect({ server, token, requestTimeout: 10 })).snapshot();
  return (await snapshot.pools()).pools.length;
}
