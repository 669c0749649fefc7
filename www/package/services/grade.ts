/** Grading one submission. */

import { State } from '../generated/core.js';
import type { Grade } from '../grade-types.ts';
import { FUEL, MILLISECONDS_BETWEEN_TURNS, nextTurn } from '../runner.ts';
import { isFault } from '../runtime.ts';
import type { Context } from './context.ts';

/** Gives nothing if it is aborted. */
export async function grade(
  context: Context<never, 'abort'>,
  paths: string[],
  contents: Uint8Array[],
  checks: Uint8Array,
): Promise<Grade | undefined> {
  const grading = context.workspace.grade(paths, contents, checks);
  let [isAborted, isSound] = [false, true];
  context.onControl = (): void => void (isAborted = true);
  try {
    while (!isAborted) {
      context.signal.throwIfAborted();
      const deadline = performance.now() + MILLISECONDS_BETWEEN_TURNS;
      let state = grading.run(FUEL);
      while (state === State.Yielded && performance.now() < deadline) state = grading.run(FUEL);
      if (state === State.Ended) return JSON.parse(grading.takeJson()) as Grade;
      await (state === State.Loading ? context.loaded() : nextTurn());
    }
  } catch (error) {
    isSound = !isFault(error);
    throw error;
  } finally {
    if (isSound) grading.free();
  }
  return undefined;
}
