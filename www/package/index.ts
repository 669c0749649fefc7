/** The package in a browser. A page gets a worker; code that is already in one does the work itself. */

import { connectToolchain } from './client.js';
import type { Connect, Reply } from './protocol.js';
import type { Toolchain, ToolchainOptions } from './types.js';

export type * from './types.js';

const connectToWorker: Connect = (receive, lose) => {
  const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
  worker.onmessage = (event: MessageEvent<Reply>): void => receive(event.data);
  worker.onerror = (event): void => lose(`tabcc: the worker failed: ${event.message || 'its script did not load'}`);
  return { send: (request) => worker.postMessage(request), close: () => worker.terminate() };
};

export async function createToolchain(options: ToolchainOptions = {}): Promise<Toolchain> {
  if (typeof document !== 'undefined') return connectToolchain(connectToWorker, options);
  const [{ connectLocally }, { fetchLoader }] = await Promise.all([import('./engine.js'), import('./fetch-loader.js')]);
  return connectToolchain(connectLocally(fetchLoader), options);
}
