// The tabs, the theme, and dropped files.

import { startWorker, withBusySign } from "./ask.js";
import { showCluster } from "./cluster.js";
import { byId, moveWithArrows } from "./dom.js";
import { textOf } from "./files.js";
import { LARGEST_TEXT, showPriorities } from "./priorities.js";
import { showResizer } from "./resizer.js";
import { load, save } from "./store.js";

const tabs = [...document.querySelectorAll<HTMLElement>("[role=tab]")];

function select(chosen: HTMLElement | undefined): void {
  if (!chosen) {
    return;
  }
  save("tab", chosen.id);
  for (const tab of tabs) {
    tab.ariaSelected = `${tab === chosen}`;
    tab.tabIndex = tab === chosen ? 0 : -1;
    byId(tab.getAttribute("aria-controls") ?? "").hidden = tab !== chosen;
  }
}

for (const tab of tabs) {
  tab.addEventListener("click", () => select(tab));
  tab.addEventListener("keydown", (event) => select(moveWithArrows(event, tabs)));
}
// A link that was just opened is to a ConfigMap.
const isNewLink = () => location.hash.includes("text=") && history.state === null;
select(tabs.find((tab) => !isNewLink() && tab.id === load("tab")) ?? tabs[0]);
addEventListener("popstate", () => isNewLink() && select(tabs[0]));

const { dataset } = document.documentElement;
dataset["theme"] = load("theme", "localStorage") ?? "";
byId("theme").addEventListener("click", () => {
  const current = dataset["theme"] || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  dataset["theme"] = current === "dark" ? "light" : "dark";
  save("theme", dataset["theme"], "localStorage");
});

// Two workers, so that a large snapshot never holds up typing.
const ask = startWorker();
const openPriorities = showPriorities(ask);
showResizer(ask);
const cluster = showCluster(withBusySign(startWorker(), byId("cluster")));

/** Sends files to the view that they are for. What cannot be told stays in the open one. */
async function openDropped(files: File[]): Promise<void> {
  const [file] = files;
  const text = file && files.length === 1 && file.size <= LARGEST_TEXT ? await textOf(file).catch(() => "") : "";
  const arePrices = files.every((it) => /\.csv$/i.test(it.name));
  const isDump = !text || text.includes("\0") || /\bkind["']?\s*:\s*["']?(Node|Pod)(List)?\b/.test(text);
  const hasPriorities = /priorities["']?\s*:|^ *\d+: *(\[|#|\r?$)/im.test(text);
  if (file && !isDump && !arePrices && (hasPriorities || !byId("priorities").hidden)) {
    select(byId("tab-priorities"));
    return openPriorities(file);
  }
  select(byId("tab-cluster"));
  return arePrices ? cluster.openPrices(files) : cluster.openDump(files);
}

for (const name of ["dragover", "dragleave", "drop"] as const) {
  const handle = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle("dropping", name === "dragover");
    if (name === "drop" && event.dataTransfer.files.length > 0) {
      void openDropped([...event.dataTransfer.files]);
    }
  };
  addEventListener(name, handle, { capture: true });
}
