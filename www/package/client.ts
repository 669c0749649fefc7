/** A `Toolchain` on top of a connection to an engine. */

import type { Answers, Call, Connect, Connection, Reply } from './protocol.js';
import type { ExecOptions, ExecResult, Process, SpawnOptions, Toolchain, ToolchainOptions } from './types.js';

const SIGKILL = 9;

interface Pending {
  resolve(value: Answers[keyof Answers]): void;
  reject(error: Error): void;
  options: SpawnOptions;
}

function toBytes(data: string | Uint8Array): Uint8Array {
  if (typeof data === 'string') return new TextEncoder().encode(data);
  if (ArrayBuffer.isView(data)) return data;
  throw new TypeError('tabcc: expected a string or a Uint8Array');
}

function checked(path: string): string {
  if (typeof path !== 'string') throw new TypeError('tabcc: a path must be a string');
  return path;
}

export async function connectToolchain(connect: Connect, startOptions: ToolchainOptions): Promise<Toolchain> {
  const pending = new Map<number, Pending>();
  let lastId = 0;
  let endReason: string | undefined;

  function receive(reply: Reply): void {
    const waiter = pending.get(reply.id);
    if (reply.kind === 'output') {
      for (const [stream, bytes] of reply.chunks) waiter?.options.onOutput?.(stream, bytes);
    } else if (reply.kind === 'waitingForInput') {
      waiter?.options.onWaitingForInput?.();
    } else {
      pending.delete(reply.id);
      if (reply.kind === 'answer') waiter?.resolve(reply.value);
      else waiter?.reject(new Error(reply.message));
    }
  }

  function end(reason: string): void {
    endReason ??= reason;
    connection.close();
    for (const waiter of pending.values()) waiter.reject(new Error(reason));
    pending.clear();
  }

  const connection: Connection = connect(receive, end);

  function call<C extends Call>(request: C, options: SpawnOptions = {}): Promise<Answers[C['kind']]> {
    const id = ++lastId;
    return new Promise((resolve, reject) => {
      if (endReason !== undefined) throw new Error(endReason);
      pending.set(id, { resolve: resolve as Pending['resolve'], reject, options });
      connection.send({ ...request, id });
    });
  }

  function spawn(command: readonly string[], options: SpawnOptions = {}): Process {
    if (!Array.isArray(command) || command.length === 0 || command.some((word) => typeof word !== 'string')) {
      throw new TypeError("tabcc: a command is an array of strings, such as ['cc', 'hello.c']");
    }
    const { cwd = '.', terminal = false, seed, signal } = options;
    const env = Object.entries(options.env ?? {}).map(([name, value]) => `${name}=${value}`);
    const exited = call(
      { kind: 'spawn', command: command.map(String), cwd: checked(cwd), env, terminal, seed },
      options,
    );
    const id = lastId;
    const kill = (number = SIGKILL): void => connection.send({ id, kind: 'kill', signal: number });
    const abort = (): void => kill();
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    return {
      write: (input) => connection.send({ id, kind: 'input', bytes: toBytes(input) }),
      end: () => connection.send({ id, kind: 'endInput' }),
      kill,
      exited: exited.finally(() => signal?.removeEventListener('abort', abort)),
    };
  }

  async function exec(command: readonly string[], options: ExecOptions = {}): Promise<ExecResult> {
    const stdin = toBytes(options.stdin ?? '');
    const text = { stdout: '', stderr: '' };
    const decoders = { stdout: new TextDecoder('utf-8', { ignoreBOM: true }), stderr: new TextDecoder() };
    const process = spawn(command, {
      ...options,
      terminal: false,
      onOutput: (stream, bytes) => (text[stream] += decoders[stream].decode(bytes, { stream: true })),
    });
    process.write(stdin);
    process.end();
    const exit = await process.exited;
    return { ...exit, stdout: text.stdout + decoders.stdout.decode(), stderr: text.stderr + decoders.stderr.decode() };
  }

  await call({ kind: 'start', options: startOptions }).catch((error: unknown) => {
    connection.close();
    throw error;
  });
  return {
    writeFile: async (path, contents) => call({ kind: 'writeFile', path: checked(path), contents: toBytes(contents) }),
    readFile: async (path) => call({ kind: 'readFile', path: checked(path) }),
    removeFile: async (path) => call({ kind: 'removeFile', path: checked(path) }),
    listFiles: async (path = '.') => call({ kind: 'listFiles', path: checked(path) }),
    exec,
    shell: (commandLine, options) => exec(['sh', '-c', commandLine], options),
    spawn,
    dispose: () => end('tabcc: the toolchain has been disposed of'),
  };
}
