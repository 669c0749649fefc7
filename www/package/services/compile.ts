/** The stages of a build, and ELF files, as data. */

import { inspectElf } from '../generated/core.js';
import { COMPILER } from '../runtime.ts';
import type { Context } from './context.ts';

export interface CompileRequest {
  flags: string[];
  cwd: string;
  files: [path: string, contents: Uint8Array][];
  products: string[];
  only: string | undefined;
}

/** Gives JSON, which is quicker to post than the objects in it, and the binaries that it refers to. */
export async function compile(
  context: Context,
  request: CompileRequest,
): Promise<[string, ...Uint8Array<ArrayBuffer>[]]> {
  const { flags, cwd, files, products, only } = request;
  const [paths, contents] = [files.map((file) => file[0]), files.map((file) => file[1])];
  for (const name of [COMPILER, 'code-stages']) context.prefetch(name);
  for (;;) {
    await context.loaded();
    const answer = context.workspace.compile(flags, cwd, paths, contents, products, only);
    if (answer) return answer;
  }
}

export function inspect(_: Context, bytes: Uint8Array, isIntel: boolean): string {
  return inspectElf(bytes, isIntel);
}
