import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { root } from '../../benches/programs.ts';
import { native, scratchFolder } from '../support.js';

export const scratch = scratchFolder();
export const source = (name) => join(root, 'pkg-tests/emulator', `${name}.c`);

/** The native command only interprets, and the one in Node translates too. */
export const hosts = { native: [native], node: [process.execPath, join(root, 'dist/node/command.js')] };

/** Compiles one of the programs here, with tabcc or statically with gcc, and gives the executable's path. */
export function build(name, target, { gcc = false, flags = [] } = {}) {
  const file = join(scratch, `${name}-${target}${gcc ? '-gcc' : ''}`);
  const [compiler, ...first] = gcc
    ? [`${target}-linux-gnu-gcc`, '-O2', '-static']
    : [native, 'cc', `--target=${target}-linux`];
  execFileSync(compiler, [...first, '-w', source(name), ...flags, '-o', file, '-lm']);
  return file;
}

export function emulate(host, args, cwd = scratch) {
  const [program, ...first] = hosts[host];
  const { status, stdout, stderr } = spawnSync(program, [...first, 'run', ...args], {
    cwd,
    encoding: 'utf8',
    maxBuffer: 1 << 26,
  });
  return { status, stdout, stderr };
}
