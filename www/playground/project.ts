/** A project, and the rules that hold for one wherever it came from. */

import type { Contents, Target } from 'tabcc';

export const TARGETS: readonly Target[] = ['x86_64-linux', 'aarch64-linux'];
const LEVELS: readonly string[] = ['-O0', '-O1', '-O2', '-O3', '-Os'];
export const MOST_FILES = 2000;
export const MOST_BYTES = 64_000_000;

export interface Project {
  name: string;
  target: Target;
  level: string;
  /** Whether the usual commands run the program under the memory checker. */
  checks: boolean;
  /** Commands that the user typed in place of the usual ones. */
  build?: string;
  run?: string;
  /** The path of the file in the editor. */
  open: string;
  /** The lesson that it began as. */
  lesson?: string;
  /** Bytes that are UTF-8 text are held as strings. */
  files: Map<string, Contents>;
}

/** A problem with what the user gave, worded for the user. */
export class InputError extends Error {}

const HELLO = '#include <stdio.h>\n\nint main(void) {\n    printf("Hello, world!\\n");\n    return 0;\n}\n';

export function newProject(name = 'Hello', files = new Map<string, Contents>([['main.c', HELLO]])): Project {
  return { name, target: 'x86_64-linux', level: '-O0', checks: false, open: firstToOpen(files), files };
}

export function firstToOpen(files: Map<string, Contents>): string {
  const paths = [...files.keys()].sort((a, b) => a.split('/').length - b.split('/').length || a.localeCompare(b));
  const matches = [/^main\.c$/, /\.c$/, /\.[sS]$/, /./].map((pattern) => paths.find((path) => pattern.test(path)));
  return matches.find(Boolean) ?? '';
}

/** Text where the bytes are text. Either way, they can be written back exactly. */
export function contentsOf(bytes: Uint8Array): Contents {
  try {
    return bytes.includes(0) ? bytes : new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return bytes;
  }
}

export function bytesOf(contents: Contents): Uint8Array<ArrayBuffer> {
  return typeof contents === 'string' ? new TextEncoder().encode(contents) : (contents as Uint8Array<ArrayBuffer>);
}

export function elfKind(contents: Contents | undefined): 'program' | 'other' | undefined {
  if (!(contents instanceof Uint8Array) || String.fromCharCode(...contents.subarray(0, 4)) !== '\x7fELF')
    return undefined;
  const hasEntry = contents.subarray(24, 32).some((byte) => byte !== 0);
  return hasEntry ? 'program' : 'other';
}

export function elfTarget(bytes: Uint8Array): Target {
  const [E_MACHINE, EM_AARCH64] = [18, 183];
  return bytes[E_MACHINE] === EM_AARCH64 ? 'aarch64-linux' : 'x86_64-linux';
}

/** Text counts by its characters, which is near enough for a limit. */
export function sizeOf(files: Map<string, Contents>): number {
  return [...files.values()].reduce((sum, contents) => sum + contents.length, 0);
}

export function checkSize(count: number, bytes: number): void {
  if (count > MOST_FILES)
    throw new InputError(`A project can hold ${MOST_FILES.toLocaleString('en')} files, and this is more.`);
  if (bytes > MOST_BYTES) throw new InputError(`A project can hold ${MOST_BYTES / 1e6} MB, and this is more.`);
}

export function isSoundPath(path: string): boolean {
  const isBad = (name: string): boolean => /^\.{0,2}$/.test(name) || (name.length > 85 && bytesOf(name).length > 255);
  return path.length <= 1000 && !/[\p{Cc}\p{Cs}]/u.test(path) && !path.split('/').some(isBad);
}

/** Throws unless every path stays inside the project, no file stands where a folder must, and all fits. */
export function checkFiles(files: Map<string, Contents>): void {
  checkSize(files.size, sizeOf(files));
  for (const path of files.keys()) {
    if (!isSoundPath(path)) throw new InputError(`“${path.slice(0, 80)}” cannot be the name of a file.`);
    for (const { index } of path.matchAll(/\//g)) {
      const folder = path.slice(0, index);
      if (files.has(folder)) throw new InputError(`“${folder}” cannot be both a file and a folder.`);
    }
  }
}

/** Builds a project from fields that are not to be trusted. */
export function checkedProject(fields: Record<string, unknown>, files: Map<string, Contents>): Project {
  const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
  const [name, level, open] = [text(fields.name), text(fields.level), text(fields.open)];
  const target = TARGETS.find((known) => known === fields.target);
  if (name === undefined || !target || !level || !LEVELS.includes(level))
    throw new InputError('Its settings are damaged.');
  checkFiles(files);
  const optional = Object.entries({ build: fields.build, run: fields.run, lesson: fields.lesson });
  const given = Object.fromEntries(optional.filter(([, value]) => typeof value === 'string'));
  return {
    name,
    target,
    level,
    checks: fields.checks === true,
    ...given,
    open: open !== undefined && files.has(open) ? open : firstToOpen(files),
    files,
  };
}
