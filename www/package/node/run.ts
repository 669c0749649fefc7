/** Runs a command on the real standard streams. */

import { ReadStream, isatty } from 'node:tty';
import type { Process } from '../generated/core.js';
import { Runner } from '../runner.ts';

const CTRL_D = 4;
const SIGINT = 2;
const SIGPIPE = 13;
const SIGTSTP = 20;

/** The terminal's signals go to the guest. `SIGQUIT` is left as a way out. */
function forwardSignals(guest: Process, runner: Runner): void {
  const resize = (): void => {
    const { columns, rows } = process.stdout;
    if (columns > 0) runner.control({ kind: 'resize', columns, rows });
  };
  resize();
  process.stdout.on('resize', resize);
  process.on('SIGINT', () => runner.control({ kind: 'kill', signal: SIGINT }));
  process.on('SIGTSTP', () => {
    if (guest.wouldSuspend()) process.kill(process.pid, 'SIGSTOP');
    else runner.control({ kind: 'kill', signal: SIGTSTP });
  });
}

export async function runToExit(guest: Process): Promise<never> {
  const isTerminal = isatty(0);
  let isRaw = false;
  let input: ReadStream | undefined;

  function listen(stream: ReadStream): ReadStream {
    stream.on('end', () => {
      // On a terminal, Ctrl-D ends one read and not the input.
      input = isatty(0) ? listen(new ReadStream(0)) : stream;
      runner.control(input === stream ? { kind: 'endInput' } : { kind: 'input', bytes: Uint8Array.of(CTRL_D) });
    });
    stream.pause().on('data', (bytes: Buffer) => {
      stream.pause();
      runner.control({ kind: 'input', bytes });
    });
    return stream;
  }

  // Standard input is read only on demand, so a program that ignores it leaves it for the next command.
  const open = (): ReadStream => (input ??= listen(process.stdin));
  const read = (): void => void open().resume();

  const runner: Runner = new Runner(guest, {
    // The terminal edits lines until the guest asks for raw mode. Ctrl-C is then a key, which must be read.
    turned() {
      if (isTerminal && isRaw !== guest.isRaw()) open().setRawMode((isRaw = !isRaw));
      if (isRaw) read();
    },
    async output(chunks) {
      for (const [stream, bytes] of chunks) {
        if (process[stream].listenerCount('error') === 0) {
          process[stream].on('error', () => runner.control({ kind: 'kill', signal: SIGPIPE }));
        }
        await new Promise((resolve) => process[stream].write(bytes, resolve));
      }
    },
    wantsInput: read,
    loaded: () => Promise.resolve(),
  });
  if (isTerminal) forwardSignals(guest, runner);

  const { exitCode, report, signal } = await runner.run();
  if (report !== undefined) console.error(report);
  // A shell leaves its loop only if the command died of the signal.
  if (isTerminal && signal === SIGINT) process.removeAllListeners('SIGINT').kill(process.pid, 'SIGINT');
  process.exit(exitCode);
}
