/** The package's public types. */

import type { StageMethods } from './compile-types.ts';
import type { Debugging } from './debug-types.ts';
import type { Grading } from './grade-types.ts';
import type { Report } from './report-types.ts';

export type * from './compile-types.ts';
export type * from './debug-types.ts';
export type * from './grade-types.ts';
export type * from './report-types.ts';

export type Target = 'x86_64-linux' | 'aarch64-linux';
export type Stream = 'stdout' | 'stderr';

/** Text is written as UTF-8. */
export type Contents = string | Uint8Array;

/** What a command and its descendants may use. Sizes are in bytes. */
export interface Limits {
  memory?: number;
  /** Processes and threads at once. */
  processes?: number;
  openFiles?: number;
  fileSize?: number;
  /** In all the files that it writes. */
  storage?: number;
  output?: number;
  instructions?: number;
}

/** Bytes of the assets that are being fetched. When the two are equal, nothing is. */
export interface Progress {
  loaded: number;
  total: number;
}

export interface SiblingOptions {
  /** A target whose code and C library are fetched at once, and not when they are first used. */
  preload?: Target;
  /** Defaults for every command. */
  limits?: Limits;
  /** The default for every command. */
  seed?: number;
  /** A course's headers by name, for `#include <name>`. */
  headers?: Record<string, Contents>;
  /** A course's archives for each target by name: `libcourse.a` is linked by `-lcourse`. */
  libraries?: Partial<Record<Target, Record<string, Uint8Array>>>;
  onProgress?: (progress: Progress) => void;
}

export interface ToolchainOptions extends SiblingOptions {
  /** Where a copy of the package's `dist/assets` folder is served. Node always reads the installed one. */
  baseUrl?: string | URL;
}

export interface CommandOptions {
  /** The working directory. A relative one starts at the home folder, which is the default. */
  cwd?: string;
  env?: Record<string, string>;
  /** Fixes the schedule, the clock and random bytes, so that a run can be repeated exactly. */
  seed?: number;
  limits?: Limits;
  /** Kills the command when it aborts. */
  signal?: AbortSignal;
}

export interface ExecOptions extends CommandOptions {
  /** All of standard input. Without it the program reads end-of-file. */
  stdin?: Contents;
}

export interface TerminalSize {
  columns: number;
  rows: number;
}

export interface SpawnOptions extends CommandOptions {
  /** Makes the three streams a terminal, which echoes input and turns Ctrl-C and Ctrl-D into their effects. */
  terminal?: boolean | TerminalSize;
  onOutput?: (stream: Stream, bytes: Uint8Array) => void;
  /** Called each time the program can do nothing more until it gets input. */
  onWaitingForInput?: () => void;
}

export interface Exit {
  /** As a shell gives it: death by signal N is 128 + N. */
  exitCode: number;
  /** With a seed, how many instructions the program and its descendants ran. The built-in tools run none. */
  instructions?: number;
  /** The number of the signal that killed the program. */
  signal?: number;
  /** The emulator's account of a crash or of a limit that was passed. It is not part of the program's output. */
  report?: string;
  /** Each crash, of the program or of a descendant, and each finding of the checker. At most 100. */
  reports?: Report[];
}

export interface ExecResult extends Exit {
  stdout: string;
  stderr: string;
}

export interface Process {
  /** Adds to standard input. */
  write(input: Contents): void;
  /** Ends standard input. */
  end(): void;
  /** Sends a signal by number. The default, 9, cannot be caught. */
  kill(signal?: number): void;
  /** Tells a program on a terminal of its new size. */
  resize(size: TerminalSize): void;
  readonly exited: Promise<Exit>;
}

/** Files in memory, and the tools and programs that work on them. Relative paths start at the home folder. */
export interface Toolchain extends StageMethods, Debugging, Grading {
  /** Makes any missing folders too. A file that starts as an ELF file or a script does is made executable. */
  writeFile(path: string, contents: Contents): Promise<void>;
  /** Writes several files by path. A path that ends in `/` makes a folder. */
  writeFiles(files: Record<string, Contents>): Promise<void>;
  readFile(path: string): Promise<Uint8Array<ArrayBuffer>>;
  /** Removes a file or an empty folder, or with `recursive` a folder and all that is in it. */
  removeFile(path: string, options?: { recursive?: boolean }): Promise<void>;
  /** The names in a folder, sorted. With `recursive`, the paths of all that is under it, a folder's ending in `/`. */
  listFiles(path?: string, options?: { recursive?: boolean }): Promise<string[]>;
  /**
   * Reports the paths that commands have made, changed or removed, each time one ends or waits for input.
   * Those under the home folder are relative to it. Gives a function that stops the reports.
   */
  watch(listener: (paths: string[]) => void): () => void;
  /** Runs a tool or a program to its end. One that fails is a result, and not an exception. */
  exec(command: readonly string[], options?: ExecOptions): Promise<ExecResult>;
  /** Runs a command line in `sh`, with its pipes, redirections and utilities. */
  shell(commandLine: string, options?: ExecOptions): Promise<ExecResult>;
  spawn(command: readonly string[], options?: SpawnOptions): Process;
  /** Makes a toolchain with files of its own, which shares this one's worker and downloads. */
  createSibling(options?: SiblingOptions): Promise<Toolchain>;
  /** Kills every command and frees the files. */
  dispose(): void;
}
