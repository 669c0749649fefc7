/** The package's public types. */

export type Target = 'x86_64-linux' | 'aarch64-linux';
export type Stream = 'stdout' | 'stderr';

export interface ToolchainOptions {
  /** A target whose C library is fetched at once, and not when it is first used. */
  preload?: Target;
}

export interface CommandOptions {
  /** The working directory. A relative one starts at the home folder, which is the default. */
  cwd?: string;
  env?: Record<string, string>;
  /** Fixes the schedule, the clock and random bytes, so that a run can be repeated exactly. */
  seed?: number;
  /** Kills the command when it aborts. */
  signal?: AbortSignal;
}

export interface ExecOptions extends CommandOptions {
  /** All of standard input. Without it the program reads end-of-file. */
  stdin?: string | Uint8Array;
}

export interface SpawnOptions extends CommandOptions {
  /** Makes the three streams a terminal, which echoes input and turns Ctrl-C and Ctrl-D into their effects. */
  terminal?: boolean;
  onOutput?: (stream: Stream, bytes: Uint8Array) => void;
  /** Called each time the program can do nothing more until it gets input. */
  onWaitingForInput?: () => void;
}

export interface Exit {
  /** As a shell gives it: death by signal N is 128 + N. */
  exitCode: number;
  /** The number of the signal that killed the program. */
  signal?: number;
  /** The emulator's account of a crash or of a limit that was passed. It is not part of the program's output. */
  report?: string;
}

export interface ExecResult extends Exit {
  stdout: string;
  stderr: string;
}

export interface Process {
  /** Adds to standard input. */
  write(input: string | Uint8Array): void;
  /** Ends standard input. */
  end(): void;
  /** Sends a signal by number. The default, 9, cannot be caught. */
  kill(signal?: number): void;
  readonly exited: Promise<Exit>;
}

/** Files in memory, and the tools and programs that work on them. Relative paths start at the home folder. */
export interface Toolchain {
  /** Makes any missing folders too. A file that starts as an ELF file or a script does is made executable. */
  writeFile(path: string, contents: string | Uint8Array): Promise<void>;
  readFile(path: string): Promise<Uint8Array<ArrayBuffer>>;
  removeFile(path: string): Promise<void>;
  /** The names in a folder, sorted. */
  listFiles(path?: string): Promise<string[]>;
  /** Runs a tool or a program to its end. One that fails is a result, and not an exception. */
  exec(command: readonly string[], options?: ExecOptions): Promise<ExecResult>;
  /** Runs a command line in `sh`, with its pipes, redirections and utilities. */
  shell(commandLine: string, options?: ExecOptions): Promise<ExecResult>;
  spawn(command: readonly string[], options?: SpawnOptions): Process;
  /** Kills every command and frees the files. */
  dispose(): void;
}
