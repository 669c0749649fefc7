/** The messages between toolchains and their engine, which may be in a worker. */

import type { Progress, Target } from './types.ts';

export interface Asset {
  url: string;
  size: number;
}

export interface Manifest {
  version: string;
  assets: Record<string, Asset | undefined>;
}

/** `open` and `call` are each answered once. Events may come before that and, for `open`, until `close`. */
export type Request = { id: number } & (
  | { kind: 'open'; preload: Target | undefined }
  | { kind: 'close' }
  | { kind: 'call'; toolchain: number; service: string; args: unknown[] }
  | { kind: 'control'; control: unknown }
);

export type Reply = { id: number } & (
  { kind: 'answer'; value: unknown } | { kind: 'failure'; message: string } | { kind: 'event'; event: unknown }
);

export type ToolchainEvent = { progress: Progress } | { changed: string[] };

export interface Connection {
  send(request: Request): void;
  close(): void;
}

/** `lose` says that the engine has gone, and will answer nothing more. */
export type Connect = (receive: (reply: Reply) => void, lose: (reason: string) => void) => Connection;
