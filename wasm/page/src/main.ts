// The tabs, the theme, and dropped files.

import { startWorker, withBusySign } from "./ask.js";
import { showCluster } from "./cluster.js";
import { byId, moveWithArrows } from "./dom.js";
import { dropped, isInFolder } from "./files.js";
import { failure, reveal } from "./findings.js";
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

/** What a dropped file is for. What cannot be told stays in the open view. */
async function purposeOf(file: File): Promise<"dump" | "manifests" | "prices" | "priorities"> {
  if (isInFolder(file) || /\.gz$/i.test(file.name)) {
    return "dump";
  }
  const text = file.size <= LARGEST_TEXT ? await ask("text", file).catch(() => "") : "";
  if (/\.[ct]sv$/i.test(file.name) || /^["']?prices["']?\s*:/m.test(text)) {
    return "prices";
  }
  const isDump = file.size > LARGEST_TEXT || /\bkind["']?\s*:\s*["']?(Node|Pod)(List)?\b/.test(text);
  const hasPriorities = /priorities["']?\s*:|^ *\d+: *(\[|#|\r?$)/im.test(text);
  if (isDump) {
    return "dump";
  }
  return hasPriorities || !byId("priorities").hidden ? "priorities" : byId("what-if").checkVisibility() ? "manifests" : "dump";
}

/** Sends files to the view that they are for. */
async function openDropped(files: File[]): Promise<void> {
  const purposes = await Promise.all(files.map(purposeOf));
  if (files[0] && purposes.join() === "priorities") {
    select(byId("tab-priorities"));
    return openPriorities(files[0]);
  }
  select(byId("tab-cluster"));
  const { manifests, prices, dump } = Object.groupBy(files, (_, at) => (purposes[at] === "priorities" ? "dump" : (purposes[at] ?? "dump")));
  if (dump) {
    cluster.openDump(dump);
  }
  await Promise.all([prices && cluster.openPrices(prices), manifests && cluster.openManifests(manifests)]);
}

function showUnreadable(error: unknown): void {
  select(byId("tab-cluster"));
  reveal(byId("cluster-error"), failure(error));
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
      dropped(event.dataTransfer).then(openDropped, showUnreadable);
    }
  };
  addEventListener(name, handle, { capture: true });
}
