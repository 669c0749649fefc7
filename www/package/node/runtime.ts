/** The runtime on the installed package's own files. */

import { gunzipSync } from 'node:zlib';
import { locateAssets } from '../locate.ts';
import type { Asset } from '../protocol.ts';
import { Runtime } from '../runtime.ts';

const { readFileSync } = process.getBuiltinModule('node:fs');

function unpackNow({ url, size }: Asset): Uint8Array<ArrayBuffer> {
  return gunzipSync(readFileSync(new URL(url)), { chunkSize: 4 * size });
}

export const runtime = new Runtime(
  {
    unpackNow,
    unpack: async (asset) => unpackNow(asset),
    compile: async (asset) => new WebAssembly.Module(unpackNow(asset)),
  },
  locateAssets(undefined),
);
