/** How long a step backwards takes after 100 million instructions, and that stepping forwards undoes it exactly. */

import assert from 'node:assert/strict';
import { join } from 'node:path';
import type { DebugSession, Motion } from '../www/package/types.ts';
import { heading, median, milliseconds, row, settings } from './measure.ts';
import { root } from './programs.ts';

const STEPS = 20;
const CELLS = 1 << 20;

/** It keeps writing all over 8 MB, which is the hard case for snapshots. */
const source = `#include <stdlib.h>
unsigned long *cells, mixed = 1;
static unsigned long stir(unsigned long value) {
    return value * 6364136223846793005 + 1;
}
static void work(long rounds) {
    for (long i = 0; i < rounds; i++) {
        mixed = stir(mixed);
        cells[mixed >> 44] += i;
    }
}
int main(void) {
    cells = calloc(${CELLS}, sizeof *cells);
    work(5000000);
    work(100);
    return 0;
}
`;

async function stateOf(session: DebugSession): Promise<unknown> {
  const cells = await session.readMemory((await session.evaluate('cells')).target ?? '', 8 * CELLS);
  return [session.stop.time, await session.registers(), await session.picture(), Buffer.from(cells)];
}

export async function backwardSteps(): Promise<void> {
  const { createToolchain } = (await import(
    join(root, 'dist/node/index.js')
  )) as typeof import('../www/package/node/index.ts');
  const toolchain = await createToolchain();
  await toolchain.writeFile('a.c', source);
  heading('Backwards in Node, ms', 'million run', 'plain run', 'recorded', 'first back', 'median', 'slowest');
  for (const target of settings.targets.split(',')) {
    await toolchain.exec(['cc', `--target=${target}-linux`, '-g', 'a.c']);
    const plain = await milliseconds(() => toolchain.exec(['./a.out']));
    for (const motion of ['step', 'next', 'stepi'] satisfies Motion[]) {
      const session = await toolchain.debug(['./a.out']);
      await session.setBreakpoint('a.c:15', { temporary: true });
      const recorded = await milliseconds(() => session.resume('continue'));
      await session.setBreakpoint('a.c:9', { condition: 'i == 50', temporary: true });
      const { time } = await session.resume('continue');
      assert.ok(time > 100e6);
      const [before, times] = [await stateOf(session), [] as number[]];
      while (times.length < STEPS) times.push(await milliseconds(() => session.resume(motion, { reverse: true })));
      assert.ok(session.stop.time < time);
      while (session.stop.time < time) await session.resume(motion);
      assert.deepEqual(await stateOf(session), before);
      row(`${target} ${motion}`, time / 1e6, plain, recorded, times[0] ?? NaN, median(times), Math.max(...times));
      session.close();
    }
  }
  toolchain.dispose();
}
