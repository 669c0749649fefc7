/** Timing, and printing a figure beside its peer's. */

import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { type Program, programs, root } from './programs.ts';

export const { values: settings, positionals: sections } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: 'string', default: '.' },
    rounds: { type: 'string', default: '3' },
    levels: { type: 'string', default: '-O2,-O0' },
    targets: { type: 'string', default: 'x86_64,aarch64' },
    native: { type: 'string', default: join(root, 'target/release/tabcc') },
  },
});

export const scratch = join(root, 'target/bench');
mkdirSync(scratch, { recursive: true });

export const nodeCommand = [process.execPath, join(root, 'dist/node/command.js')];
export const chosenPrograms = programs.filter(({ name }) => new RegExp(settings.only).test(name));

/** Runs a command that must succeed. */
export function run([program = '', ...args]: string[]): { stdout: string; stderr: string } {
  const result = spawnSync(program, args, { cwd: scratch, encoding: 'utf8', maxBuffer: 1 << 28 });
  if (result.status !== 0)
    throw new Error(`${program} ${args.join(' ')} failed: ${result.error?.message ?? result.stderr}`);
  return result;
}

/** Builds a program, and gives its path from the scratch folder. */
export function build(compiler: string[], program: Program, label: string): string {
  const output = `./${program.name}-${label}`;
  run([...compiler, '-w', ...program.flags, ...program.sources, '-o', output, '-lm']);
  return output;
}

export async function milliseconds(action: () => unknown): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** The least time of each action, taking turns so that a change in the machine's load meets them all. */
export async function fastest(actions: (() => unknown)[], rounds = Number(settings.rounds)): Promise<number[]> {
  const best = actions.map(() => Infinity);
  for (let round = 0; round < rounds; round++) {
    for (const [index, action] of actions.entries())
      best[index] = Math.min(best[index] ?? Infinity, await milliseconds(action));
  }
  return best;
}

export function median(samples: number[]): number {
  return samples.toSorted((a, b) => a - b)[samples.length >> 1] ?? NaN;
}

export function geometricMean(ratios: number[]): number {
  return Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
}

export function row(label: string, ...cells: (number | string)[]): void {
  const text = (cell: number | string): string => (typeof cell === 'string' ? cell : cell.toFixed(cell < 100 ? 2 : 0));
  console.log(label.padEnd(44) + cells.map((cell) => text(cell).padStart(12)).join(''));
}

export function heading(title: string, ...columns: string[]): void {
  console.log();
  row(title, ...columns);
}

export function expectSame(name: string, outputs: string[]): void {
  if (new Set(outputs).size !== 1) throw new Error(`${name} printed different things:\n${outputs.join('---\n')}`);
}
