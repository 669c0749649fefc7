// `compile` and `inspect`. The judges are `cc` itself for the products, and gcc and binutils for what they say.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { root } from '../benches/programs.ts';
import { createToolchain } from '../dist/node/index.js';
import { helpFor } from '../www/views/instruction-help.ts';
import { fuzz } from './fuzzing.js';
import { hello, runForReal, scratchFolder, targets } from './support.js';

const toolchain = await createToolchain();
after(() => toolchain.dispose());
const scratch = scratchFolder();
const edited = readFileSync(join(root, 'benches/edited.c'), 'utf8');
const gnu = (target, tool, args, input) =>
  execFileSync(target === 'x86_64' ? tool : `aarch64-linux-gnu-${tool}`, args, {
    cwd: scratch,
    encoding: 'utf8',
    input,
  });
const unitOf = async (text, products, flags = []) =>
  (await toolchain.compile({ files: { 'a.c': text }, products, flags })).units[0];

for (const name of targets) {
  const target = `${name}-linux`;

  for (const flags of [[], ['-g'], ['-O2', '-g']]) {
    test(`${target} ${flags.join(' ')}: each product is what cc writes, and the maps agree with each other`, async () => {
      const products = ['preprocessed', 'assembly', 'object', 'executable', 'link', 'map'];
      const {
        units: [unit],
        executable,
        link,
        failedStage,
      } = await toolchain.compile({ files: { 'a.c': edited }, target, flags, products });
      assert.equal(failedStage, null);
      assert.deepEqual(await toolchain.listFiles(), []);
      const sibling = await toolchain.createSibling();
      await sibling.writeFile('a.c', edited);
      const made = [
        ['-E', unit.preprocessed.text],
        ['-S', unit.assembly.text],
        ['-c', unit.object.bytes],
        ['-pipe', executable.bytes],
      ];
      for (const [stop, product] of made) {
        await sibling.exec(['cc', `--target=${target}`, ...flags, stop, 'a.c', '-o', 'out']);
        assert.ok(Buffer.from(product).equals(await sibling.readFile('out')), stop);
      }
      sibling.dispose();

      const [lines, source] = [unit.assembly.text.split('\n'), edited.split('\n')];
      for (const binary of [unit.object, executable]) {
        const instructions = new Map(
          (await toolchain.inspect(binary.bytes)).code.flatMap((code) =>
            code.instructions.map((found) => [found.offset, found]),
          ),
        );
        const pieces = binary.map.filter((piece) => piece.source);
        assert.equal(
          pieces.length,
          unit.assembly.map.reduce((sum, run) => sum + run.last - run.first + 1, 0),
        );
        for (const { offset, size, assemblyLine } of pieces) {
          assert.equal(instructions.get(offset).size, size);
          assert.equal(
            /^(call|bl)\b/.test(instructions.get(offset).text),
            /^\t(call|bl)\b/.test(lines[assemblyLine - 1]),
          );
        }
      }
      const calls = link.patches.filter((patch) => /^(malloc|calloc|printf|free)$/.test(patch.symbol) && patch.source);
      assert.ok(calls.length >= 2);
      for (const { source: place, symbol, offset, after } of calls) {
        assert.ok(source[place.line - 1].includes(symbol), symbol);
        assert.deepEqual([...executable.bytes.subarray(offset, offset + after.length)], after);
      }
    });
  }

  test(`${target}: inspect agrees with binutils on gcc's program, and every instruction in it has help`, async () => {
    gnu(name, 'gcc', ['-xc', '-', '-O2', '-o', name, '-lm'], edited);
    const elf = await toolchain.inspect(readFileSync(join(scratch, name)));
    const sections = [...gnu(name, 'readelf', ['-SW', name]).matchAll(/\] (\.\S+) +(\w+) +(\w{16}) (\w+) (\w+)/g)];
    assert.deepEqual(
      elf.sections.slice(1).map(({ name, type, address, offset, size }) => [name, type, address, offset, size]),
      sections.map(([, name, type, ...numbers]) => [name, type, ...numbers.map((digits) => parseInt(digits, 16))]),
    );
    const main = elf.symbols.find((symbol) => symbol.name === 'main');
    assert.ok(gnu(name, 'nm', [name]).includes(`${main.value.toString(16)} ${main.letter} main\n`));
    assert.equal(elf.relocations.length, gnu(name, 'readelf', ['-rW', name]).match(/ R_/g).length);
    assert.deepEqual([elf.kind, elf.libraries.includes('libc.so.6')], ['executable', true]);

    const names = readFileSync(join(root, `src/isa/${name.replace('_64', '')}/mnemonic.rs`), 'utf8').replace(
      /\/\/.*/g,
      '',
    );
    const known = names.match(/\b[A-Z]\w*/g).map((word) => word.toLowerCase().replace(/^(j|set|cmov)$/, '$1ne'));
    const { units } = await toolchain.compile({ files: { 'a.c': edited }, target, products: ['assembly'] });
    const used = [
      ...elf.code.flatMap((code) => code.instructions.map(({ text }) => text)),
      ...units[0].assembly.text.match(/^\t.*/gm),
    ];
    assert.deepEqual(
      [...known, ...used].filter((line) => !helpFor(line, target)),
      [],
    );
  });

  test(`${target}: struct layouts are gcc's`, async () => {
    const declarations =
      'struct a { char c; long double d; short s[3]; }; union u { char c[5]; int i; }; struct __attribute__((packed)) p { char c; long l; }; struct b { char c; int x : 3, : 0, y : 9; struct a in; int tail[]; };';
    const { units } = await toolchain.compile({ files: { 'a.c': declarations }, target, products: ['layouts'] });
    const layouts = units[0].layouts.filter(({ range }) => range?.start.file === 'a.c');
    const facts = layouts.flatMap(({ keyword, tag, size, alignment, members }) => [
      `sizeof(${keyword} ${tag}) == ${size} && _Alignof(${keyword} ${tag}) == ${alignment}`,
      ...members
        .filter(({ isPadding, name }) => !isPadding && !/^[xy]$/.test(name))
        .map(({ name, bitOffset }) => `__builtin_offsetof(${keyword} ${tag}, ${name}) == ${bitOffset / 8}`),
    ]);
    assert.equal(facts.length, 14);
    gnu(
      name,
      'gcc',
      ['-xc', '-fsyntax-only', '-'],
      declarations + facts.map((fact) => `_Static_assert(${fact}, "");`).join('\n'),
    );
    const spans = layouts[3].members.map(({ name, bitOffset, bits }) => `${name}@${bitOffset}+${bits}`);
    assert.deepEqual(spans.slice(0, 6), ['c@0+8', 'x@8+3', '@11+21', 'y@32+9', '@41+87', 'in@128+384']);
  });
}

test("a macro's steps follow one from another, and end where gcc does", async () => {
  const defines =
    '#define N 2\n#define F(x) (x + N)\n#define G F\n#define S(x) #x\n#define XS(x) S(x)\n#define CAT(a, b) a ## b\n#define V(f, ...) f(__VA_ARGS__)\n#define NIL\n#define ME ME + N\n#define TWO(x) x x\n';
  const uses = [
    'F(F(N))',
    'G(1)',
    'XS(N)',
    'S(N)',
    'CAT(N, N)',
    'CAT(F,)(3)',
    'V(F, N)',
    'V(g)',
    'F(NIL)',
    'ME',
    'TWO(G)(4)',
    '__LINE__',
  ];
  const { macros } = await unitOf(defines + uses.join('\n'), ['macros']);
  const squeeze = (text) => text.replace(/\s/g, '');
  const states = macros.map(({ steps }) => [
    steps[0].before + steps[0].old + steps[0].after,
    ...steps.map((step) => step.before + step.new + step.after),
  ]);
  assert.deepEqual(states[0], ['F(F(N))', 'F(F(2))', 'F((2 + N))', 'F((2 + 2))', '((2 + 2) + N)', '((2 + 2) + 2)']);
  assert.deepEqual(
    states.map((texts) => texts[0]),
    uses,
  );
  assert.deepEqual(
    macros.filter((use) => use.isCut),
    [],
  );
  const expected = gnu('x86_64', 'gcc', ['-E', '-P', '-'], defines + uses.join('\n'))
    .trim()
    .split('\n');
  assert.deepEqual(
    states.map((texts) => squeeze(texts.at(-1))),
    expected.map(squeeze),
  );
});

test('a failure names its stage, keeps what came before, and is given as data', async () => {
  const failure = async (files, flags) => {
    const {
      failedStage,
      diagnostics: [first],
      units: [unit],
    } = await toolchain.compile({ files, flags });
    const made = ['preprocessed', 'assembly', 'object'].filter((product) => unit?.[product]);
    return [failedStage, first.kind, first.range && `${first.range.start.file}:${first.range.start.line}`, made.length];
  };
  assert.deepEqual(await failure({ 'a.c': hello }, ['-fnonsense']), ['command', 'command', null, 0]);
  assert.deepEqual(await failure({}, ['absent.c']), ['command', 'command', null, 0]);
  assert.deepEqual(await failure({ 'a.c': '\n#error no' }), ['preprocessed', 'error-directive', 'a.c:2', 0]);
  assert.deepEqual(await failure({ 'a.c': 'int x' }), ['assembly', 'missing-semicolon', 'a.c:1', 1]);
  assert.deepEqual(await failure({ 'a.c': '\n\nint main(void) { asm("what"); }' }), ['object', 'assembly', 'a.c:3', 2]);
  assert.deepEqual(await failure({ 'a: b.s': 'nop\nwhat' }), ['object', 'assembly', 'a: b.s:2', 1]);
  assert.deepEqual(await failure({ 'a.c': 'int f(void);\nint main(void) { return f(); }' }), [
    'executable',
    'link',
    'a.c:2',
    3,
  ]);
});

test('only what is asked for is given, for one file or for all, from either set of files', async () => {
  await toolchain.writeFile('n.h', '#define N 5');
  const files = {
    'main.c': '#include "n.h"\nint f(void);\nint main(void) { return f() + N; }',
    'f.S': '#define M 2\n.globl f\nf: mov $M, %eax\nret\n',
  };
  const { units, executable } = await toolchain.compile({ files, only: 'f.S', products: ['executable', 'map'] });
  assert.deepEqual(units, [{ path: 'f.S', isCut: false, calls: [] }]);
  assert.deepEqual(
    executable.map.map(({ source, size }) => [source.file, source.line, size]),
    [
      ['f.S', 3, 5],
      ['f.S', 4, 1],
    ],
  );
  writeFileSync(join(scratch, 'sum'), executable.bytes, { mode: 0o755 });
  assert.throws(() => runForReal('x86_64', join(scratch, 'sum')), { status: 7 });
  await toolchain.removeFile('n.h');

  await assert.rejects(toolchain.compile({ products: ['asm'] }), /products must be an array of any of/);
  await assert.rejects(toolchain.compile({ flags: '-O2' }), /flags must be an array/);
  await assert.rejects(toolchain.inspect(new Uint8Array(100)), /file format not recognized/);
});

test('a damaged ELF file is described or refused, and never stops the toolchain', async (context) => {
  const { units, executable } = await toolchain.compile({
    files: { 'a.c': 'int n; void _start(void) { n++; }' },
    flags: ['-nostdlib'],
  });
  await fuzz(context, async (below) => {
    const bytes = (below(2) ? executable : units[0].object).bytes.slice();
    for (let edits = 0; edits < 6; edits++)
      bytes[edits % 2 ? below(300) : bytes.length - 1 - below(900)] = below(2) ? 255 : below(256);
    await toolchain.inspect(bytes).catch((error) => assert.match(error.message, /^file /));
  });
});
