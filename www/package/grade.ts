/** A toolchain's `grade`. */

import * as check from './arguments.ts';
import type { Grading } from './grade-types.ts';
import type { Remote } from './remote.ts';

export function gradeMethods(remote: Remote): Grading {
  return {
    async grade(files, checks, options = {}) {
      const { signal } = check.options(options, ['signal']);
      const isJson = typeof checks === 'string' || ArrayBuffer.isView(checks);
      const json = check.bytes(isJson ? checks : JSON.stringify(checks), 'checks');
      const entries = check.files(files, 'files');
      const paths = entries.map(([path]) => path);
      const contents = entries.map(([, bytes]) => bytes);
      signal?.throwIfAborted();
      const { answer, send } = remote.start('grade', [paths, contents, json]);
      const abort = (): void => send('abort');
      signal?.addEventListener('abort', abort);
      const grade = await answer.finally(() => signal?.removeEventListener('abort', abort));
      if (!grade) throw signal?.reason as Error;
      return grade;
    },
  };
}
