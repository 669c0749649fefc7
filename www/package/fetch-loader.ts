/** Loads assets over the network, in a worker, whatever types the server gives them. */

import { gunzipSync } from 'fflate';
import type { Loader } from './runtime.ts';

function failure(url: string, reason: unknown): Error {
  return new Error(`tabcc: ${url} could not be fetched (${String(reason)})`);
}

export const fetchLoader: Loader = {
  async unpack({ url }, count) {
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
      return new Uint8Array(await new Response(stream).arrayBuffer());
    } catch (reason) {
      throw failure(url, reason);
    }
  },

  unpackNow({ url }) {
    try {
      const request = new XMLHttpRequest();
      request.open('GET', url, false);
      request.responseType = 'arraybuffer';
      request.send();
      if (request.status !== 200) throw request.status;
      return gunzipSync(new Uint8Array(request.response as ArrayBuffer)) as Uint8Array<ArrayBuffer>;
    } catch (reason) {
      throw failure(url, reason);
    }
  },
};
