/** Loads the module and the packs over the network, whatever types the server gives them. */

import type { Loader } from './engine.js';
import { moduleUrl } from './generated/assets.js';
import init from './generated/core.js';

async function body(url: URL): Promise<ReadableStream<Uint8Array<ArrayBuffer>>> {
  const response = await fetch(url);
  if (!response.ok || !response.body) throw new Error(`tabcc: ${url.href} could not be fetched (${response.status})`);
  return response.body;
}

let instance: Promise<unknown> | undefined;

export const fetchLoader: Loader = {
  instantiate() {
    const headers = { 'Content-Type': 'application/wasm' };
    instance ??= init({ module_or_path: body(moduleUrl).then((stream) => new Response(stream, { headers })) });
    instance.catch(() => (instance = undefined));
    return instance;
  },

  async unpack(url) {
    const stream = (await body(url)).pipeThrough(new DecompressionStream('gzip'));
    return new Uint8Array(await new Response(stream).arrayBuffer());
  },
};
