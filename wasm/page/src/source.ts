// The cluster view's inputs: the dump, how to read it, and the prices.

import type { Pool, Pricing } from "../../lib/index.js";
import { type Ask, latest } from "./ask.js";
import { button, byId, counted, el, failure, fill, findings, note, snippet } from "./dom.js";
import { compress, decompress, onChosen, textOf } from "./files.js";
import { Form, words } from "./form.js";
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
  settings: Form;
  pricing(): Pricing;
  openDump(files: File[]): void;
  openPrices(files: File[]): Promise<void>;
}

const EXAMPLE = [new File([example], "The example shop")];
/** The settings that bear on how a dump is read. */
const READING = ["pool_label", "autoscaler_namespace", "autoscaler_version", "spot_labels"];

const warning = (text: string) => el("ul", "", note("warning", "warning", text));

/** `onChange` is told whether the dump is another one, and not the last one read again. */
export function showSource(ask: Ask, onChange: (isAnother: boolean) => void): Source {
  let shown: File[] | undefined;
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
    shown ??= await restore();
    const files = chosen ?? shown;
    const name = files.map((file) => file.name).join(", ");
    const [poolLabel, autoscalerNamespace, autoscalerVersion, spot] = READING.map((field) => source.settings.text(field));
    try {
      const report = await ask("open", files, { poolLabel, autoscalerNamespace, autoscalerVersion, spotLabels: words(spot) });
      [shown, source.pools] = [files, report.pools];
      fill(byId("cluster-error"), findings(report.findings));
    } catch (error) {
      return fill(byId("cluster-error"), failure(error));
    }
    if (chosen) {
      await keep(files, name);
    }
    const nodes = source.pools.flatMap((pool) => pool.nodes);
    const pods = nodes.reduce((sum, node) => sum + node.pods, 0);
    byId("source").textContent = `${name}: ${counted(nodes.length, "node")}, ${counted(pods, "pod")}`;
    byId("example-dump").hidden = files === EXAMPLE;
    onChange(!!chosen);
  });

  function showPrices(next: PriceFile[]): void {
    prices = next;
    const isKept = save("prices", prices) || !save("prices", []);
    const remove = (file: PriceFile) => {
      showPrices(prices.filter((other) => other !== file));
      onChange(false);
    };
    fill(byId("price-files"), ...prices.map((file) => button(`Remove ${file.name}`, () => remove(file))));
    fill(byId("price-error"), !isKept && warning("The price files are too large to keep, so a reload will remove them."));
  }

  const source: Source = {
    pools: [],
    settings: new Form("settings", () => {}),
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
      for (const file of files) {
        try {
          const text = await textOf(file);
          // Tried alone, so that a fault is known to be in this file.
          await ask("cost", { pricing: { prices: [text] } });
          showPrices([...prices.filter((other) => other.name !== file.name), { name: file.name, text }]);
          onChange(false);
        } catch (error) {
          return fill(byId("price-error"), failure(error, file.name));
        }
      }
    },
  };

  source.settings.element.addEventListener("change", ({ target }) => {
    const { name } = target as HTMLInputElement;
    return READING.includes(name) ? open() : name && onChange(false);
  });
  onChosen("files", source.openDump);
  onChosen("prices", source.openPrices);
  byId("example-dump").addEventListener("click", () => source.openDump(EXAMPLE));
  void ask("dumpCommand").then((command) => fill(byId("dump-command"), snippet(command, "command")));
  showPrices(prices);
  open();
  return source;
}
