// A long sitting in one page. It runs only by `npm run test:slow`.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../benches/programs.ts';
import { browser, openPage } from '../page.js';

test('2,000 rounds of editing, compiling and running leave memory flat', async (context) => {
  const page = await openPage();
  const source = readFileSync(join(root, 'benches/edited.c'), 'utf8');
  const play = (first, last) =>
    page.evaluate(
      async ({ source, first, last }) => {
        for (let round = first; round < last; round++) {
          const target = round % 2 ? '--target=x86_64' : '--target=aarch64';
          await globalThis.toolchain.writeFile('a.c', `${source}\nint name${round} = ${round};`);
          const built = await globalThis.toolchain.exec(['cc', target, '-g', 'a.c']);
          const ran = await globalThis.toolchain.exec(['./a.out']);
          if (built.exitCode !== 0 || ran.stdout === '') throw new Error(built.stderr + ran.report);
        }
      },
      { source, first, last },
    );
  const session = await browser.newBrowserCDPSession();
  /** What the browser's renderers hold in memory, which includes the worker's module and its translated code. */
  async function megabytes() {
    const { processInfo } = await session.send('SystemInfo.getProcessInfo');
    const statuses = processInfo
      .filter(({ type }) => type === 'renderer')
      .map(({ id }) => readFileSync(`/proc/${id}/status`, 'utf8'));
    return statuses.reduce((sum, status) => sum + Number(/RssAnon:\s*(\d+)/.exec(status)[1]) / 1024, 0);
  }
  // Garbage comes and goes, so the floor of each half is what counts.
  const samples = [];
  for (let round = 0; round < 2000; round += 100) samples.push(await play(round, round + 100).then(megabytes));
  const [early, late] = [Math.min(...samples.slice(4, 10)), Math.min(...samples.slice(14))];
  context.diagnostic(samples.map(Math.round).join(' '));
  assert.ok(late - early < 16, `${early} MB became ${late} MB`);
});
