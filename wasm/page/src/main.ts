// The tabs, the theme, and dropped files.

import { startWorker } from "./ask.js";
import { showCluster } from "./cluster.js";
import { byId, moveWithArrows } from "./dom.js";
import { showPriorities } from "./priorities.js";
import { showResizer } from "./resizer.js";

const tabs = [...document.querySelectorAll<HTMLElement>("[role=tab]")];

function select(chosen: HTMLElement | undefined): void {
  for (const tab of chosen ? tabs : []) {
    tab.ariaSelected = `${tab === chosen}`;
    tab.tabIndex = tab === chosen ? 0 : -1;
    byId(tab.getAttribute("aria-controls") ?? "").hidden = tab !== chosen;
  }
}

for (const tab of tabs) {
  tab.addEventListener("click", () => select(tab));
  tab.addEventListener("keydown", (event) => select(moveWithArrows(event, tabs)));
}
select(tabs[0]);

byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const current = dataset["theme"] ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  dataset["theme"] = current === "dark" ? "light" : "dark";
});

// Two workers, so that a large snapshot never holds up typing.
const ask = startWorker();
showPriorities(ask);
showResizer(ask);
const openFiles = showCluster(startWorker());

for (const name of ["dragover", "dragleave", "drop"] as const) {
  const handle = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle("dropping", name === "dragover");
    if (name === "drop") {
      select(byId("tab-cluster"));
      openFiles([...event.dataTransfer.files]);
    }
  };
  addEventListener(name, handle, { capture: true });
}
