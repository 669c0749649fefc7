/** Reading and changing a workspace's files. */

import type { Context } from './context.ts';

type Bytes = Uint8Array<ArrayBuffer>;

/** A path that ends in `/` is a folder. */
export function writeFiles(context: Context, files: [path: string, contents: Uint8Array][]): undefined {
  for (const [path, contents] of files) {
    if (path.endsWith('/')) context.workspace.makeFolder(path);
    else context.workspace.writeFile(path, contents);
    context.noteOwnChange(path);
  }
}

export async function readFile(context: Context, path: string): Promise<Bytes> {
  for (;;) {
    const contents = context.workspace.readFile(path);
    if (contents) return contents as Bytes;
    await context.loaded();
  }
}

export function removeFile(context: Context, path: string, recursive: boolean): undefined {
  context.workspace.removeFile(path, recursive);
  context.noteOwnChange(path);
}

export function listFiles(context: Context, path: string, recursive: boolean): string[] {
  return context.workspace.listFiles(path, recursive);
}
