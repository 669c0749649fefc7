/** The toolchain of an example, or of a group of them. All are siblings, so a page has one worker and one download. */

import { type Progress, type Toolchain, createToolchain } from 'tabcc';
import type { ExampleFile } from './example.ts';
import { writeChanges } from './run.ts';
import { toolchainOptions } from './settings.ts';

export interface Folder {
  toolchain(): Promise<Toolchain>;
  /**
   * Writes as `writeChanges` does, and then works. Examples of a group may each have a `main.c`, so the next one waits
   * until this work settles or calls `finish`.
   */
  withFiles<T>(files: Record<string, string>, fresh: ExampleFile[], work: Work<T>): Promise<T>;
  release(): void;
}

type Work<T> = (toolchain: Toolchain, finish: () => void) => Promise<T>;

interface Shared {
  toolchain?: Promise<Toolchain>;
  written: Map<string, string>;
  /** Settles when the last example to ask for the files has finished with them. */
  lastTurn?: Promise<unknown>;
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

/** Nothing loads until the toolchain is needed. */
export function openFolder(element: Element, onProgress: (progress: Progress) => void): Folder {
  const group = element.getAttribute('group');
  const key = group === null ? element : `${location.pathname} ${group}`;
  const shared: Shared = folders.get(key) ?? { written: new Map(), listeners: new Set() };
  folders.set(key, shared);
  shared.listeners.add(onProgress);

  function toolchain(): Promise<Toolchain> {
    shared.toolchain ??= createSibling();
    shared.toolchain.catch(() => (shared.toolchain = undefined));
    return shared.toolchain;
  }

  return {
    toolchain,
    async withFiles(files, fresh, work) {
      const [earlier, { promise, resolve }] = [shared.lastTurn, Promise.withResolvers<unknown>()];
      const finish = (): void => resolve(undefined);
      shared.lastTurn = promise;
      try {
        const [, ready] = await Promise.all([earlier, toolchain()]);
        await writeChanges(ready, shared.written, files, fresh);
        return await work(ready, finish);
      } finally {
        finish();
      }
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
