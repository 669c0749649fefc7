/** A toolchain's `spawn` and `exec`. */

import * as check from './arguments.ts';
import { COMMAND_OPTIONS, type Defaults, checkedCommand, checkedSize } from './command.ts';
import type { Remote } from './remote.ts';
import type { Control } from './runner.ts';
import type { ExecOptions, ExecResult, Process, SpawnOptions, Stream, Toolchain } from './types.ts';

const SIGKILL = 9;
const LAST_SIGNAL = 64;
const SPAWN_OPTIONS = [...COMMAND_OPTIONS, 'terminal', 'onOutput', 'onWaitingForInput'] as const;

const exactDecoder = (): TextDecoder => new TextDecoder('utf-8', { ignoreBOM: true });

export function processMethods(remote: Remote, defaults: Defaults): Pick<Toolchain, 'spawn' | 'exec' | 'shell'> {
  /** A worker begins before it reads another message, so what is known already goes with the command. */
  function start(command: readonly string[], options: SpawnOptions, known: Control[]): Process {
    const { signal } = options;
    const first: Control[] = signal?.aborted ? [{ kind: 'kill', signal: SIGKILL }] : known;
    const { answer, send } = remote.start('spawn', [checkedCommand(command, options, defaults), first], (event) => {
      if (event === 'waitingForInput') options.onWaitingForInput?.();
      else for (const [stream, bytes] of event.output) options.onOutput?.(stream, bytes);
    });
    const kill = (number = SIGKILL): void =>
      send({ kind: 'kill', signal: check.whole(number, 'a signal', LAST_SIGNAL) });
    const abort = (): void => kill();
    signal?.addEventListener('abort', abort);
    const exited = answer.finally(() => signal?.removeEventListener('abort', abort));
    // Disposing of a toolchain must not end Node over a process that nobody waits for.
    exited.catch(() => {});
    return {
      // The copy lets the caller reuse its buffer at once.
      write: (input) => send({ kind: 'input', bytes: check.bytes(input, 'input').slice() }),
      end: () => send({ kind: 'endInput' }),
      resize: (size) => send({ kind: 'resize', ...checkedSize(size) }),
      kill,
      exited,
    };
  }

  async function exec(command: readonly string[], options: ExecOptions = {}): Promise<ExecResult> {
    const { stdin = '', ...rest } = check.options(options, [...COMMAND_OPTIONS, 'stdin']);
    const input: Control = { kind: 'input', bytes: check.bytes(stdin, 'stdin').slice() };
    const text = { stdout: '', stderr: '' };
    const decoders = { stdout: exactDecoder(), stderr: exactDecoder() };
    const onOutput = (stream: Stream, bytes: Uint8Array): unknown =>
      (text[stream] += decoders[stream].decode(bytes, { stream: true }));
    const exit = await start(command, { ...rest, onOutput }, [input, { kind: 'endInput' }]).exited;
    return { ...exit, stdout: text.stdout + decoders.stdout.decode(), stderr: text.stderr + decoders.stderr.decode() };
  }

  return {
    spawn: (command, options = {}) => start(command, check.options(options, SPAWN_OPTIONS), []),
    exec,
    shell: async (line, options) => exec(['sh', '-c', check.text(line, 'a command line')], options),
  };
}
