/** Builds and runs an example, for a reader and for `check-docs` alike. */

import type { Exit, Process, Toolchain } from 'tabcc';
import type { Example, ExampleFile } from './example.ts';

const PROGRAM = 'main';

export function isSource(name: string): boolean {
  return /\.[csS]$/.test(name);
}

/** The files of an example and of its group. Where two have the same name, its own wins. */
export function filesOf(example: Example, group: Example[]): Record<string, string> {
  const files = [...group, example].flatMap((member) => member.files);
  return Object.fromEntries(files.map(({ name, before, text, after }) => [name, before + text + after]));
}

/**
 * Writes the files that differ from `written`, and notes them there, so that what commands did to the others stays.
 * The `fresh` ones are written in any case.
 */
export async function writeChanges(
  toolchain: Toolchain,
  written: Map<string, string>,
  files: Record<string, string>,
  fresh: ExampleFile[],
): Promise<void> {
  for (const { name } of fresh) written.delete(name);
  const changed = Object.entries(files).filter(([name, text]) => written.get(name) !== text);
  await toolchain.writeFiles(Object.fromEntries(changed));
  for (const [name, text] of changed) written.set(name, text);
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
  /** The build is over, so another example may change the files. */
  built?(): void;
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
    onWaitingForInput: audience.built,
  });
  if (command === undefined) audience.built?.();
  if (stdin === undefined) {
    audience.started(process);
  } else {
    process.write(stdin);
    process.end();
  }
  return process.exited;
}
