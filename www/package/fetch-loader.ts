/** Loads assets over the network, in a worker, whatever types the server gives them. */

import { gunzip } from './generated/core.js';
import type { Asset } from './protocol.ts';
import type { Loader } from './runtime.ts';

function failure(url: string, reason: unknown): Error {
  return new Error(`tabcc: ${url} could not be fetched (${String(reason)})`);
}

/** `count` hears of the compressed bytes as they come, and `read` gets the decompressed ones. */
async function download<T>(
  { url }: Asset,
  count: (bytes: number) => void,
  read: (response: Response) => Promise<T>,
): Promise<T> {
  try {
    const response = await fetch(url);
    if (!response.ok || !response.body) throw response.status;
    const counter = new TransformStream<Uint8Array<ArrayBuffer>, BufferSource>({
      transform(chunk, controller): void {
        count(chunk.length);
        controller.enqueue(chunk);
      },
    });
    const stream = response.body.pipeThrough(counter).pipeThrough(new DecompressionStream('gzip'));
    return await read(new Response(stream, { headers: { 'Content-Type': 'application/wasm' } }));
  } catch (reason) {
    throw failure(url, reason);
  }
}

function unpackNow({ url }: Asset): Uint8Array<ArrayBuffer> {
  try {
    const request = new XMLHttpRequest();
    request.open('GET', url, false);
    request.responseType = 'arraybuffer';
    request.send();
    if (request.status !== 200) throw request.status;
    const bytes = gunzip(new Uint8Array(request.response as ArrayBuffer));
    if (!bytes) throw 'it is damaged';
    return bytes as Uint8Array<ArrayBuffer>;
  } catch (reason) {
    throw failure(url, reason);
  }
}

export const fetchLoader: Loader = {
  unpack: (asset, count) => download(asset, count, (response) => response.bytes()),
  compile: (asset, count) => download(asset, count, WebAssembly.compileStreaming),
  unpackNow,
};
