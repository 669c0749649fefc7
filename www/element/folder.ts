/** The toolchain of an example, or of a group of them. All are siblings, so a page has one worker and one download. */

import { type Progress, type Toolchain, createToolchain } from 'tabcc';
import { toolchainOptions } from './settings.ts';

export interface Folder {
  /** Writes the files that differ from the last call's, so that what commands did to the others stays. */
  withFiles(files: Record<string, string>): Promise<Toolchain>;
  release(): void;
}

interface Shared {
  toolchain?: Promise<Toolchain>;
  written: Map<string, string>;
  listeners: Set<(progress: Progress) => void>;
}

let first: Promise<Toolchain> | undefined;
const folders = new Map<unknown, Shared>();

async function createSibling(): Promise<Toolchain> {
  const { baseUrl, ...options } = toolchainOptions;
  const onProgress = (progress: Progress): void =>
    folders.forEach(({ listeners }) => listeners.forEach((listener) => listener(progress)));
  first ??= createToolchain({ baseUrl, onProgress });
  first.catch(() => (first = undefined));
  return (await first).createSibling(options);
}

/** Nothing loads until `withFiles` is called. */
export function openFolder(element: Element, onProgress: (progress: Progress) => void): Folder {
  const group = element.getAttribute('group');
  const key = group === null ? element : `${location.pathname} ${group}`;
  const shared: Shared = folders.get(key) ?? { written: new Map(), listeners: new Set() };
  folders.set(key, shared);
  shared.listeners.add(onProgress);
  return {
    async withFiles(files) {
      shared.toolchain ??= createSibling();
      shared.toolchain.catch(() => (shared.toolchain = undefined));
      const toolchain = await shared.toolchain;
      const changed = Object.entries(files).filter(([name, text]) => shared.written.get(name) !== text);
      await toolchain.writeFiles(Object.fromEntries(changed));
      for (const [name, text] of changed) shared.written.set(name, text);
      return toolchain;
    },
    release() {
      shared.listeners.delete(onProgress);
      if (shared.listeners.size > 0) return;
      folders.delete(key);
      shared.toolchain?.then(
        (toolchain) => toolchain.dispose(),
        () => undefined,
      );
    },
  };
}
