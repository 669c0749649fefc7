/** The messages between a `Toolchain` and its engine, which may be in a worker. */

import type { Exit, Stream, ToolchainOptions } from './types.js';

export interface Command {
  command: string[];
  cwd: string;
  env: string[];
  terminal: boolean;
  seed: number | undefined;
}

/** Each is answered once, with its entry in `Answers` or with a failure. */
export type Call =
  | { kind: 'start'; options: ToolchainOptions }
  | { kind: 'writeFile'; path: string; contents: Uint8Array }
  | { kind: 'readFile' | 'removeFile' | 'listFiles'; path: string }
  | ({ kind: 'spawn' } & Command);

export interface Answers {
  start: undefined;
  writeFile: undefined;
  readFile: Uint8Array<ArrayBuffer>;
  removeFile: undefined;
  listFiles: string[];
  spawn: Exit;
}

/** For the process that the `spawn` with the same id started. */
export type Control = { kind: 'input'; bytes: Uint8Array } | { kind: 'endInput' } | { kind: 'kill'; signal: number };

export type Request = { id: number } & (Call | Control);

export type Reply = { id: number } & (
  | { kind: 'answer'; value: Answers[keyof Answers] }
  | { kind: 'failure'; message: string }
  | { kind: 'output'; chunks: [Stream, Uint8Array][] }
  | { kind: 'waitingForInput' }
);

export interface Connection {
  send(request: Request): void;
  close(): void;
}

/** `lose` says that the engine has gone, and will answer nothing more. */
export type Connect = (receive: (reply: Reply) => void, lose: (reason: string) => void) => Connection;
