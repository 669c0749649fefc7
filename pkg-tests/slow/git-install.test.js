// npm builds a package that comes from git, which takes minutes. So this runs only by `npm run test:slow`.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { root } from '../../benches/programs.ts';
import { hello, scratchFolder, writeTree } from '../support.js';

test('the package installs from a git URL', () => {
  const cwd = writeTree(scratchFolder(), { 'package.json': '{}', 'a.c': hello });
  execFileSync('npm', ['install', '--no-audit', `git+file://${root}`], { cwd });
  assert.equal(execFileSync('npx', ['tabcc', 'sh', '-c', 'cc a.c && ./a.out'], { cwd, encoding: 'utf8' }), 'Hello\n');
});
