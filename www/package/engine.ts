/** Answers the requests of any number of toolchains with one instance of the module, and restarts it after a fault. */

import { type FileRecord, Workspace } from './generated/core.js';
import type { Connect, Reply, Request, ToolchainEvent } from './protocol.ts';
import { COMPILER, type Runtime, Unwound, isFault, messageOf } from './runtime.ts';
import type { Context } from './services/context.ts';
import { services } from './services/index.ts';
import type { Target } from './types.ts';

const HOME = '/home/user/';

type Service = (context: Context<unknown, unknown>, ...args: unknown[]) => unknown;

/** The engine's side of one toolchain. */
interface Session {
  workspace: Workspace;
  /** A copy of the workspace's files, kept outside the module's memory. */
  files: Map<string, FileRecord>;
  aborter: AbortController;
  tell(event: ToolchainEvent): void;
}

export class Engine {
  readonly #sessions = new Set<Session>();
  /** These hear of progress before their sessions exist. */
  readonly #listeners = new Set<Session['tell']>();
  #index: Promise<Uint8Array> | undefined;
  /** Never used itself. Its siblings share what it has loaded. */
  #template: { index: Uint8Array; workspace: Workspace } | undefined;

  constructor(private readonly runtime: Runtime) {
    runtime.onProgress = (progress): void => this.#listeners.forEach((tell) => tell({ progress }));
  }

  readonly connect: Connect = (reply) => {
    const sessions = new Map<number, Session>();
    const contexts = new Map<number, Context<unknown, unknown>>();
    const settle = (id: number, work: Promise<unknown>): void => {
      work
        .then(
          (value): Reply => ({ id, kind: 'answer', value }),
          (error: unknown): Reply => ({ id, kind: 'failure', message: messageOf(error) }),
        )
        .then((outcome) => {
          contexts.delete(id);
          reply(outcome);
        });
    };
    const close = (id: number): void => {
      const session = sessions.get(id);
      if (session) this.#close(session);
      sessions.delete(id);
    };
    const send = (request: Request): void => {
      const { id } = request;
      const emit = (event: unknown): void => reply({ id, kind: 'event', event });
      if (request.kind === 'control') contexts.get(id)?.onControl?.(request.control);
      else if (request.kind === 'close') close(id);
      else if (request.kind === 'open') {
        settle(
          id,
          this.#open(request.preload, emit).then((session) => void sessions.set(id, session)),
        );
      } else {
        const session = sessions.get(request.toolchain);
        if (!session) return reply({ id, kind: 'failure', message: 'tabcc: the toolchain has been disposed of' });
        const context = this.#context(session, emit);
        contexts.set(id, context);
        settle(id, this.#serve(services[request.service as keyof typeof services] as Service, context, request.args));
      }
    };
    return { send, close: () => [...sessions.keys()].forEach(close) };
  };

  async #open(preload: Target | undefined, tell: Session['tell']): Promise<Session> {
    this.#listeners.add(tell);
    try {
      this.#index ??= this.runtime.start();
      // Nearly every program includes one of the compiler's own headers, and their pack is tiny.
      for (const name of preload ? [COMPILER, preload, 'include'] : ['include']) this.runtime.prefetch(name);
      const index = await this.#index;
      this.#template ??= { index, workspace: new Workspace(index, this.runtime.packs) };
    } catch (error) {
      this.#index = undefined;
      this.#listeners.delete(tell);
      throw error;
    }
    const session = {
      workspace: this.#template.workspace.sibling(),
      files: new Map(),
      aborter: new AbortController(),
      tell,
    };
    this.#sessions.add(session);
    this.#keepChanges(session, '/');
    return session;
  }

  #close(session: Session): void {
    this.#sessions.delete(session);
    this.#listeners.delete(session.tell);
    session.aborter.abort(new Error('tabcc: the toolchain has been disposed of'));
    session.workspace.free();
  }

  /** Gives the paths that have changed. */
  #keepChanges({ workspace, files }: Session, under: string): string[] {
    return workspace.takeChanges(under).map(([path, record]) => {
      if (record) files.set(path, record);
      else files.delete(path);
      return path;
    });
  }

  #context(session: Session, emit: (event: unknown) => void): Context<unknown, unknown> {
    const { signal } = session.aborter;
    return {
      workspace: session.workspace,
      signal,
      emit,
      loaded: () => this.runtime.loaded().then(() => signal.throwIfAborted()),
      prefetch: (name) => this.runtime.prefetch(name),
      noteOwnChange: (path) => void this.#keepChanges(session, path),
      noteChanges: () => {
        const changed = this.#keepChanges(session, '/');
        if (changed.length > 0)
          session.tell({ changed: changed.map((path) => (path.startsWith(HOME) ? path.slice(HOME.length) : path)) });
      },
    };
  }

  async #serve(service: Service, context: Context<unknown, unknown>, args: unknown[]): Promise<unknown> {
    try {
      return await service(context, ...args);
    } catch (error) {
      if (isFault(error) && !context.signal.aborted) this.#restart(messageOf(error));
      throw context.signal.aborted ? context.signal.reason : error;
    }
  }

  #restart(cause: string): void {
    if (!this.#template) return;
    const reason = new Unwound(`tabcc: the toolchain restarted, with its files, after an internal fault: ${cause}`);
    this.runtime.restart();
    this.#template.workspace = new Workspace(this.#template.index, this.runtime.packs);
    for (const session of this.#sessions) {
      session.aborter.abort(reason);
      session.aborter = new AbortController();
      session.workspace = this.#template.workspace.sibling();
      for (const [path, record] of session.files) session.workspace.restore(path, ...record);
      this.#keepChanges(session, '/');
    }
  }
}
