/** An open project, kept in step with the files of a toolchain: edits go to it, and what commands write comes back. */

import type { Contents, Toolchain } from 'tabcc';
import { invocationOf, isSource, outputOf, usualBuild, usualFlags } from './commands.ts';
import {
  MOST_BYTES,
  MOST_FILES,
  type Project,
  checkFiles,
  contentsOf,
  elfKind,
  firstToOpen,
  isSoundPath,
  sizeOf,
} from './project.ts';

/** `text` is typing; `files` is any other change to them; `products` and `open` leave nothing to save. */
export type Change = 'text' | 'files' | 'settings' | 'products' | 'open';

export interface WorkspaceEvents {
  changed(change: Change): void;
  /** A command wrote a file that the project has no room for. */
  overflowed(path: string): void;
}

export class Workspace {
  /** What builds made, oldest first. These are not saved, since they can be made again. */
  readonly products = new Map<string, Contents>();
  /** While this is set, a binary file that appears is a product. */
  isBuilding = false;
  /** Rises with every change that could alter a build. */
  version = 0;
  #project: Project;
  /** The paths that have been opened, the latest first. */
  #recent: string[];
  #toolchain: Promise<Toolchain> | undefined;
  #unsent = new Set<string>();
  #typing: (() => void) | undefined;
  #reading: Promise<void> = Promise.resolve();

  constructor(
    project: Project,
    private readonly connect: () => Promise<Toolchain>,
    private readonly events: WorkspaceEvents,
  ) {
    [this.#project, this.#recent] = [project, [project.open]];
  }

  get project(): Project {
    this.#typing?.();
    this.#typing = undefined;
    return this.#project;
  }

  /** The project, for what does not need the text that is being typed. */
  get settings(): Omit<Project, 'files'> {
    return this.#project;
  }

  /** The source file that the stages are shown for: the open one, or if that is a header, the last before it. */
  get unit(): string | undefined {
    const { files } = this.#project;
    return [...this.#recent, firstToOpen(files)].find((path) => isSource(path) && files.has(path));
  }

  get usualFlags(): string[] {
    return usualFlags(this.project, this.#recent);
  }

  get buildCommand(): string {
    return this.#project.build ?? usualBuild(this.project, this.#recent);
  }

  /** The program that the build makes. For `make`, that is known only once it has run. */
  get program(): string | undefined {
    const [build, { open, files }] = [this.buildCommand, this.project];
    if (build === '' && elfKind(files.get(open)) === 'program') return open;
    return (
      outputOf(build) ?? [...files, ...this.products].findLast(([, contents]) => elfKind(contents) === 'program')?.[0]
    );
  }

  get runCommand(): string {
    const { run, checks } = this.#project;
    const program = run === undefined ? this.program : undefined;
    if (program === undefined) return run ?? '';
    // A build that is not ours to change can still be checked from outside.
    const needsValgrind = checks && !this.buildCommand.includes('-fsanitize=');
    return `${needsValgrind ? 'valgrind -q --leak-check=full ' : ''}${invocationOf(program)}`;
  }

  contents(path: string): Contents | undefined {
    return this.project.files.get(path) ?? this.products.get(path);
  }

  /** The toolchain, once it has every edit so far. */
  toolchain(): Promise<Toolchain> {
    return this.call(async (toolchain) => toolchain);
  }

  /** Makes a call straight behind the edits so far. The worker takes them in order, so no answer is waited for. */
  async call<T>(action: (toolchain: Toolchain) => Promise<T>): Promise<T> {
    const toolchain = await (this.#toolchain ??= this.#start());
    return (await Promise.all([this.#sendEdits(toolchain), action(toolchain)]))[1];
  }

  /** Settles once what commands have written so far is in the project. */
  settled(): Promise<void> {
    return this.#reading;
  }

  /** The open file has been edited. Its text is not asked for until it is needed. */
  type(text: () => string): void {
    const { open, files } = this.#project;
    this.#typing = (): void => void files.set(open, text());
    this.#unsent.add(open);
    this.#change('text');
  }

  open(path: string): void {
    this.project.open = path;
    this.#recent = [path, ...this.#recent.filter((other) => other !== path)];
    this.#change('open');
  }

  configure(settings: Partial<Pick<Project, 'name' | 'target' | 'level' | 'checks' | 'build' | 'run'>>): void {
    // make would take the other target's objects to be up to date.
    if (settings.target && settings.target !== this.#project.target) this.#forgetProducts([...this.products.keys()]);
    Object.assign(this.#project, settings);
    this.#change('settings');
  }

  /** Adds or replaces files, and removes others. It changes nothing if the result would not be a sound project. */
  update(written: Map<string, Contents>, removed: string[] = []): void {
    const files = new Map(this.project.files);
    for (const path of removed) files.delete(path);
    for (const [path, contents] of written) files.set(path, contents);
    checkFiles(files);
    this.#forgetProducts([...removed, ...written.keys()]);
    this.#project.files = files;
    this.#change('files');
  }

  /** Takes another tab's version of the project, which needs no saving. */
  replace(project: Project): void {
    const { files, open } = this.project;
    for (const path of [...files.keys(), ...project.files.keys()]) this.#unsent.add(path);
    this.#project = { ...project, open };
    this.#change('products');
  }

  dispose(): void {
    this.events.changed = this.events.overflowed = (): void => {};
    this.#toolchain?.then((toolchain) => toolchain.dispose()).catch(() => {});
  }

  async #sendEdits(toolchain: Toolchain): Promise<void> {
    const [paths, { files }] = [[...this.#unsent], this.project];
    this.#unsent.clear();
    const gone = paths.filter((path) => !files.has(path));
    const written = paths.flatMap((path) => (files.has(path) ? [[path, files.get(path) ?? ''] as const] : []));
    // A command may have removed the file already.
    const removals = gone.map((path) => toolchain.removeFile(path, { recursive: true }).catch(() => {}));
    try {
      await Promise.all([...removals, written.length > 0 && toolchain.writeFiles(Object.fromEntries(written))]);
    } catch (error) {
      // The next build must not quietly take the old text.
      for (const [path] of written) this.#unsent.add(path);
      throw error;
    }
  }

  #forgetProducts(paths: string[]): void {
    for (const path of paths) {
      this.products.delete(path);
      this.#unsent.add(path);
    }
  }

  #change(change: Change): void {
    const project = this.#project;
    if (!project.files.has(project.open) && !this.products.has(project.open)) {
      project.open = this.#recent.find((path) => project.files.has(path)) ?? firstToOpen(project.files);
    }
    this.version++;
    this.events.changed(change);
  }

  async #start(): Promise<Toolchain> {
    const toolchain = await this.connect().catch((error: unknown) => {
      this.#toolchain = undefined;
      throw error;
    });
    for (const path of this.#project.files.keys()) this.#unsent.add(path);
    toolchain.watch((paths) => {
      const isBuilding = this.isBuilding;
      const own = paths.filter((path) => !path.startsWith('/') && !path.endsWith('/'));
      if (own.length > 0) this.#reading = this.#reading.then(() => this.#readBack(toolchain, own, isBuilding));
    });
    return toolchain;
  }

  async #readBack(toolchain: Toolchain, paths: string[], isBuilding: boolean): Promise<void> {
    const read = await Promise.all(paths.map((path) => toolchain.readFile(path).then(contentsOf, () => undefined)));
    const { files } = this.project;
    let [size, isEdited] = [sizeOf(files), false];
    for (const [index, path] of paths.entries()) {
      const [contents, old] = [read[index], files.get(path)];
      // What the user has typed since wins.
      if (this.#unsent.has(path) || (contents === old && !this.products.has(path))) continue;
      const wasProduct = this.products.delete(path);
      if (files.delete(path)) [size, isEdited] = [size - (old?.length ?? 0), true];
      if (contents === undefined) continue;
      const isProduct = old === undefined && typeof contents !== 'string' && (isBuilding || wasProduct);
      const fits = files.size < MOST_FILES && size + contents.length <= MOST_BYTES && isSoundPath(path);
      if (!isProduct && !fits) this.events.overflowed(path);
      (isProduct || !fits ? this.products : files).set(path, contents);
      if (!isProduct && fits) [size, isEdited] = [size + contents.length, true];
    }
    this.#change(isEdited ? 'files' : 'products');
  }
}
