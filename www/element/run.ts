/** Builds and runs an example, for a reader and for `check-docs` alike. */

import type { Exit, Process, Toolchain } from 'tabcc';
import type { Example } from './example.ts';

const PROGRAM = 'main';

export function isSource(name: string): boolean {
  return /\.[csS]$/.test(name);
}

/** The files of an example and of its group. Where two have the same name, its own wins. */
export function filesOf(example: Example, group: Example[]): Record<string, string> {
  const files = [...group, example].flatMap((member) => member.files);
  return Object.fromEntries(files.map(({ name, before, text, after }) => [name, before + text + after]));
}

export function compilerArguments(example: Example, group: Example[]): string[] {
  const files = [example, ...group.filter((member) => member.isLibrary)].flatMap((member) => member.files);
  return ['-g', ...new Set(files.map((file) => file.name).filter(isSource)), ...example.flags, '-o', PROGRAM];
}

export interface Audience {
  /** The compiler's warnings and errors. */
  messages(text: string): void;
  output(bytes: Uint8Array): void;
  /** The program has started, with a terminal for its input. */
  started(process: Process): void;
  signal?: AbortSignal;
}

/** The files must have been written. Gives nothing if the build fails. */
export async function run(
  toolchain: Toolchain,
  example: Example,
  group: Example[],
  audience: Audience,
): Promise<Exit | undefined> {
  const { command, stdin, args } = example;
  const { signal } = audience;
  if (command === undefined) {
    const build = await toolchain.exec(['cc', ...compilerArguments(example, group)], { signal });
    audience.messages(build.stderr);
    if (build.exitCode !== 0) return undefined;
  }
  const process = toolchain.spawn(command === undefined ? [`./${PROGRAM}`, ...args] : ['sh', '-c', command], {
    signal,
    terminal: stdin === undefined,
    onOutput: (_, bytes) => audience.output(bytes),
  });
  if (stdin === undefined) {
    audience.started(process);
  } else {
    process.write(stdin);
    process.end();
  }
  return process.exited;
}
