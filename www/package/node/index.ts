/** The package in Node. The work is done on the caller's thread, in short turns. */

import { openToolchain } from '../client.ts';
import { Engine } from '../engine.ts';
import { Line } from '../remote.ts';
import type { Toolchain, ToolchainOptions } from '../types.ts';
import { runtime } from './runtime.ts';

export type * from '../types.ts';

const engine = new Engine(runtime);

export function createToolchain(options: ToolchainOptions = {}): Promise<Toolchain> {
  return openToolchain(() => new Line(engine.connect), options);
}
