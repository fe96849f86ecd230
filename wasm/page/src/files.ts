// Files that come in and go out.

import { byId, el } from "./dom.js";

export const UNREADABLE = { message: "the browser cannot read it", help: "check that it is still there and that you may read it, and open it again" };

/** Empties the input each time, or the browser would ignore the same file chosen again. */
export function onChosen(id: string, take: (files: File[]) => unknown): void {
  const input = byId<HTMLInputElement>(id);
  input.addEventListener("change", () => {
    const files = [...(input.files ?? [])];
    input.value = "";
    if (files.length > 0) {
      take(files);
    }
  });
}

/** What a folder holds that may be part of a dump, as for `-f`. Each file is named by its path. */
async function filesIn(entry: FileSystemEntry): Promise<File[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [new File([file], entry.fullPath.slice(1))];
  }
  const [reader, entries] = [(entry as FileSystemDirectoryEntry).createReader(), [] as FileSystemEntry[]];
  let batch: FileSystemEntry[];
  do {
    batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    entries.push(...batch);
  } while (batch.length > 0);
  const wanted = entries.filter(({ name, isFile }) => !name.startsWith(".") && (!isFile || /\.(json|ya?ml)(\.gz)?$/i.test(name)));
  return (await Promise.all(wanted.toSorted((a, b) => (a.name < b.name ? -1 : 1)).map(filesIn))).flat();
}

export const isInFolder = (file: File) => file.name.includes("/");

/** The dropped files, and those in dropped folders. Call it while the event lasts. */
export async function dropped({ items }: DataTransfer): Promise<File[]> {
  const take = async (item: DataTransferItem) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (!entry?.isDirectory) {
      return file ? [file] : [];
    }
    const files = await filesIn(entry).catch(() => Promise.reject({ ...UNREADABLE, message: `${entry.name}: ${UNREADABLE.message}` }));
    if (files.length === 0) {
      const help = "drop the folder that `kubectl cluster-info dump` wrote, or the files themselves";
      throw { message: `${entry.name}: the folder holds no JSON or YAML manifests`, help };
    }
    return files;
  };
  return (await Promise.all([...items].map(take))).flat();
}

export function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "application/yaml" }));
  Object.assign(el("a", ""), { href, download: name }).click();
}

/** Text made small enough for the tab's storage. */
export async function compress(text: string): Promise<string> {
  const stream = new Blob([text]).stream().pipeThrough(new CompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

export function decompress(compressed: string): Promise<Blob> {
  const bytes = Uint8Array.from(atob(compressed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).blob();
}
