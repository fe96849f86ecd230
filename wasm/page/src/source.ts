// The cluster view's inputs: the dump, how to read it, and the prices.

import type { Pool, Pricing } from "../../lib/index.js";
import { type Ask, latest } from "./ask.js";
import { button, byId, counted, el, fill, note, snippet } from "./dom.js";
import { compress, decompress, onChosen } from "./files.js";
import { failure, findings, reveal } from "./findings.js";
import { Form, words } from "./form.js";
import { hasKnownPods } from "./picture.js";
import { example } from "./state.js";
import { load, save } from "./store.js";

/** The open dump as `poolwright snapshot` would save it, with no secrets. Null if it is too large. */
interface KeptDump {
  name: string;
  compressed: string | null;
}

interface PriceFile {
  name: string;
  text: string;
}

export interface Source {
  pools: Pool[];
  zones: string[];
  settings: Form;
  pricing(): Pricing;
  openDump(files: File[]): void;
  openPrices(files: File[]): Promise<void>;
}

const EXAMPLE = [new File([example], "The example shop")];
/** The settings that bear on how a dump is read. */
const READING = ["pool_label", "autoscaler_namespace", "autoscaler_version", "spot_labels"];

/** How long typing in one of them has to pause before the dump is read again, in milliseconds. */
const PAUSE = 400;

const warning = (text: string) => el("ul", "", note("warning", "warning", text));

/** Whether two dumps are of one cluster. Nodes come and go, so it is enough that the pools are the same. */
function isSameCluster(before: Pool[], after: Pool[]): boolean {
  const [names, otherNames] = [before, after].map((pools) => pools.map((pool) => pool.name).join());
  const nodes = new Set(before.flatMap((pool) => pool.nodes.map((node) => node.name)));
  return (!!names && names === otherNames) || after.some((pool) => pool.nodes.some((node) => nodes.has(node.name)));
}

function describe(name: string, pools: Pool[]): string {
  const nodes = pools.flatMap((pool) => pool.nodes);
  const pods = nodes.reduce((sum, node) => sum + node.pods, 0);
  return `${name}: ${counted(nodes.length, "node")}, ${nodes.every(hasKnownPods) ? counted(pods, "pod") : "pods unknown"}`;
}

/** `onChange` is told whether the dump is of another cluster. */
export function showSource(ask: Ask, onChange: (isAnother: boolean) => void): Source {
  let shownName: string | undefined;
  let wanted: File[] | undefined;
  let prices = load<PriceFile[]>("prices") ?? [];

  /** What was open before the page was reloaded. */
  async function restore(): Promise<File[]> {
    const kept = load<KeptDump>("dump");
    if (kept && !kept.compressed) {
      fill(byId("dump-notice"), warning(`${kept.name} was too large to keep through the reload. Open it again.`));
    }
    return kept?.compressed ? [new File([await decompress(kept.compressed)], kept.name)] : EXAMPLE;
  }

  async function keep(files: File[], name: string): Promise<void> {
    save("dump", files === EXAMPLE ? null : { name, compressed: null });
    const isKept = files === EXAMPLE || save("dump", { name, compressed: await compress(await ask("dump")) });
    fill(byId("dump-notice"), !isKept && warning(`${name} is too large to keep, so a reload will close it.`));
  }

  const open = latest(async () => {
    const chosen = wanted;
    wanted = undefined;
    const files = chosen ?? (shownName ? undefined : await restore());
    const name = files ? [...new Set(files.map((file) => file.name.split("/")[0]))].join(", ") : (shownName ?? "");
    const [poolLabel, autoscalerNamespace, autoscalerVersion, spot] = READING.map((field) => source.settings.text(field));
    const before = source.pools;
    try {
      const report = await ask("open", files, { poolLabel, autoscalerNamespace, autoscalerVersion, spotLabels: words(spot) });
      [shownName, source.pools, source.zones] = [name, report.pools, report.zones];
      fill(byId("cluster-error"), findings(report.findings));
    } catch (error) {
      return (chosen ? reveal : fill)(byId("cluster-error"), failure(error, source.settings.element));
    }
    if (chosen) {
      await keep(chosen, name);
    }
    byId("source").textContent = describe(name, source.pools);
    if (files) {
      byId("example-dump").hidden = files === EXAMPLE;
    }
    onChange(!!chosen && !isSameCluster(before, source.pools));
  });

  function showPrices(next: PriceFile[], ...problems: HTMLElement[]): void {
    prices = next;
    const isKept = save("prices", prices) || !save("prices", []);
    const remove = (file: PriceFile) => {
      byId("prices").focus();
      showPrices(prices.filter((other) => other !== file));
      onChange(false);
    };
    fill(byId("price-files"), ...prices.map((file) => button(`Remove ${file.name}`, () => remove(file))));
    reveal(byId("price-error"), ...problems, !isKept && warning("The price files are too large to keep, so a reload will remove them."));
  }

  const source: Source = {
    pools: [],
    zones: [],
    settings: new Form("settings", onSetting),
    pricing: () => ({
      prices: prices.map((file) => file.text),
      discount: source.settings.number("discount"),
      no_sustained_use: source.settings.isOn("no_sustained_use"),
    }),
    openDump(files) {
      wanted = files;
      open();
    },
    async openPrices(files) {
      const [read, problems]: [PriceFile[], HTMLElement[]] = [[], []];
      for (const file of files) {
        try {
          const text = await ask("text", file);
          // Tried alone, so that a fault is known to be in this file.
          await ask("cost", { pricing: { prices: [text] } });
          read.push({ name: file.name, text });
        } catch (error) {
          problems.push(failure(error, file.name));
        }
      }
      showPrices([...prices.filter(({ name }) => !read.some((file) => file.name === name)), ...read], ...problems);
      onChange(false);
    },
  };

  let timer: number | undefined;
  function onSetting(name: string): void {
    if (READING.includes(name)) {
      clearTimeout(timer);
      timer = setTimeout(open, PAUSE);
    } else if (name) {
      onChange(false);
    }
  }

  onChosen("files", source.openDump);
  onChosen("prices", source.openPrices);
  byId("example-dump").addEventListener("click", () => {
    byId("files").focus();
    source.openDump(EXAMPLE);
  });
  void ask("dumpCommand").then((command) => fill(byId("dump-command"), snippet(command, "command")));
  showPrices(prices);
  open();
  return source;
}
