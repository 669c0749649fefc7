import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from '../benches/programs.ts';

export const targets = ['x86_64', 'aarch64'];
export const native = process.env.TABCC ?? join(root, 'target/release/tabcc');
export const hello = '#include <stdio.h>\nint main(void) { puts("Hello"); }\n';

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'tabcc-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs an executable on the real kernel, or under qemu. */
export function runForReal(target, file, args = [], options = {}) {
  const [program, ...rest] = target === 'x86_64' ? [file, ...args] : ['qemu-aarch64', file, ...args];
  return execFileSync(program, rest, { encoding: 'utf8', ...options });
}
