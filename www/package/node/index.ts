/** The package in Node. The work is done on the caller's thread, in short turns. */

import { openToolchain } from '../client.js';
import { Engine } from '../engine.js';
import { Line } from '../remote.js';
import type { Toolchain, ToolchainOptions } from '../types.js';
import { runtime } from './runtime.js';

export type * from '../types.js';

const engine = new Engine(runtime);

export function createToolchain(options: ToolchainOptions = {}): Promise<Toolchain> {
  return openToolchain(() => new Line(engine.connect), options);
}
