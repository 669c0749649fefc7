/** The projects in this browser, and saving one as it changes. No save ever overwrites what another tab wrote. */

import { type Project, sizeOf } from './project.ts';
import { DATABASE, type StoredProject, fromStored, toStored } from './stored-format.ts';

const NAME = DATABASE.prefix + new URL('.', location.href).pathname;
/** A save copies the whole project, so a large one waits for a pause: a millisecond for this many bytes. */
const BYTES_PER_MILLISECOND = 10_000;

const otherTabs = new BroadcastChannel(NAME);
let connection: Promise<IDBDatabase> | undefined;

function settled<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = (): void => resolve(request.result);
    request.onerror = (): void => reject(request.error);
  });
}

async function connect(): Promise<IDBDatabase> {
  const request = indexedDB.open(NAME, DATABASE.version);
  request.onupgradeneeded = (): void => {
    request.result
      .createObjectStore(DATABASE.store, { keyPath: DATABASE.key })
      .createIndex(DATABASE.index, DATABASE.index);
  };
  const database = await settled(request);
  database.onclose = database.onversionchange = (): void => {
    database.close();
    connection = undefined;
  };
  return database;
}

/** Settles once the transaction has been committed. */
async function transact<T>(mode: IDBTransactionMode, action: (store: IDBObjectStore) => Promise<T>): Promise<T> {
  const database = await (connection ??= connect()).catch((error: unknown) => {
    connection = undefined;
    throw error;
  });
  const transaction = database.transaction(DATABASE.store, mode);
  const committed = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = (): void => reject(transaction.error);
  });
  return (await Promise.all([action(transaction.objectStore(DATABASE.store)), committed]))[0];
}

/** The most recently changed first. */
export async function storedProjects(): Promise<StoredProject[]> {
  return (
    await transact('readonly', (store) => settled<StoredProject[]>(store.index(DATABASE.index).getAll()))
  ).reverse();
}

export function storedProject(id: string): Promise<StoredProject | undefined> {
  return transact('readonly', (store) => settled<StoredProject | undefined>(store.get(id)));
}

export function deleteProject(id: string): Promise<undefined> {
  return transact('readwrite', (store) => settled(store.delete(id)));
}

/** The project that this tab had open before a reload, or else the one that was changed last. */
export function lastProject(): Promise<StoredProject | undefined> {
  return transact('readonly', async (store) => {
    const own = await settled<StoredProject | undefined>(
      store.get((history.state as { id?: string } | null)?.id ?? ''),
    );
    return (
      own ?? ((await settled(store.index(DATABASE.index).openCursor(null, 'prev')))?.value as StoredProject | undefined)
    );
  });
}

function newId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

export interface SaverEvents {
  project(): Project;
  saved(id: string): void;
  failed(error: unknown): void;
  /** Another tab had saved first, so this tab's version is now a project of its own, with this name. */
  forked(name: string): void;
  /** Another tab has saved, and this one had nothing unsaved. */
  replaced(project: Project): void;
}

/** A project that has never been changed, such as a lesson or one from a link, is not stored. */
export class Saver {
  id: string;
  #revision: number;
  #isChanged = false;
  #saving: Promise<void> | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #delay = 0;

  constructor(
    stored: StoredProject | undefined,
    private readonly events: SaverEvents,
  ) {
    [this.id, this.#revision] = [stored?.id ?? newId(), stored?.revision ?? 0];
    otherTabs.onmessage = ({ data }): void => void (data === this.id && this.#follow().catch(events.failed));
  }

  get hasUnsaved(): boolean {
    return this.#isChanged || this.#saving !== undefined;
  }

  noteChange(): void {
    this.#isChanged = true;
    clearTimeout(this.#timer);
    if (this.#delay < 10) void this.save();
    else this.#timer = setTimeout(() => void this.save(), this.#delay);
  }

  /** Settles once every change so far has been saved, or has failed to be. */
  save(): Promise<void> {
    return (this.#saving ??= this.#saveWhileChanged().finally(() => (this.#saving = undefined)));
  }

  async #saveWhileChanged(): Promise<void> {
    try {
      while (this.#isChanged) {
        this.#isChanged = false;
        await this.#write();
      }
    } catch (error) {
      this.#isChanged = true;
      this.events.failed(error);
    }
  }

  async #write(): Promise<void> {
    const project = this.events.project();
    this.#delay = Math.min(1000, sizeOf(project.files) / BYTES_PER_MILLISECOND);
    const written = await transact('readwrite', async (store) => {
      const current = await settled<StoredProject | undefined>(store.get(this.id));
      const isOurs = !current || current.revision === this.#revision;
      const record = isOurs
        ? toStored(project, this.id, this.#revision + 1)
        : toStored({ ...project, name: `${project.name} (copy)` }, newId(), 1);
      store.put(record);
      return record;
    });
    if (written.id !== this.id) this.events.forked(written.name);
    [this.id, this.#revision] = [written.id, written.revision];
    otherTabs.postMessage(this.id);
    this.events.saved(this.id);
  }

  async #follow(): Promise<void> {
    const stored = this.hasUnsaved ? undefined : await storedProject(this.id);
    if (!stored || this.hasUnsaved || stored.id !== this.id || stored.revision <= this.#revision) return;
    const project = fromStored(stored);
    this.#revision = stored.revision;
    this.events.replaced(project);
  }
}
