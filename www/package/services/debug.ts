/** A debugging session. It is one long call, whose controls are the caller's requests. */

import type { Command } from '../command.ts';
import { type Control, Runner } from '../runner.ts';
import { isFault, messageOf } from '../runtime.ts';
import type { Context } from './context.ts';
import { type ProcessEvent, launchOf, observerOf } from './process.ts';

/** Apart from these, the requests are those of `src/debug/api.rs`. */
export type DebugRequest =
  | { kind: 'launch' }
  | { kind: 'readMemory'; address: bigint; length: number }
  | { kind: string; [field: string]: unknown };

export type DebugControl = Control | { kind: 'pause' | 'close' } | { kind: 'ask'; id: number; request: DebugRequest };
export type DebugEvent = ProcessEvent | { id: number; value: unknown } | { id: number; problem: string };

const MOTIONS = ['launch', 'resume', 'seek', 'reverseToFree'];
/** These do not wait for a motion to stop. */
const URGENT = ['setBreakpoint', 'removeBreakpoint'];

export async function debug(context: Context<DebugEvent, DebugControl>, command: Command): Promise<void> {
  const debuggee = context.workspace.debug(launchOf(command));
  const runner = new Runner(debuggee, observerOf(context));
  const closing = new AbortController();
  const ask = (request: DebugRequest): unknown => JSON.parse(debuggee.answer(JSON.stringify(request)));
  let [queue, lastAsked] = [Promise.resolve(), 0];
  /** The request whose motion is under way. */
  let moving: number | undefined;
  let fault: unknown;

  async function answer(id: number, request: DebugRequest): Promise<unknown> {
    closing.signal.throwIfAborted();
    if (request.kind === 'readMemory') return debuggee.readMemory(request.address as bigint, request.length as number);
    const value = request.kind === 'launch' ? undefined : ask(request);
    if (!MOTIONS.includes(request.kind)) return value;
    moving = id;
    await runner.drive(closing.signal).finally(() => (moving = undefined));
    context.noteChanges();
    return ask({ kind: 'stop' });
  }

  async function serve(id: number, request: DebugRequest): Promise<void> {
    try {
      const value = await answer(id, request);
      // An expression may call a function that prints.
      const output = debuggee.takeOutput();
      if (output.length > 0) context.emit({ output });
      context.emit({ id, value });
    } catch (error) {
      if (isFault(error)) fault ??= error;
      if (fault !== undefined) closing.abort();
      else context.emit({ id, problem: messageOf(error) });
    }
  }

  function pause(lastToPause: number): void {
    if (moving === undefined || moving > lastToPause) return;
    void serve(0, { kind: 'pause' });
    // This wakes a runner that is waiting for input.
    runner.control({ kind: 'input', bytes: new Uint8Array() });
  }

  const close = (): void => closing.abort(new Error('tabcc: the debugging session has been closed'));
  context.onControl = (control): void => {
    if (closing.signal.aborted) return;
    if (control.kind === 'ask') {
      lastAsked = control.id;
      if (moving !== undefined && URGENT.includes(control.request.kind)) void serve(control.id, control.request);
      else queue = queue.then(() => serve(control.id, control.request));
    } else if (control.kind === 'pause') {
      // On one thread, the motion that is to be paused may not have started yet.
      setTimeout(pause, 0, lastAsked);
    } else if (control.kind === 'close') close();
    else runner.control(control as Control);
  };
  context.signal.addEventListener('abort', close);
  await new Promise((resolve) => closing.signal.addEventListener('abort', resolve));
  context.signal.removeEventListener('abort', close);
  await queue;
  if (fault !== undefined) throw fault as Error;
  if (!isFault(context.signal.reason)) debuggee.free();
}
