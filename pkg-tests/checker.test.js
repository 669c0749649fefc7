// The memory checker in translated code, and through the API. src/cli/tests/checker.rs says what each report must be.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { lua, root } from '../benches/programs.ts';
import { createToolchain } from '../dist/node/index.js';
import { emulate, scratch } from './emulator/support.js';
import { native, targets } from './support.js';

const sanitize = '-fsanitize=address,undefined';
const source = (name) => join(root, 'src/cli/tests/checker', name);

function build(target, ...args) {
  execFileSync(native, ['cc', `--target=${target}`, '-g', '-w', sanitize, ...args, '-o', join(scratch, 'checked')]);
}

for (const target of targets) {
  test(`${target}: translated code gives the interpreter's reports and instruction counts`, () => {
    build(target, source('bugs.c'));
    const args = ['--seed', '1', '--count', './checked', 'all'];
    const expected = emulate('native', args);
    assert.ok(expected.stderr.match(/Sanitizer: |runtime error: /g).length > 50);
    assert.deepEqual(emulate('node', ['--translate', 'always', ...args]), expected);
    assert.deepEqual(emulate('node', args), expected);
  });

  test(`${target}: correct programs draw no report in translated code`, () => {
    for (const level of ['-O0', '-O2']) {
      build(target, level, source('correct.c'));
      assert.deepEqual(emulate('node', ['./checked']), { status: 0, stdout: 'correct\n', stderr: '' });
    }
    build(target, ...lua.flags, ...lua.sources);
    const script = join(root, 'pkg-tests/emulator/checked.lua');
    const outcome = emulate('node', ['--read', join(script, '..'), './checked', script]);
    assert.deepEqual(outcome, { status: 0, stdout: '20000\t2000\n', stderr: '' });
  });
}

test('the example of docs/checker.md prints what the page shows, and its report is data too', async () => {
  const page = readFileSync(join(root, 'docs/checker.md'), 'utf8');
  const [, program, shown] = /```c\n(.*?)```.*?```text\n(.*?)```/s.exec(page);
  const toolchain = await createToolchain();
  await toolchain.writeFile('list.c', program);
  await toolchain.exec(['cc', '-g', sanitize, 'list.c']);
  const { exitCode, stderr, reports } = await toolchain.exec(['./a.out']);
  const withoutAddresses = (text) => text.replaceAll(/0x[0-9a-f]+/g, '');
  assert.deepEqual([exitCode, withoutAddresses(stderr)], [1, withoutAddresses(shown)]);
  const [{ kind, position, object, notes }] = reports;
  assert.deepEqual([reports.length, kind, position.line, object.size], [1, 'heap-use-after-free', 8, 8]);
  assert.deepEqual(notes.map(({ role, position }) => [role, position.line]).flat(), ['freed', 9, 'allocated', 6]);
  assert.ok(notes[0].instruction > notes[1].instruction);

  await toolchain.exec(['cc', '-g', 'list.c']);
  const checked = await toolchain.exec(['valgrind', '--error-exitcode=3', './a.out']);
  assert.deepEqual([checked.exitCode, checked.reports[0].kind], [3, 'heap-use-after-free']);
  assert.match(checked.stderr, /Invalid read of size 8[^]*ERROR SUMMARY: 1 errors from 1 contexts/);
  toolchain.dispose();
});
