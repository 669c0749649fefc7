/** Every tool through every interface, on a project of the usual size and on one ten times that. It has no peer. */

import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Toolchain, createToolchain } from '../dist/node/index.js';
import { launch, serve } from './browser.ts';
import { fastest, heading, row, run, scratch, settings } from './measure.ts';
import { root } from './programs.ts';

const ROUNDS = 3;

/** Each round starts by touching the source, so that no object is reused. Later steps use what earlier ones made. */
const STEPS = [
  'cc -E all.c -o all.i',
  'cc -S -fPIC all.c',
  'cc -g -O2 all.c -o fast',
  'cc -g all.c -o all',
  'cc -g -fsanitize=address,undefined all.c -o checked',
  'as all.s -o all.o',
  'cc all.o -o linked',
  'cc -shared all.o -o liball.so',
  'ar rcs liball.a all.o',
  'nm all',
  'objdump -dS all',
  'readelf -a all',
  'strings all',
  'strip all -o stripped',
  'make -B -s',
  'make -s',
  'sh pipeline.sh',
  './all',
  './checked',
  'valgrind -q ./all',
  'gdb -batch -x script.gdb ./all',
];

/** `size` copies of a 150-line program: in one file, and as a module each. */
function project(size: number): Record<string, string> {
  const source = readFileSync(join(root, 'benches/edited.c'), 'utf8');
  const functions = [...source.matchAll(/^\w.*?(\w+)\(.*\{$/gm)].map((match) => match[1]);
  const names = new Set([...functions, 'Order', 'BY_NAME', 'BY_AVERAGE', 'Student', 'Book']);
  const numbers = Array.from({ length: size }, (_, number) => number);
  const copies = numbers.map((number) =>
    source.replace(/\b\w+\b(?!\.h>)/g, (word) => (names.has(word) ? word + number : word)),
  );
  const main = `int main(void) { ${numbers.map((number) => `int main${number}(void); main${number}();`).join(' ')} }\n`;
  return {
    ...Object.fromEntries(copies.map((text, number) => [`part${number}.c`, text])),
    'all.c': copies.join('') + main,
    'whole.c': main,
    Makefile: 'whole: $(patsubst %.c,%.o,$(wildcard part*.c))\n',
    'pipeline.sh': "tr -cs a-z '\\n' < all.c | sort | uniq -c | sort -rn | head -3\n",
    'script.gdb': `break main${size - 1}\nrun\n${'next\ninfo locals\n'.repeat(4)}bt\nreverse-next\ncontinue\n`,
  };
}

/** It is also sent to the page as text, so it uses nothing from outside. */
async function timeSteps(
  toolchain: Toolchain,
  files: Record<string, string>,
  steps: string[],
  rounds: number,
): Promise<number[]> {
  const best = steps.map(() => Infinity);
  for (let round = 0; round < rounds; round++) {
    const touched = Object.entries(files).map(([name, text]) => [
      name,
      name.endsWith('.c') ? `${text}// ${round}\n` : text,
    ]);
    await toolchain.writeFiles(Object.fromEntries(touched));
    for (const [index, step] of steps.entries()) {
      const start = performance.now();
      const { exitCode, stderr } = await toolchain.exec(step.split(' '));
      best[index] = Math.min(best[index] ?? Infinity, performance.now() - start);
      if (exitCode !== 0) throw new Error(`${step}: ${stderr}`);
    }
  }
  return best;
}

async function timeNatively(files: Record<string, string>): Promise<number[]> {
  const folder = join(scratch, 'sweep');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const best: number[] = [];
  for (const step of STEPS) {
    const command = ['env', '-C', folder, settings.native, ...step.replace(/^\.\//, 'run $&').split(' ')];
    best.push(...(await fastest([() => run(command)], ROUNDS)));
  }
  return best;
}

export async function sweep(): Promise<void> {
  const [browser, server] = await Promise.all([launch(), serve(root)]);
  const page = await browser.newPage();
  await page.goto(`${server.url}/benches/blank.html`);
  const columns: number[][] = [];
  for (const files of [project(1), project(10)]) {
    const args = JSON.stringify([files, STEPS, ROUNDS]);
    const inPage = `import('/dist/index.js').then(async (api) => (${String(timeSteps)})(await api.createToolchain(), ...${args}))`;
    columns.push(
      await timeNatively(files),
      await timeSteps(await createToolchain(), files, STEPS, ROUNDS),
      await page.evaluate(inPage),
    );
  }
  await Promise.all([browser.close(), server.close()]);
  heading(
    'Milliseconds, at 150 and 1,500 lines',
    'native',
    'Node',
    'Chromium',
    'native ×10',
    'Node ×10',
    'Chromium ×10',
  );
  STEPS.forEach((step, index) => row(step.slice(0, 42), ...columns.map((column) => column[index] ?? NaN)));
}
