/** Where the package's assets are. */

import { assets, version } from './assets.js';
import type { Manifest } from './protocol.ts';

export function locateAssets(folder: URL | undefined): Manifest {
  const base = folder && new URL(folder.pathname.replace(/\/?$/, '/'), folder);
  const located = Object.entries(assets).map(
    ([name, { url, file, size }]) => [name, { url: (base ? new URL(file, base) : url).href, size }] as const,
  );
  return { version, assets: Object.fromEntries(located) };
}
