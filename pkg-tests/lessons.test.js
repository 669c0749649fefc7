// Every lesson's commands, in order, on both targets. Each must print what its lesson says it will.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { createToolchain } from '../dist/node/index.js';
import { commandFor } from '../www/playground/lesson-panel.ts';
import { LESSONS } from '../www/playground/lessons.ts';
import { targets } from './support.js';

const PRINTS = {
  stages: [/printf\("Hello, %s!\\n", "world"\)/, /(call|bl)\tprintf/, /T main\n +U printf/, /^Hello, world!\n$/],
  macros: [/^SQUARE\(SIDE \+ 1\) = 5\nMAX\(n\+\+, 3\) = 6\nn = 7\n$/, /= 21\n/],
  optimisation: [/slow\.o:[^]* t square[^]*fast\.o:(?![^]*square)/, /^42 42\n42 42\n$/],
  architectures: [
    /add.*\(%rip\)|\(%rip\)[^]*add/,
    /adrp[^]*ldr[^]*add[^]*str/,
    /x86-64[^]*aarch64[^]*from -128\n.*from 0\n$/,
  ],
  calls: [/<sum>:[^]*(\(%rsp\)|\[sp)/, /^45 1\.5\n$/],
  padding: [/^loose: 24 bytes\nscore: at 8\ntight: 16 bytes\n$/, /loose: 24/],
  symbols: [/U tick\n[^]*d step\n.* T tick\n.* B ticks/, /<tick>[^]*<tick>[^]*2 ticks\n$/],
  'link-errors': [
    /undefined reference to `area'/,
    /area\.o:\n.* T area\n\nvolume\.o:/,
    /put -lshapes after/,
    /^area 42\n\w+ T area\n$/,
  ],
  shared: [
    /^$/,
    /\[libgreet\.so\][^]*JUMP_SL.* greeting/,
    /libgreet\.so/,
    /^Hello from the library\n$/,
    /^A new version\n$/,
  ],
  undefined: [/^last square: 16\n$/, /overflow\.c:7.*heap-buffer-overflow/, /^1 << 40 = 256\n$/, /shift\.c:4.*shift/],
  make: [
    /main\.c\n.*roll\.c\n.*-o dice\nYou rolled [1-6]\n$/,
    /up to date/,
    /^[^\n]*roll\.c\n[^\n]*-o dice\n$/,
    /main\.c\n.*roll\.c\n/,
    /\nMakefile\nmain\.c\nroll\.c\nroll\.h\n$/,
  ],
};

const parent = await createToolchain();
after(() => parent.dispose());

for (const { id, files, steps } of LESSONS) {
  for (const target of targets.map((name) => `${name}-linux`)) {
    test(`${target}: the lesson '${id}'`, async () => {
      const toolchain = await parent.createSibling();
      await toolchain.writeFiles(files);
      const commands = steps.filter((step) => step.command);
      assert.equal(commands.length, PRINTS[id].length);
      for (const [index, { command, fails = false }] of commands.entries()) {
        const { exitCode, stdout, stderr } = await toolchain.shell(commandFor(command, target));
        assert.equal(exitCode !== 0, fails, `${command}\n${stderr}`);
        assert.match(stderr + stdout, PRINTS[id][index]);
      }
      const { units, diagnostics } = await toolchain.compile({
        files,
        target,
        flags: ['-Wall'],
        products: ['assembly', 'map'],
      });
      assert.deepEqual(
        diagnostics.filter(({ severity }) => severity !== 'warning'),
        [],
      );
      for (const { line } of steps.filter((step) => step.line)) {
        assert.ok(
          units[0].assembly.map.some(({ source }) => source.line === line),
          `line ${line} has no code`,
        );
      }
      toolchain.dispose();
    });
  }
}
