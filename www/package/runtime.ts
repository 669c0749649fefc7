/** Loads the WebAssembly module, its parts and the packs. There is one instance, which a fault can replace. */

import { type Assets, __wbg_reset_state, initSync, setPartSource, version } from './generated/core.js';
import { parts } from './generated/parts.ts';
import type { Asset, Manifest } from './protocol.ts';
import type { Progress } from './types.ts';

type Bytes = Uint8Array<ArrayBuffer>;

/** The part of the module that has the compiler, the assembler and the linker. */
export const COMPILER = 'code-compile';

/** Fetches and decompresses an asset. This is all that differs between a browser and Node. */
export interface Loader {
  unpack(asset: Asset, count: (bytes: number) => void): Promise<Bytes>;
  /** The same for code. */
  compile(asset: Asset, count: (bytes: number) => void): Promise<WebAssembly.Module>;
  /** For a part of the code, which is needed in the middle of a call. */
  unpackNow(asset: Asset): Bytes;
}

/** An error that has unwound the module's stack, and so left its memory in no known state. */
export class Unwound extends Error {}

export function isFault(error: unknown): boolean {
  const kinds = [Unwound, WebAssembly.RuntimeError, WebAssembly.CompileError, WebAssembly.LinkError, RangeError];
  // Firefox has a class of its own for a full stack.
  return kinds.some((kind) => error instanceof kind) || (error instanceof Error && error.name === 'InternalError');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export class Runtime {
  onProgress: ((progress: Progress) => void) | undefined;
  readonly #progress = { loaded: 0, total: 0 };
  readonly #fetching = new Map<string, Promise<unknown>>();
  /** Packs that have come, until the module takes its copy. */
  readonly #fetched = new Map<string, Bytes>();
  readonly #parts = new Map<string, WebAssembly.Module>();
  readonly #taken = new Set<string>();

  constructor(
    private readonly loader: Loader,
    private readonly manifest: Manifest,
  ) {}

  /** What the module asks for packs. */
  readonly packs: Assets = {
    load: (name) => {
      const pack = this.#fetched.get(name);
      if (this.#fetched.delete(name)) this.#taken.add(name);
      else this.#fetch(name);
      return pack;
    },
    hasCompiler: () => {
      this.#fetch(COMPILER);
      return this.#parts.has(COMPILER);
    },
  };

  /** Gives the index of the packs. */
  async start(): Promise<Bytes> {
    const [code, index] = await Promise.all([
      this.#load('code', this.loader.compile),
      this.#load('index', this.loader.unpack),
    ]);
    this.instantiate(code);
    return index;
  }

  instantiate(code: Bytes | WebAssembly.Module): void {
    initSync({ module: code });
    const [ours, theirs] = [this.manifest.version, version()];
    if (ours !== theirs) throw new Error(`tabcc: the script is version ${ours}, but its assets are version ${theirs}`);
    setPartSource((part) => this.#part(part));
  }

  restart(): void {
    __wbg_reset_state();
    this.#taken.clear();
    setPartSource((part) => this.#part(part));
  }

  prefetch(name: string): void {
    if (!this.#taken.has(name)) this.#fetch(name);
  }

  /** Settles once everything that is being fetched has come. */
  async loaded(): Promise<void> {
    await Promise.all(this.#fetching.values());
  }

  unpackNow(name: string): Bytes {
    return this.loader.unpackNow(this.#asset(name));
  }

  #asset(name: string): Asset {
    const asset = this.manifest.assets[name];
    if (!asset) throw new Error(`tabcc: there is no asset named '${name}'`);
    return asset;
  }

  #count(loaded: number, total: number): void {
    this.#progress.loaded += loaded;
    this.#progress.total += total;
    this.onProgress?.({ ...this.#progress });
    if (this.#progress.loaded === this.#progress.total) this.#progress.loaded = this.#progress.total = 0;
  }

  async #load<T>(name: string, how: (asset: Asset, count: (bytes: number) => void) => Promise<T>): Promise<T> {
    const asset = this.#asset(name);
    let awaited = asset.size;
    const count = (bytes: number): void => {
      const news = Math.min(bytes, awaited);
      awaited -= news;
      if (news > 0) this.#count(news, 0);
    };
    this.#count(0, asset.size);
    return how(asset, count).finally(() => count(awaited));
  }

  #fetch(name: string): void {
    if (this.#fetching.has(name) || this.#fetched.has(name) || this.#parts.has(name)) return;
    const arrival = parts.includes(name)
      ? this.#load(name, this.loader.compile).then((module) => this.#parts.set(name, module))
      : this.#load(name, this.loader.unpack).then((bytes) => this.#fetched.set(name, bytes));
    this.#fetching.set(name, arrival);
    // A failure is reported to whoever waits for it, and the next use tries again.
    const forget = (): boolean => this.#fetching.delete(name);
    arrival.then(forget, forget);
    // Whoever needs a target's library needs its code next.
    if (parts.includes(`code-${name}`)) this.#fetch(`code-${name}`);
  }

  #part(number: number): WebAssembly.Module {
    const name = parts[number] ?? '';
    try {
      const module = this.#parts.get(name) ?? new WebAssembly.Module(this.unpackNow(name));
      this.#parts.set(name, module);
      return module;
    } catch (error) {
      throw new Unwound(messageOf(error));
    }
  }
}
