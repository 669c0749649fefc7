// A page's worker, whose stack is small, at the stated limits and over a long sitting.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { launch, serve } from '../benches/browser.ts';
import { root } from '../benches/programs.ts';

const [browser, server] = await Promise.all([launch(), serve(root)]);
after(() => Promise.all([browser.close(), server.close()]));

async function open() {
  const page = await browser.newPage();
  await page.goto(`${server.url}/benches/blank.html`);
  await page.evaluate(async () => (globalThis.toolchain = await (await import('/dist/index.js')).createToolchain()));
  return page;
}

const nest = (open, middle, close) => (depth) => open.repeat(depth) + middle + close.repeat(depth);
const inMain = (make) => (depth) => `int f(int n) { return n; } int main(int n, char **v) { ${make(depth)}; }`;
const numbered = (depth, line) => Array.from({ length: depth }, (_, index) => line(index)).join('\n');

/** Each has a file's name, a depth just within its limit, and the file's text at a depth. */
const NESTED = [
  ['a.c', 390, inMain(nest('(n + ', 'n', ')'))],
  ['a.c', 390, inMain(nest('f(', 'n', ')'))],
  ['a.c', 390, inMain(nest('- ', 'n', ''))],
  ['a.c', 390, inMain(nest('n ? ', 'n', ' : 0'))],
  ['a.c', 190, inMain(nest('while (n--) { ', 'f(n);', '}'))],
  ['a.c', 130, inMain(nest('({ ', 'n', '; })'))],
  ['a.c', 990, (depth) => `struct s { struct s *n; }; void *f(struct s *p) { return p${'->n'.repeat(depth)}; }`],
  ['a.c', 250, (depth) => `int a${'[1]'.repeat(depth)} = ${nest('{', '1', '}')(depth)};`],
  ['a.c', 190, (depth) => `${nest('struct { ', 'int n;', '} m;')(depth)}`],
  ['a.c', 250, (depth) => `#define F(x) x\nint n = ${nest('F(', '1', ')')(depth)};`],
  ['a.c', 250, (depth) => `#if ${nest('(', '1', ')')(depth)}\n#endif`],
  ['a.c', 190, (depth) => `#if __INCLUDE_LEVEL__ < ${depth}\n#include "a.c"\n#endif`],
  ['a.s', 190, (depth) => `.long ${nest('(', '1', ')')(depth)}`],
  [
    'a.s',
    250,
    (depth) => `.macro m n\n.if \\n\nm "(\\n - 1)"\n.endif\n.endm\n${nest('.rept 1\n', 'nop\n', '.endr\n')(depth)}`,
  ],
  ['Makefile', 390, (depth) => `all: ; @:${nest('$(strip ', '', ')')(depth)}`],
  ['Makefile', 390, (depth) => `${numbered(depth, (n) => `t${n}: t${n + 1}`)}\nt${depth}: ; @:`],
];

test('what nests to a limit builds in a worker, and what passes it is refused by name', async () => {
  const page = await open();
  const build = (name, text) =>
    page.evaluate(
      async ({ name, text }) => {
        await globalThis.toolchain.writeFile(name, text);
        return globalThis.toolchain.exec(name === 'Makefile' ? ['make'] : ['cc', '-O2', '-g', '-Wall', '-c', name]);
      },
      { name, text },
    );
  for (const [name, depth, make] of NESTED) {
    const [within, beyond] = [await build(name, make(depth)), await build(name, make(20_000))];
    assert.equal(within.exitCode, 0, `${make(2)}\n${within.stderr.slice(0, 200)}`);
    assert.match(beyond.stderr, /limit|more than \d+|\d+ (levels )?deep/, make(2));
  }
});

test('2,000 rounds of editing, compiling and running leave memory flat', async (context) => {
  const page = await open();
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
