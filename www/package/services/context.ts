/** What the engine gives a service. A service is a function of this and of arguments that can be posted. */

import type { Workspace } from '../generated/core.js';

export interface Context<Event = never, Control = never> {
  readonly workspace: Workspace;
  /** Aborts when the toolchain is disposed of, or restarts after a fault. Its wasm objects are then dead. */
  readonly signal: AbortSignal;
  /** Settles once the packs that are being fetched have come. */
  loaded(): Promise<void>;
  /** Starts to fetch an asset, such as `code-debug`, which `loaded` then waits for. */
  prefetch(name: string): void;
  /** Call this once files may have changed. It keeps the copy that survives a fault, and tells watchers. */
  noteChanges(): void;
  /** The same for one path that the caller changed itself, which watchers are not told of. */
  noteOwnChange(path: string): void;
  emit(event: Event): void;
  /** The service sets this, before its first `await`, to receive what the caller sends. */
  onControl?: (control: Control) => void;
}
