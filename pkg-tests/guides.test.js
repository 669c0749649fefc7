// Runs the examples in the guides to debugging and grading.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../benches/programs.ts';
import { createToolchain } from '../dist/node/index.js';
import { native, scratchFolder } from './support.js';

function blocks(guide, language) {
  const text = readFileSync(join(root, 'docs', guide), 'utf8');
  const found = [...text.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'gm'))].map((match) => match[1]);
  assert.ok(found.length > 0);
  return found;
}

/** Addresses may differ, and a line of three dots stands for any lines. */
function replay(transcript, cwd) {
  for (const [, command, shown] of transcript.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
    const input = [...shown.matchAll(/^\(gdb\) (.*\n)/gm)].map((match) => match[1]).join('');
    const script = `tabcc() { "$TABCC" "$@"; }; { ${command}; } 2>&1`;
    const { stdout } = spawnSync('sh', ['-c', script], {
      cwd,
      input,
      encoding: 'utf8',
      env: { ...process.env, TABCC: native },
    });
    const literal = shown.replace(/^\(gdb\) .*\n/gm, '(gdb) ').replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    const pattern = literal.replace(/0x[\da-f]{4,}/g, '0x\\w+').replace(/^(\\\.){3}\n/gm, '[^]*');
    assert.match(stdout.replaceAll(cwd, '/home/user').replaceAll('\r', ''), new RegExp(`^${pattern}$`));
  }
}

/** A comment after `console.log` says what it prints. */
async function evaluate(script, toolchain) {
  const printed = [];
  const log = (...values) => printed.push(values.join(' '));
  await new (async () => {}).constructor('toolchain', 'console', script)(toolchain, { log });
  assert.deepEqual(
    printed,
    [...script.matchAll(/^console\.log.* \/\/ (.*)/gm)].map((match) => match[1]),
  );
  toolchain.dispose();
}

test('the guide to debugging', async () => {
  const [cwd, [source], toolchain] = [scratchFolder(), blocks('debugging.md', 'c'), await createToolchain()];
  writeFileSync(join(cwd, 'list.c'), source);
  for (const transcript of blocks('debugging.md', 'console')) replay(transcript, cwd);
  await toolchain.writeFile('list.c', source);
  await toolchain.exec(['cc', '-g', 'list.c', '-o', 'list']);
  await evaluate(blocks('debugging.md', 'js')[0], toolchain);
});

test('the guide to grading', async () => {
  const cwd = scratchFolder();
  cpSync(join(root, 'pkg-tests/grading'), cwd, { recursive: true });
  assert.equal(blocks('grading.md', 'json')[0], readFileSync(join(cwd, 'checks.json'), 'utf8'));
  for (const transcript of blocks('grading.md', 'console')) replay(transcript, cwd);
  await evaluate(blocks('grading.md', 'js')[0], await createToolchain());
});
