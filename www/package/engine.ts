/** Owns the WebAssembly module, and answers a toolchain's requests with it. */

import { packUrls } from './generated/assets.js';
import { SpawnOptions, Workspace } from './generated/core.js';
import type { Answers, Call, Command, Connect, Reply, Request } from './protocol.js';
import { Runner } from './runner.js';
import type { Exit, ToolchainOptions } from './types.js';

const SIGKILL = 9;

/** The only part that differs between a browser and Node. */
export interface Loader {
  instantiate(): Promise<unknown>;
  unpack(url: URL): Promise<Uint8Array>;
}

export function packUrl(name: string): URL {
  const url = packUrls[name];
  if (!url) throw new Error(`tabcc: there is no target or pack named '${name}'`);
  return url;
}

function isProgram(contents: Uint8Array): boolean {
  return ['\x7fELF', '#!'].some((magic) =>
    [...magic].every((letter, index) => contents[index] === letter.charCodeAt(0)),
  );
}

class Engine {
  #workspace: Workspace | undefined;
  readonly #runners = new Map<number, Runner>();
  readonly #fetching = new Map<string, Promise<void>>();
  /** Packs that have come, until the module takes its copy. */
  readonly #fetched = new Map<string, Uint8Array>();

  constructor(
    private readonly loader: Loader,
    private readonly reply: (reply: Reply) => void,
  ) {}

  handle(request: Request): void {
    const { id } = request;
    if (request.kind === 'input' || request.kind === 'endInput' || request.kind === 'kill') {
      this.#runners.get(id)?.control(request);
      return;
    }
    this.#answer(request).then(
      (value) => this.reply({ id, kind: 'answer', value }),
      (error: unknown) =>
        this.reply({ id, kind: 'failure', message: error instanceof Error ? error.message : String(error) }),
    );
  }

  close(): void {
    for (const runner of this.#runners.values()) runner.control({ kind: 'kill', signal: SIGKILL });
    this.#workspace?.free();
    this.#workspace = undefined;
  }

  async #answer(call: Call & { id: number }): Promise<Answers[keyof Answers]> {
    if (call.kind === 'start') return this.#start(call.options);
    const workspace = this.#workspace;
    if (!workspace) throw new Error('tabcc: the toolchain is not running');
    switch (call.kind) {
      case 'writeFile':
        workspace.writeFile(call.path, call.contents, isProgram(call.contents));
        return;
      case 'removeFile':
        workspace.removeFile(call.path);
        return;
      case 'listFiles':
        return workspace.listFiles(call.path);
      case 'readFile':
        for (;;) {
          const contents = workspace.readFile(call.path);
          if (contents) return contents as Uint8Array<ArrayBuffer>;
          await this.#loaded();
        }
      case 'spawn':
        return this.#spawn(workspace, call.id, call);
    }
  }

  async #start({ preload }: ToolchainOptions): Promise<undefined> {
    // Nearly every program includes one of the compiler's own headers, and their pack is tiny.
    for (const name of preload ? [preload, 'include'] : ['include']) this.#fetch(name);
    const [index] = await Promise.all([this.loader.unpack(packUrl('index')), this.loader.instantiate()]);
    const load = (name: string): Uint8Array | undefined => {
      const pack = this.#fetched.get(name);
      if (!this.#fetched.delete(name)) this.#fetch(name);
      return pack;
    };
    this.#workspace = new Workspace(index, { load });
  }

  #fetch(name: string): void {
    if (this.#fetching.has(name)) return;
    const arrival = this.loader.unpack(packUrl(name)).then((pack) => void this.#fetched.set(name, pack));
    this.#fetching.set(name, arrival);
    // A failure is reported to whoever waits for it, and the next use tries again.
    const forget = (): boolean => this.#fetching.delete(name);
    arrival.then(forget, forget);
  }

  #loaded(): Promise<unknown> {
    return Promise.all(this.#fetching.values());
  }

  async #spawn(workspace: Workspace, id: number, { command, cwd, env, terminal, seed }: Command): Promise<Exit> {
    const options = Object.assign(new SpawnOptions(), { directory: cwd, environment: env, terminal, seed });
    const runner = new Runner(workspace.spawn(command, options), {
      output: (chunks) => this.reply({ id, kind: 'output', chunks }),
      wantsInput: (isIdle) => isIdle && this.reply({ id, kind: 'waitingForInput' }),
      loaded: () => this.#loaded(),
    });
    this.#runners.set(id, runner);
    try {
      // On one thread, this lets `spawn` return before any of its callbacks runs.
      await Promise.resolve();
      return await runner.run();
    } finally {
      this.#runners.delete(id);
    }
  }
}

/** An engine on the caller's own thread. */
export function connectLocally(loader: Loader): Connect {
  return (receive) => {
    const engine = new Engine(loader, receive);
    return { send: (request) => engine.handle(request), close: () => engine.close() };
  };
}
