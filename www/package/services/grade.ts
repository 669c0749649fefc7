/** Grading one submission. */

import { State } from '../generated/core.js';
import type { Grade } from '../grade-types.ts';
import { freeAfter, nextTurn, runUntilTurnIsDue } from '../runner.ts';
import type { Context } from './context.ts';

/** Gives nothing if it is aborted. */
export async function grade(
  context: Context<never, 'abort'>,
  paths: string[],
  contents: Uint8Array[],
  checks: Uint8Array,
): Promise<Grade | undefined> {
  const grading = context.workspace.grade(paths, contents, checks);
  let isAborted = false;
  context.onControl = (): void => void (isAborted = true);
  return freeAfter(grading, async () => {
    while (!isAborted) {
      context.signal.throwIfAborted();
      const state = runUntilTurnIsDue(grading);
      if (state === State.Ended) return JSON.parse(grading.takeJson()) as Grade;
      await (state === State.Loading ? context.loaded() : nextTurn());
    }
    return undefined;
  });
}
