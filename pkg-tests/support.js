import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { root } from '../benches/programs.ts';

export const targets = ['x86_64', 'aarch64'];
export const native = process.env.TABCC ?? join(root, 'target/release/tabcc');
export const hello = '#include <stdio.h>\nint main(void) { puts("Hello"); }\n';

const scratchFolders = [];
process.on('exit', () => scratchFolders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

export function scratchFolder() {
  scratchFolders.push(mkdtempSync(join(tmpdir(), 'tabcc-')));
  return scratchFolders.at(-1);
}

export function writeTree(folder, files) {
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), contents);
  }
  return folder;
}

/** Packs the package, and installs it in a new project outside the checkout. */
export function installPackage() {
  const folder = writeTree(scratchFolder(), { 'package.json': '{ "type": "module" }' });
  const name = execFileSync('npm', ['pack', '--silent', '--pack-destination', folder], { cwd: root, encoding: 'utf8' });
  const tarball = join(folder, name.trim());
  execFileSync('npm', ['install', '--silent', '--offline', '--no-audit', tarball], { cwd: folder });
  return { folder, tarball };
}

/** Runs an executable on the real kernel, or under qemu. */
export function runForReal(target, file, args = [], options = {}) {
  const [program, ...rest] = target === 'x86_64' ? [file, ...args] : ['qemu-aarch64', file, ...args];
  return execFileSync(program, rest, { encoding: 'utf8', ...options });
}
