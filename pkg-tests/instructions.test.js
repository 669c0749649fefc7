// Every form of every instruction, three ways: interpreted, translated, and on the processor or qemu.
// To see a failing case in full, run the program with the case's number after the rounds, on both sides.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../benches/programs.ts';
import { build, emulate, scratch } from './emulator/support.js';
import { runForReal, targets } from './support.js';

const [seed, rounds] = [process.env.SEED ?? '1', process.env.ROUNDS ?? '24'];

for (const target of targets) {
  test(`${target}: instructions leave the same registers, flags and memory everywhere`, () => {
    const generate = ['run', '--quiet', '--example', 'instruction-cases', target, seed];
    const cases = join(scratch, `${target}.s`);
    writeFileSync(cases, execFileSync('cargo', generate, { cwd: root, maxBuffer: 1 << 26 }));
    const program = build('instructions', target, { gcc: true, flags: ['-fno-strict-aliasing', cases] });
    const expected = runForReal(target, program, [rounds]).split('\n');
    assert.ok(expected.length > 2000);
    for (const when of ['never', 'always']) {
      const { stdout, stderr } = emulate('node', ['--translate', when, program, rounds]);
      const lines = stdout.split('\n');
      const wrong = expected.filter((line, index) => line !== lines[index]);
      assert.deepEqual({ when, wrong, stderr }, { when, wrong: [], stderr: '' });
    }
  });
}
