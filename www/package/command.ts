/** A command and its options, checked and in the form that the engine takes. */

import * as check from './arguments.ts';
import type { CommandOptions, Limits, SpawnOptions, TerminalSize } from './types.ts';

export interface Command {
  command: string[];
  cwd: string;
  env: string[];
  terminal: TerminalSize | undefined;
  seed: number | undefined;
  /** By their names on the command line. */
  limits: [string, number][];
}

/** What a toolchain gives each of its commands. */
export type Defaults = Pick<CommandOptions, 'limits' | 'seed'>;

export const COMMAND_OPTIONS = ['cwd', 'env', 'seed', 'limits', 'signal'] as const;

const LIMITS = ['memory', 'processes', 'openFiles', 'fileSize', 'storage', 'output', 'instructions'] as const;

export function checkedLimits(limits: Limits = {}): Command['limits'] {
  return check
    .entries<number>({ ...check.options(limits, LIMITS, 'limits') }, 'limits')
    .map(([name, value]) => [name.replace(/[A-Z]/, '-$&').toLowerCase(), check.whole(value, `limits.${name}`)]);
}

export function checkedSeed(seed: number | undefined): number | undefined {
  return seed === undefined ? undefined : check.whole(seed, 'seed', 2 ** 32 - 1);
}

export function checkedSize({ columns, rows }: TerminalSize): TerminalSize {
  return { columns: check.whole(columns, 'columns', 0xffff), rows: check.whole(rows, 'rows', 0xffff) };
}

export function checkedCommand(command: readonly string[], options: SpawnOptions, defaults: Defaults): Command {
  check.expect(Array.isArray(command) && command.length > 0, 'a command', "an array, such as ['cc', 'hello.c']");
  const { cwd = '.', env = {}, terminal = false, seed = defaults.seed } = options;
  return {
    command: command.map((word) => check.text(word, 'each word of a command')),
    cwd: check.text(cwd, 'cwd'),
    env: check.entries(env, 'env').map(([name, value]) => `${name}=${check.text(value, `env.${name}`)}`),
    terminal: terminal ? checkedSize(terminal === true ? { columns: 80, rows: 24 } : terminal) : undefined,
    seed: checkedSeed(seed),
    limits: [...checkedLimits(defaults.limits), ...checkedLimits(options.limits)],
  };
}
