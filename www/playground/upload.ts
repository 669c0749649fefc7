/** Reads the files and folders that the user picked or dropped. */

import type { Contents } from 'tabcc';
import { checkSize, contentsOf } from './project.ts';

export type Upload = [path: string, file: File];

/** A project holds only files, so an empty folder that a Makefile may count on gets one of this name. */
export const PLACEHOLDER = '.keep';

/** What operating systems and version control leave in a folder. */
export function isLitter(path: string): boolean {
  return /(^|\/)(__MACOSX\/|\.git\/|\._[^/]*$|(\.DS_Store|Thumbs\.db|desktop\.ini)$)/.test(path);
}

/** Takes off the folders that hold everything. */
export function withoutWrapping(files: Map<string, Contents>): Map<string, Contents> {
  const paths = [...files.keys()];
  const folder = /^[^/]+\//.exec(paths[0] ?? '')?.[0];
  // A project may keep all its files in `src`.
  if (!folder || /^(src|include)\/$/.test(folder) || !paths.every((path) => path.startsWith(folder))) return files;
  return withoutWrapping(new Map([...files].map(([path, contents]) => [path.slice(folder.length), contents])));
}

async function walk(entry: FileSystemEntry, found: Upload[]): Promise<void> {
  const path = entry.fullPath.slice(1);
  if (isLitter(entry.isDirectory ? `${path}/` : path)) return;
  if (entry.isFile) {
    found.push([path, await new Promise((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject))]);
    return checkSize(found.length, 0);
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  for (const before = found.length; ;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0 && found.length === before) found.push([`${path}/${PLACEHOLDER}`, new File([], '')]);
    if (batch.length === 0) return checkSize(found.length, 0);
    for (const inner of batch) await walk(inner, found);
  }
}

/** Call this during the drop event, after which the browser empties the transfer. */
export async function dropped(transfer: DataTransfer): Promise<Upload[]> {
  const items = [...transfer.items].filter((item) => item.kind === 'file');
  const found: Upload[] = [];
  for (const [entry, file] of items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()] as const)) {
    if (entry?.isDirectory) await walk(entry, found);
    else if (file) found.push([file.name, file]);
  }
  return found;
}

export async function readUploads(uploads: Upload[]): Promise<Map<string, Contents>> {
  checkSize(
    uploads.length,
    uploads.reduce((sum, [, file]) => sum + file.size, 0),
  );
  const read = async ([path, file]: Upload): Promise<[string, Contents]> => [
    path.normalize(),
    contentsOf(new Uint8Array(await file.arrayBuffer())),
  ];
  return new Map(await Promise.all(uploads.map(read)));
}
