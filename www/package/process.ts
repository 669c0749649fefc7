/** A toolchain's `spawn` and `exec`. */

import * as check from './arguments.ts';
import { COMMAND_OPTIONS, type Defaults, checkedCommand, checkedSize } from './command.ts';
import type { Remote } from './remote.ts';
import type { ExecOptions, ExecResult, Process, SpawnOptions, Toolchain } from './types.ts';

const SIGKILL = 9;
const LAST_SIGNAL = 64;

export function processMethods(remote: Remote, defaults: Defaults): Pick<Toolchain, 'spawn' | 'exec' | 'shell'> {
  function spawn(command: readonly string[], options: SpawnOptions = {}): Process {
    const { signal } = check.options(options, [...COMMAND_OPTIONS, 'terminal', 'onOutput', 'onWaitingForInput']);
    const { answer, send } = remote.start('spawn', [checkedCommand(command, options, defaults)], (event) => {
      if (event === 'waitingForInput') options.onWaitingForInput?.();
      else for (const [stream, bytes] of event.output) options.onOutput?.(stream, bytes);
    });
    const kill = (number = SIGKILL): void =>
      send({ kind: 'kill', signal: check.whole(number, 'a signal', LAST_SIGNAL) });
    const abort = (): void => kill();
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    return {
      // The copy lets the caller reuse its buffer at once.
      write: (input) => send({ kind: 'input', bytes: check.bytes(input, 'input').slice() }),
      end: () => send({ kind: 'endInput' }),
      resize: (size) => send({ kind: 'resize', ...checkedSize(size) }),
      kill,
      exited: answer.finally(() => signal?.removeEventListener('abort', abort)),
    };
  }

  async function exec(command: readonly string[], options: ExecOptions = {}): Promise<ExecResult> {
    const { stdin = '', ...rest } = check.options(options, [...COMMAND_OPTIONS, 'stdin']);
    const input = check.bytes(stdin, 'stdin');
    const text = { stdout: '', stderr: '' };
    const decoders = { stdout: new TextDecoder('utf-8', { ignoreBOM: true }), stderr: new TextDecoder() };
    const process = spawn(command, {
      ...rest,
      onOutput: (stream, bytes) => (text[stream] += decoders[stream].decode(bytes, { stream: true })),
    });
    process.write(input);
    process.end();
    const exit = await process.exited;
    return { ...exit, stdout: text.stdout + decoders.stdout.decode(), stderr: text.stderr + decoders.stderr.decode() };
  }

  return {
    spawn,
    exec,
    shell: async (line, options) => exec(['sh', '-c', check.text(line, 'a command line')], options),
  };
}
