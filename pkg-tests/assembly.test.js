// Assembly text passes both ways between our tools and GNU's, for the busiest files of a real program.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { folders } from '../benches/programs.ts';
import { native, scratchFolder, targets } from './support.js';

const cwd = scratchFolder();
const run = (program, ...args) => execFileSync(program, args, { cwd, encoding: 'utf8', maxBuffer: 1 << 26 });

for (const target of targets) {
  const gnu = (tool, ...args) => run(`${target}-linux-gnu-${tool}`, ...args);
  const ours = (tool, ...args) => run(native, tool, `--target=${target}-linux`, ...args);
  const code = () => gnu('objdump', '-dr', 'a.o');

  for (const [name, compile] of Object.entries({ gcc: gnu.bind(null, 'gcc'), tabcc: ours.bind(null, 'cc') })) {
    test(`${target}: our as and GNU's make the same code of Lua's assembly from ${name}`, () => {
      for (const file of ['lvm.c', 'lmathlib.c', 'ldo.c']) {
        compile('-O2', '-g', '-S', join(folders.lua, file), '-o', 'a.s');
        gnu('as', 'a.s', '-o', 'a.o');
        const expected = code();
        ours('as', 'a.s', '-o', 'a.o');
        assert.ok(expected.length > 10_000);
        assert.equal(code(), expected, file);
      }
    });
  }
}
