/** The package in Node. The work is done on the caller's thread, in short turns. */

import { connectToolchain } from '../client.js';
import { connectLocally, type Loader } from '../engine.js';
import type { Toolchain, ToolchainOptions } from '../types.js';
import { instantiate, unpack } from './loader.js';

const loader: Loader = {
  instantiate: () => Promise.resolve().then(instantiate),
  unpack: (url) => Promise.resolve(url).then(unpack),
};

export function createToolchain(options: ToolchainOptions = {}): Promise<Toolchain> {
  return connectToolchain(connectLocally(loader), options);
}
