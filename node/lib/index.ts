import { fileURLToPath } from "node:url";

import { checked } from "../../bindings/typescript/engine.js";
import { PoolwrightError } from "../../bindings/typescript/errors.js";
import { ask, bytesOf, type CallOptions, type Send, type Source } from "../../bindings/typescript/receiver.js";
import { SnapshotMethods } from "../../bindings/typescript/snapshot-methods.js";
import type { ConnectOptions, PrometheusOptions, Scope, SnapshotOptions } from "../../bindings/typescript/types.js";
import { ClusterMethods } from "./cluster-methods.js";
import { type Handle, sender } from "./native.js";

export * from "../../bindings/typescript/index.js";

type Path = string | URL;

const toPath = (path: Path) => (path instanceof URL ? fileURLToPath(path) : path);

/** A file's bytes as its text, and its URL as its path. Anything else stays as it is. */
function toText(value: unknown): unknown {
  if (value instanceof Uint8Array) {
    return new TextDecoder().decode(value);
  }
  return value instanceof URL && value.protocol === "file:" ? fileURLToPath(value) : value;
}

/** The native side takes these options as data, with the names and types of JSON. */
function toData(prometheus: PrometheusOptions): object {
  const { certificateAuthority, ...rest } = checked(prometheus);
  return { ...rest, certificate_authority: toText(certificateAuthority) };
}

let snapshotOf: (handle: Handle) => Snapshot;

/** A cluster at one moment. It is parsed once, and can be asked any number of questions. */
export class Snapshot extends SnapshotMethods {
  readonly #held: { handle: Handle | null };

  static {
    snapshotOf = (handle) => new Snapshot({ handle });
  }

  private constructor(held: { handle: Handle | null }) {
    super((...call) => {
      if (!held?.handle) {
        throw new PoolwrightError({ kind: "input", code: "freed", message: "the snapshot is freed" });
      }
      return sender(held.handle)(...call);
    });
    this.#held = held;
  }

  /** Reads files that `poolwright snapshot` or `kubectl get -o json|yaml` wrote. */
  static async load(
    paths: Path | readonly Path[],
    options?: SnapshotOptions & CallOptions,
  ): Promise<Snapshot> {
    return snapshotOf(await ask(sender(null), "load", { paths: [paths].flat().map(toPath) }, options));
  }

  /** Reads the text or bytes of such files, or Kubernetes objects. */
  static async parse(
    sources: Source | readonly Source[],
    options?: SnapshotOptions & CallOptions,
  ): Promise<Snapshot> {
    return snapshotOf(await ask(sender(null, bytesOf(sources)), "parse", {}, options));
  }

  /** The same cluster, with the history of its containers' usage from a server's URL. */
  async withUsage(prometheus: PrometheusOptions, options?: CallOptions): Promise<Snapshot> {
    return snapshotOf(await this.ask("with_usage", { prometheus: toData(prometheus) }, options));
  }

  /** Writes it to a file, as a Kubernetes `List` with no secrets in it. */
  async save(path: Path, options?: CallOptions): Promise<void> {
    await this.ask("save", { path: toPath(path) }, options);
  }

  /** Gives back its memory now. The garbage collector cannot tell how large it is. */
  free(): void {
    this.#held.handle?.free();
    this.#held.handle = null;
  }
}

/** A live cluster. It holds nothing open that would keep the process alive. */
export class Cluster extends ClusterMethods {
  /** The API server's URL, without any user and password. */
  readonly server: string;
  /** The kubeconfig's context, if one is in use. */
  readonly context: string | null;

  protected constructor(send: Send, address: Pick<Cluster, "server" | "context">) {
    super(send);
    this.server = address.server;
    this.context = address.context;
  }

  /** Finds credentials as kubectl does, unless they are given. The server is not contacted yet. */
  static async connect(options?: ConnectOptions & CallOptions): Promise<Cluster> {
    const { token, kubeconfig, certificateAuthority } = checked(options);
    const callback = typeof token === "function" ? token : undefined;
    const handle = await ask<Handle>(sender(null), callback ? "connect_with_token_callback" : "connect", {}, {
      ...options,
      token: callback ? undefined : token,
      kubeconfig: toText(kubeconfig),
      certificateAuthority: toText(certificateAuthority),
    } as CallOptions);
    const send = sender(handle, [], callback);
    return new Cluster(send, await ask(send, "address", {}));
  }

  /** Reads as much of the cluster as `scope` says or, with `prometheus`, all of it and its usage. */
  async snapshot(
    options?: { scope?: Scope | undefined; prometheus?: PrometheusOptions | undefined } & CallOptions,
  ): Promise<Snapshot> {
    const { prometheus } = checked(options);
    return snapshotOf(await this.ask("snapshot", { prometheus: prometheus && toData(prometheus) }, options));
  }
}
