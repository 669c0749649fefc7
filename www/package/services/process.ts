/** Running a command in a workspace. */

import type { Command } from '../command.ts';
import { Launch } from '../generated/core.js';
import { type Control, type Observer, Runner } from '../runner.ts';
import type { Exit, Stream } from '../types.ts';
import type { Context } from './context.ts';

export type ProcessEvent = { output: [Stream, Uint8Array][] } | 'waitingForInput';

export function launchOf({ command, cwd, env, seed, terminal, limits }: Command): Launch {
  const launch = new Launch(command, cwd, env, seed);
  if (terminal) launch.useTerminal(terminal.columns, terminal.rows);
  for (const [name, value] of limits) launch.limit(name, value);
  return launch;
}

export function observerOf(context: Pick<Context<ProcessEvent>, 'emit' | 'noteChanges' | 'loaded'>): Observer {
  return {
    output: (output) => context.emit({ output }),
    wantsInput(isIdle) {
      if (!isIdle) return;
      context.noteChanges();
      context.emit('waitingForInput');
    },
    loaded: () => context.loaded(),
  };
}

/** The `first` controls are obeyed before the command runs at all. */
export async function spawn(
  context: Context<ProcessEvent, Control>,
  command: Command,
  first: Control[],
): Promise<Exit> {
  const runner = new Runner(context.workspace.spawn(launchOf(command)), observerOf(context));
  context.onControl = (control): void => runner.control(control);
  first.forEach(context.onControl);
  // On one thread, this lets `spawn` return before any of its callbacks runs.
  await Promise.resolve();
  const { instructions, ...exit } = await runner.run(context.signal);
  context.noteChanges();
  return command.seed === undefined ? exit : { ...exit, instructions };
}
