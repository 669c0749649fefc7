/** Loads the module and the packs from the installed package. */

import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { moduleUrl } from '../generated/assets.js';
import { initSync } from '../generated/core.js';

let isReady = false;

export function instantiate(): void {
  if (!isReady) initSync({ module: readFileSync(moduleUrl) });
  isReady = true;
}

export function unpack(url: URL): Uint8Array {
  return gunzipSync(readFileSync(url), { chunkSize: 1 << 22 });
}
