/** A `Toolchain` on top of a line to an engine. */

import * as check from './arguments.ts';
import { checkedLimits, checkedSeed } from './command.ts';
import { stageMethods } from './compile.ts';
import { debugMethods } from './debug.ts';
import { gradeMethods } from './grade.ts';
import { processMethods } from './process.ts';
import type { Line } from './remote.ts';
import type { SiblingOptions, Toolchain, ToolchainOptions } from './types.ts';

const OPTIONS = ['preload', 'limits', 'seed', 'headers', 'libraries', 'onProgress'] as const;

function courseFiles({ headers = {}, libraries = {} }: SiblingOptions): [string, Uint8Array][] {
  const archives = check
    .entries(libraries, 'libraries')
    .flatMap(([target, files]) =>
      check.files(files, 'libraries', `/usr/local/lib/${check.target(target, 'a key of libraries')}/`),
    );
  return [...check.files(headers, 'headers', '/usr/local/include/'), ...archives];
}

/** `connect` is not called until the options have been checked. */
export async function openToolchain(
  connect: (baseUrl: string | URL | undefined) => Line,
  options: ToolchainOptions,
): Promise<Toolchain> {
  const { preload, limits, seed, onProgress, baseUrl } = check.options(options, [...OPTIONS, 'baseUrl']);
  if (preload !== undefined) check.target(preload, 'preload');
  checkedLimits(limits);
  const [defaults, course] = [{ limits, seed: checkedSeed(seed) }, courseFiles(options)];
  const watchers = new Set<(paths: string[]) => void>();
  const line = connect(baseUrl);
  const remote = await line.open(preload, (event) => {
    if ('progress' in event) onProgress?.(event.progress);
    else watchers.forEach((watcher) => watcher(event.changed));
  });
  if (course.length > 0) {
    await remote.call('writeFiles', course).catch((error: unknown) => {
      remote.close();
      throw error;
    });
  }

  const path = (value: string): string => check.text(value, 'a path');
  const isRecursive = (given: { recursive?: boolean } = {}): boolean =>
    Boolean(check.options(given, ['recursive']).recursive);
  return {
    writeFile: async (file, contents) => remote.call('writeFiles', [[path(file), check.bytes(contents, 'contents')]]),
    writeFiles: async (files) => remote.call('writeFiles', check.files(files, 'files')),
    readFile: async (file) => remote.call('readFile', path(file)),
    async removeFile(file, given) {
      // An empty path would stand for the whole home folder.
      check.expect(path(file) !== '', 'a path', 'the name of a file or folder');
      return remote.call('removeFile', file, isRecursive(given));
    },
    listFiles: async (folder = '.', given) => remote.call('listFiles', path(folder), isRecursive(given)),
    watch(listener) {
      check.expect(typeof listener === 'function', 'a listener', 'a function');
      watchers.add(listener);
      return () => void watchers.delete(listener);
    },
    ...processMethods(remote, defaults),
    ...debugMethods(remote, defaults),
    ...gradeMethods(remote),
    ...stageMethods(remote),
    createSibling: async (given = {}) => openToolchain(() => line, check.options(given, OPTIONS)),
    dispose: () => remote.close(),
  };
}
