/** How fast programs compile: a small one after an edit, the first from cold, and SQLite. */

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { commands } from '@yowasp/clang';
import { createToolchain } from '../dist/node/index.js';
import { brotliSize, launch, serve } from './browser.ts';
import { fastest, heading, median, milliseconds, nodeCommand, row, run, settings } from './measure.ts';
import { folders, root } from './programs.ts';

const HELLO = '#include <stdio.h>\nint main(void) { puts("Hello"); }\n';

export async function editAndBuild(): Promise<void> {
  const source = readFileSync(join(root, 'benches/edited.c'), 'utf8');
  const edit = (round: number): string => source.replace('PASS_MARK 60', `PASS_MARK ${round}`);
  const warm = async (build: (text: string) => Promise<unknown>): Promise<number> => {
    const times: number[] = [];
    for (let round = 0; round < 60; round++) times.push(await milliseconds(() => build(edit(round))));
    return median(times.slice(20));
  };
  heading('Warm compile and link of 150 lines', 'clang ms', 'tabcc ms', 'clang/tabcc');
  const toolchain = await createToolchain();
  const ours: number[] = [];
  for (const target of settings.targets.split(',')) {
    ours.push(
      await warm(async (text) => {
        await toolchain.writeFile('a.c', text);
        const { exitCode, stderr } = await toolchain.exec(['cc', `--target=${target}`, 'a.c', '-o', 'a']);
        if (exitCode !== 0) throw new Error(stderr);
        return toolchain.readFile('a');
      }),
    );
  }
  const clang = await warm(async (text) =>
    commands.clang(['a.c', '-o', 'a'], { 'a.c': text }, { fetchProgress: () => undefined }),
  );
  settings.targets
    .split(',')
    .forEach((target, index) => row(target, clang, ours[index] ?? NaN, clang / (ours[index] ?? NaN)));
}

export async function coldStart(): Promise<void> {
  const hello = JSON.stringify(HELLO);
  // The peer only compiles and links, since it has no means to run the result.
  const scripts = [
    `await (await import('/node_modules/@yowasp/clang/gen/bundle.js')).runClang(['clang', 'a.c'], { 'a.c': ${hello} }, { fetchProgress() {} })`,
    `const toolchain = await (await import('/dist/index.js')).createToolchain({ preload: 'x86_64-linux' });
     await toolchain.writeFile('a.c', ${hello});
     await toolchain.exec(['cc', 'a.c']);
     if ((await toolchain.exec(['./a.out'])).stdout !== 'Hello\\n') throw new Error('no greeting')`,
  ];
  const results: { time: number; fetched: string[] }[] = [];
  for (const script of scripts) {
    const [browser, server] = await Promise.all([launch(), serve(root)]);
    const times: number[] = [];
    for (let round = 0; round < 5; round++) {
      const page = await browser.newPage();
      await page.goto(`${server.url}/benches/blank.html`);
      await page.waitForTimeout(500);
      times.push(
        await page.evaluate<number>(
          `(async () => { const start = performance.now(); ${script}; return performance.now() - start; })()`,
        ),
      );
      await page.close();
    }
    results.push({ time: median(times), fetched: server.requests.filter((path) => !path.endsWith('.html')) });
    await Promise.all([browser.close(), server.close()]);
  }
  const [clang, ours] = results;
  if (!clang || !ours) return;
  heading('First hello in Chromium', 'clang', 'tabcc', 'clang/tabcc');
  row('milliseconds', clang.time, ours.time, clang.time / ours.time);
  // The best quality would take minutes on the peer's files.
  const [theirSize, ourSize] = [brotliSize(root, clang.fetched, 7) / 1000, brotliSize(root, ours.fetched, 11) / 1000];
  row('kB fetched, brotli (quality 7 and 11)', theirSize, ourSize, theirSize / ourSize);
}

export async function sqlite(): Promise<void> {
  const compile = (compiler: string[], level: string): string[] => [
    ...compiler,
    level,
    '-w',
    '-c',
    join(folders.sqlite, 'sqlite3.c'),
    '-o',
    'sqlite3.o',
  ];
  const [native, wasm] = [
    [settings.native, 'cc'],
    [...nodeCommand, 'cc'],
  ];
  heading('Compiling SQLite', 'peer', 'tabcc', 'peer/tabcc');
  for (const [label, peer, ours, level, rounds] of [
    ['-O0 ms: native clang-19, our wasm', 'clang-19', wasm, '-O0', 5],
    ['-O0 ms: tcc, our native', 'tcc', native, '-O0', 9],
    ['-O2 ms: native gcc, our wasm', 'gcc', wasm, '-O2', 1],
  ] as const) {
    const [theirs = NaN, time = NaN] = await fastest(
      [() => run(compile([peer], level)), () => run(compile(ours, level))],
      rounds,
    );
    row(label, theirs, time, theirs / time);
  }
  const peak = (compiler: string[]): number =>
    Number(run(['/usr/bin/time', '-f', '%M', ...compile(compiler, '-O2')]).stderr) / 1024;
  const [gcc, ours] = [peak(['gcc']), peak(wasm)];
  row('-O2 peak MB: native gcc, our wasm', gcc, ours, gcc / ours);
}
