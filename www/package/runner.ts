/** Drives one process to its end, giving the event loop a turn often enough that input and Stop get through. */

import { type Process, State } from './generated/core.js';
import { isFault } from './runtime.ts';
import type { Exit, Report, Stream } from './types.ts';

/** Instructions between looks at the clock. Each look unwinds translated code, so a fast program gets more. */
const [LEAST_FUEL, MOST_FUEL] = [1_000_000, 12_000_000];
const MILLISECONDS_BETWEEN_LOOKS = 4;
const MILLISECONDS_BETWEEN_TURNS = 12;
const LONGEST_TIMER = 2 ** 31 - 1;

export type Control =
  | { kind: 'input'; bytes: Uint8Array }
  | { kind: 'endInput' }
  | { kind: 'resize'; columns: number; rows: number }
  | { kind: 'kill'; signal: number };

export interface Observer {
  output(chunks: [Stream, Uint8Array][]): void | Promise<void>;
  /** Some process wants input. `isIdle` says that nothing else can run meanwhile. */
  wantsInput(isIdle: boolean): void;
  /** Called after each turn, before its output is given. */
  turned?(): void;
  /** Settles once the packs that are being fetched have come. */
  loaded(): Promise<unknown>;
}

let channel: MessageChannel | undefined;
const awaitingTurn: (() => void)[] = [];

/** Unlike a timer, this has no least delay. */
export function nextTurn(): Promise<void> {
  // Node takes 50 ms to load what its first message event needs.
  if (typeof setImmediate === 'function') return new Promise((resolve) => setImmediate(resolve));
  channel ??= new MessageChannel();
  channel.port1.onmessage ??= (): void => awaitingTurn.shift()?.();
  channel.port2.postMessage(undefined);
  return new Promise((resolve) => awaitingTurn.push(resolve));
}

const nextFuel = new WeakMap<object, number>();

export function runUntilTurnIsDue(machine: Pick<Process, 'run'>): State {
  const deadline = performance.now() + MILLISECONDS_BETWEEN_TURNS;
  for (;;) {
    const [fuel, start] = [nextFuel.get(machine) ?? LEAST_FUEL, performance.now()];
    const [state, end] = [machine.run(fuel), performance.now()];
    if (state !== State.Yielded) return state;
    const fitting = fuel * Math.min(2, MILLISECONDS_BETWEEN_LOOKS / (end - start));
    nextFuel.set(machine, Math.min(Math.max(fitting, LEAST_FUEL), MOST_FUEL));
    if (end >= deadline) return state;
  }
}

/** Frees one of the module's objects after some work on it, unless a fault has left the module in no state for that. */
export async function freeAfter<T>(object: { free(): void }, work: () => Promise<T>): Promise<T> {
  let isSound = true;
  try {
    return await work();
  } catch (error) {
    isSound = !isFault(error);
    throw error;
  } finally {
    if (isSound) object.free();
  }
}

type Drivable = Pick<
  Process,
  'run' | 'delay' | 'takeOutput' | 'wantsInput' | 'writeInput' | 'closeInput' | 'resize' | 'kill'
>;

export class Runner<P extends Drivable = Process> {
  #wake: (() => void) | undefined;
  #controls: Control[] = [];

  constructor(
    private readonly process: P,
    private readonly observer: Observer,
  ) {}

  control(control: Control): void {
    this.#controls.push(control);
    this.#wake?.();
  }

  /** Rejects if `signal` aborts, which is for when nobody is left to hear how the process ended. */
  run(this: Runner, signal?: AbortSignal): Promise<Exit> {
    return freeAfter(this.process, async () => {
      await this.drive(signal);
      return this.#exit();
    });
  }

  /** Until it says that it has ended, which for a program under the debugger is its next stop. */
  async drive(signal?: AbortSignal): Promise<void> {
    const { process, observer } = this;
    const wake = (): void => this.#wake?.();
    signal?.addEventListener('abort', wake);
    try {
      for (;;) {
        signal?.throwIfAborted();
        const state = this.#runForOneTurn();
        observer.turned?.();
        const chunks = process.takeOutput();
        if (chunks.length > 0) await observer.output(chunks);
        if (state === State.Ended) return;
        if (process.wantsInput()) observer.wantsInput(state === State.WaitingForInput && this.#controls.length === 0);
        if (state === State.Loading) await observer.loaded();
        else if (state === State.Yielded) await nextTurn();
        else if (this.#controls.length === 0 && !signal?.aborted) await this.#sleep(process.delay);
      }
    } finally {
      signal?.removeEventListener('abort', wake);
    }
  }

  #runForOneTurn(): State {
    for (const control of this.#controls.splice(0)) {
      if (control.kind === 'input') this.process.writeInput(control.bytes);
      else if (control.kind === 'endInput') this.process.closeInput();
      else if (control.kind === 'resize') this.process.resize(control.columns, control.rows);
      else this.process.kill(control.signal);
    }
    return runUntilTurnIsDue(this.process);
  }

  #sleep(milliseconds: number | undefined): Promise<void> {
    return new Promise((resolve) => {
      const timer = milliseconds === undefined ? undefined : setTimeout(resolve, Math.min(milliseconds, LONGEST_TIMER));
      this.#wake = (): void => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  #exit(this: Runner): Exit {
    const { exitCode, instructions, signal, report, reports } = this.process;
    return {
      exitCode,
      instructions,
      ...(signal !== undefined && { signal }),
      ...(report !== undefined && { report }),
      ...(reports !== undefined && { reports: JSON.parse(reports) as Report[] }),
    };
  }
}
