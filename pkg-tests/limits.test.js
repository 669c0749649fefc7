// A page's worker, whose stack is small, at the stated limits.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openPage } from './page.js';

const nest = (open, middle, close) => (depth) => open.repeat(depth) + middle + close.repeat(depth);
const inMain = (make) => (depth) => `int f(int n) { return n; } int main(int n, char **v) { ${make(depth)}; }`;
const numbered = (depth, line) => Array.from({ length: depth }, (_, index) => line(index)).join('\n');

/** Each has a file's name, a depth just within its limit, and the file's text at a depth. */
const NESTED = [
  ['a.c', 195, inMain(nest('(n + ', 'n', ')'))],
  ['a.c', 390, inMain(nest('f(', 'n', ')'))],
  ['a.c', 390, inMain(nest('- ', 'n', ''))],
  ['a.c', 390, inMain(nest('n ? ', 'n', ' : 0'))],
  ['a.c', 190, inMain(nest('while (n--) { ', 'f(n);', '}'))],
  ['a.c', 130, inMain(nest('({ ', 'n', '; })'))],
  ['a.c', 330, (depth) => `struct s { struct s *n; }; void *f(struct s *p) { return p${'->n'.repeat(depth)}; }`],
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
  const page = await openPage();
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
