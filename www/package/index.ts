/** The package in a browser. Each toolchain and its siblings have a worker. */

import { openToolchain } from './client.ts';
import { locateAssets } from './locate.ts';
import type { Reply } from './protocol.ts';
import { Line } from './remote.ts';
import type { Toolchain, ToolchainOptions } from './types.ts';

export type * from './types.ts';

/** A worker must come from the page's own origin, but a strict policy refuses a blob. So a blob is the last resort. */
function startWorker(url: string): Worker {
  if (new URL(url).origin === location.origin) return new Worker(url);
  const blob = URL.createObjectURL(new Blob([`importScripts(${JSON.stringify(url)})`], { type: 'text/javascript' }));
  const worker = new Worker(blob);
  worker.addEventListener('message', () => URL.revokeObjectURL(blob), { once: true });
  return worker;
}

function connect(baseUrl: string | URL | undefined): Line {
  const page = typeof document === 'undefined' ? location.href : document.baseURI;
  const manifest = locateAssets(baseUrl === undefined ? undefined : new URL(baseUrl, page));
  const url = manifest.assets.worker?.url ?? '';
  return new Line((receive, lose) => {
    const worker = startWorker(url);
    worker.onmessage = (event: MessageEvent<Reply>): void => receive(event.data);
    worker.onerror = (event): void => lose(`tabcc: the worker failed: ${event.message || `${url} did not load`}`);
    worker.postMessage(manifest);
    return { send: (request) => worker.postMessage(request), close: () => worker.terminate() };
  });
}

export function createToolchain(options: ToolchainOptions = {}): Promise<Toolchain> {
  return openToolchain(connect, options);
}
