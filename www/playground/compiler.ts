/** Compiles the open file for the views and the problem list. It writes nothing, and runs nothing. */

import type { Compilation, Product } from 'tabcc';
import { isSameFile } from '../views/selection.ts';
import { compilerFlags, printedFlags } from './commands.ts';
import { whileShowing } from './progress.ts';
import type { Workspace } from './workspace.ts';

/** In milliseconds. A pause costs as much as it saves unless a run outlasts a few keys. */
const [QUICK_RUN, LONGEST_PAUSE] = [250, 1000];

export class Compiler {
  /** What `make`, or a script, was last seen to give the compiler. */
  #learnt: string[] = [];

  constructor(private readonly workspace: Workspace) {}

  /** Whether the stages follow the build command itself, and not a guess at what it does. */
  get isExact(): boolean {
    return this.#exactFlags() !== undefined;
  }

  /** Takes the compiler's flags from the commands that a build printed. */
  learn(printed: string): void {
    this.#learnt = printedFlags(printed) ?? this.#learnt;
  }

  async compile(products: Product[], extraFlags: string[] = []): Promise<Compilation> {
    const { workspace } = this;
    const flags = [...(this.#exactFlags() ?? [...workspace.usualFlags, ...this.#learnt]), ...extraFlags];
    const { unit } = workspace;
    // The compiler knows the file as the command spells it.
    const only = unit && (flags.find((flag) => isSameFile(flag, unit)) ?? unit);
    const work = workspace.call((toolchain) => toolchain.compile({ flags, products, only }));
    return whileShowing('Compiling…', work);
  }

  #exactFlags(): string[] | undefined {
    const [flags, unit] = [compilerFlags(this.workspace.buildCommand), this.workspace.unit];
    return unit === undefined || flags?.some((flag) => isSameFile(flag, unit)) ? flags : undefined;
  }
}

/**
 * Runs `work` after each request, one run at a time. It first waits for a pause of at least `pause` milliseconds,
 * and for longer if the last run was slow, so that a large file is not compiled at every key.
 */
export function paced(work: () => Promise<void>, pause: number): () => void {
  let [isRunning, isWanted, duration] = [false, false, 0];
  let timer: ReturnType<typeof setTimeout> | undefined;

  async function run(): Promise<void> {
    const start = performance.now();
    [isRunning, isWanted] = [true, false];
    try {
      await work();
    } finally {
      [isRunning, duration] = [false, performance.now() - start];
      if (isWanted) request();
    }
  }

  function request(): void {
    isWanted = true;
    clearTimeout(timer);
    const delay = Math.max(pause, Math.min(duration - QUICK_RUN, LONGEST_PAUSE));
    if (isRunning) return;
    if (delay === 0) void run();
    else timer = setTimeout(() => void run(), delay);
  }

  return request;
}
