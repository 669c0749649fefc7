/** Calls an engine's services by name, over a connection that a toolchain shares with its siblings. */

import type { Connect, Connection, Reply, Request, ToolchainEvent } from './protocol.ts';
import type { Context } from './services/context.ts';
import type { services } from './services/index.ts';
import type { Target } from './types.ts';

type Services = typeof services;
type Arguments<N extends keyof Services> = Parameters<Services[N]> extends [unknown, ...infer A] ? A : never;
type Answer<N extends keyof Services> = Awaited<ReturnType<Services[N]>>;
type Messages<N extends keyof Services> =
  Parameters<Services[N]>[0] extends Context<infer Event, infer Control> ? { event: Event; control: Control } : never;

interface Waiter {
  resolve(value: never): void;
  reject(error: Error): void;
  onEvent?(event: never): void;
}

/** A connection, which closes with the last toolchain that uses it. */
export class Line {
  readonly #connection: Connection;
  readonly #waiters = new Map<number, Waiter>();
  readonly #toolchains = new Map<number, (event: ToolchainEvent) => void>();
  #lastId = 0;
  #endReason: string | undefined;

  constructor(connect: Connect) {
    this.#connection = connect(
      (reply) => this.#receive(reply),
      (reason) => this.#end(reason),
    );
  }

  #receive(reply: Reply): void {
    const waiter = this.#waiters.get(reply.id);
    if (reply.kind === 'event') {
      try {
        (this.#toolchains.get(reply.id) ?? waiter?.onEvent)?.(reply.event as never);
      } catch (error) {
        // The engine may be on this thread, and must not take a listener's error for its own.
        queueMicrotask(() => {
          throw error;
        });
      }
      return;
    }
    this.#waiters.delete(reply.id);
    if (reply.kind === 'answer') waiter?.resolve(reply.value as never);
    else waiter?.reject(new Error(reply.message));
  }

  #end(reason: string): void {
    this.#endReason ??= reason;
    this.#connection.close();
    for (const waiter of this.#waiters.values()) waiter.reject(new Error(reason));
    this.#waiters.clear();
  }

  nextId(): number {
    return ++this.#lastId;
  }

  send(request: Request): void {
    if (this.#endReason === undefined) this.#connection.send(request);
  }

  ask<T>(request: Request, onEvent?: (event: never) => void): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#endReason !== undefined) throw new Error(this.#endReason);
      this.#waiters.set(request.id, { resolve, reject, onEvent });
      this.#connection.send(request);
    });
  }

  async open(preload: Target | undefined, onEvent: (event: ToolchainEvent) => void): Promise<Remote> {
    const id = this.nextId();
    this.#toolchains.set(id, onEvent);
    await this.ask({ id, kind: 'open', preload }).catch((error: unknown) => {
      this.close(id);
      throw error;
    });
    return new Remote(this, id);
  }

  close(id: number): void {
    this.send({ id, kind: 'close' });
    this.#toolchains.delete(id);
    if (this.#toolchains.size === 0) this.#end('tabcc: the toolchain has been disposed of');
  }
}

/** One toolchain's services. */
export class Remote {
  constructor(
    private readonly line: Line,
    private readonly toolchain: number,
  ) {}

  call<N extends keyof Services>(service: N, ...args: Arguments<N>): Promise<Answer<N>> {
    return this.start(service, args).answer;
  }

  /** Starts a call that has events, or that takes controls while it runs. */
  start<N extends keyof Services>(
    service: N,
    args: Arguments<N>,
    onEvent?: (event: Messages<N>['event']) => void,
  ): { answer: Promise<Answer<N>>; send(control: Messages<N>['control']): void } {
    const { line, toolchain } = this;
    const id = line.nextId();
    return {
      answer: line.ask({ id, kind: 'call', toolchain, service, args }, onEvent),
      send: (control) => line.send({ id, kind: 'control', control }),
    };
  }

  close(): void {
    this.line.close(this.toolchain);
  }
}
