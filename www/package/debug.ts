/** A toolchain's `debug`. */

import * as check from './arguments.ts';
import { COMMAND_OPTIONS, type Defaults, checkedCommand } from './command.ts';
import type { DebugOptions, DebugSession, DebugStop, Debugging } from './debug-types.ts';
import type { Remote } from './remote.ts';
import type { DebugRequest } from './services/debug.ts';

const OPTIONS = [...COMMAND_OPTIONS, 'terminal', 'stdin', 'onOutput', 'onWaitingForInput'] as const;
const MOTIONS = ['continue', 'next', 'step', 'finish', 'stepi', 'nexti'];

const text = check.text;
const frameOf = (frame: unknown = 0): number => check.whole(frame, 'a frame', 2 ** 32 - 1);
const idOf = (id: unknown): number => check.whole(id, 'an id', 2 ** 32 - 1);

export function debugMethods(remote: Remote, defaults: Defaults): Debugging {
  async function debug(command: readonly string[], options: DebugOptions = {}): Promise<DebugSession> {
    const { signal, stdin } = check.options(options, OPTIONS);
    const input = stdin === undefined ? undefined : check.bytes(stdin, 'stdin');
    signal?.throwIfAborted();
    const waiters = new Map<number, { resolve(value: never): void; reject(error: Error): void }>();
    let [lastId, ending]: [number, Error | undefined] = [0, undefined];

    const { answer, send } = remote.start('debug', [checkedCommand(command, options, defaults)], (event) => {
      if (event === 'waitingForInput') options.onWaitingForInput?.();
      else if ('output' in event) for (const [stream, bytes] of event.output) options.onOutput?.(stream, bytes);
      else {
        if ('problem' in event) waiters.get(event.id)?.reject(new Error(event.problem));
        else waiters.get(event.id)?.resolve(event.value as never);
        waiters.delete(event.id);
      }
    });
    const close = (): void => send({ kind: 'close' });
    const end = (error: Error): void => {
      ending = error;
      signal?.removeEventListener('abort', close);
      waiters.forEach((waiter) => waiter.reject(error));
    };
    signal?.addEventListener('abort', close);
    answer.then(() => end(new Error('tabcc: the debugging session has been closed')), end);

    const ask = <T>(request: DebugRequest): Promise<T> =>
      new Promise((resolve, reject) => {
        if (ending) throw ending;
        waiters.set(++lastId, { resolve, reject });
        send({ kind: 'ask', id: lastId, request });
      });
    const move = async (request: DebugRequest): Promise<DebugStop> => (session.stop = await ask<DebugStop>(request));

    const session: DebugSession & { stop: DebugStop } = {
      stop: await ask<DebugStop>({ kind: 'launch' }).catch((error: unknown) => {
        close();
        throw error;
      }),
      async setBreakpoint(location, given = {}) {
        const { condition, temporary } = check.options(given, ['condition', 'temporary']);
        if (condition !== undefined) text(condition, 'a condition');
        return ask({
          kind: 'setBreakpoint',
          location: text(location, 'a location'),
          condition,
          temporary: !!temporary,
        });
      },
      watch: async (expression, frame) =>
        ask({ kind: 'watch', expression: text(expression, 'an expression'), frame: frameOf(frame) }),
      removeBreakpoint: async (id) => void (await ask({ kind: 'removeBreakpoint', id: idOf(id) })),
      async resume(motion, given = {}) {
        check.expect(MOTIONS.includes(motion), 'a motion', `one of ${MOTIONS.join(', ')}`);
        return move({ kind: 'resume', motion, reverse: !!check.options(given, ['reverse']).reverse });
      },
      seek: async (time) => move({ kind: 'seek', time: check.whole(time, 'a time') }),
      reverseToFree: () => move({ kind: 'reverseToFree' }),
      pause: () => send({ kind: 'pause' }),
      evaluate: async (expression, frame) =>
        ask({ kind: 'evaluate', expression: text(expression, 'an expression'), frame: frameOf(frame) }),
      picture: () => ask({ kind: 'picture' }),
      registers: async (frame) => ask({ kind: 'registers', frame: frameOf(frame) }),
      disassemble: async (frame) => ask({ kind: 'disassemble', frame: frameOf(frame) }),
      async readMemory(address, length) {
        check.expect(/^0x[\da-f]{1,16}$/i.test(text(address, 'an address')), 'an address', "such as '0x401126'");
        return ask({ kind: 'readMemory', address: BigInt(address), length: check.whole(length, 'a length', 2 ** 31) });
      },
      threads: () => ask({ kind: 'threads' }),
      selectThread: async (id) => move({ kind: 'selectThread', id: idOf(id) }),
      write: (bytes) => send({ kind: 'input', bytes: check.bytes(bytes, 'input').slice() }),
      end: () => send({ kind: 'endInput' }),
      close,
    };
    if (input) {
      session.write(input);
      session.end();
    }
    return session;
  }

  return { debug };
}
