/** An open project, kept in step with the files of a toolchain: edits go to it, and what commands write comes back. */

import type { Contents, Toolchain } from 'tabcc';
import {
  type Session,
  invocationOf,
  isSanitized,
  isSource,
  outputOf,
  usualBuild,
  usualFlags,
  withValgrind,
} from './commands.ts';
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

/** Why reading a path fails when it is no longer a file. After any other failure the project keeps what it has. */
const NO_FILE = /: (No such file or directory|(Is|Not) a directory)$/;

export class Workspace {
  /** What builds made, oldest first. These are not saved, since they can be made again. */
  readonly products = new Map<string, Contents>();
  /** Rises with every change that could alter a build. */
  version = 0;
  #project: Project;
  readonly #session: Session;
  /** While any build is under way, a binary file that appears is a product. */
  #builds = 0;
  #toolchain: Promise<Toolchain> | undefined;
  readonly #unsent = new Set<string>();
  #typing: (() => void) | undefined;
  #reading: Promise<void> = Promise.resolve();

  constructor(
    project: Project,
    private readonly connect: () => Promise<Toolchain>,
    private readonly events: WorkspaceEvents,
  ) {
    [this.#project, this.#session] = [project, { recent: [project.open], made: new Set() }];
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
    return [...this.#session.recent, firstToOpen(files)].find((path) => isSource(path) && files.has(path));
  }

  get usualFlags(): string[] {
    return usualFlags(this.project, this.#session);
  }

  get buildCommand(): string {
    return this.#project.build ?? usualBuild(this.project, this.#session);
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
    return checks && !isSanitized(this.buildCommand) ? withValgrind(invocationOf(program)) : invocationOf(program);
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
    const [sent, answer] = [this.#sendEdits(toolchain), action(toolchain)];
    const [{ status }] = await Promise.allSettled([sent, answer]);
    if (status === 'fulfilled') return answer;
    // A command may have left a folder, or a file that is read-only, in the way of an edit.
    await this.#sendEdits(toolchain, { removesFirst: true });
    return action(toolchain);
  }

  /** Settles once the build has ended, and what it wrote is in the project. */
  async building<T>(build: Promise<T>): Promise<T> {
    this.#builds++;
    const result = await build.finally(() => this.#builds--);
    await this.#reading;
    return result;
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
    this.#session.recent = [...new Set([path, ...this.#session.recent])];
    this.#change('open');
  }

  configure(settings: Partial<Pick<Project, 'name' | 'target' | 'level' | 'checks' | 'build' | 'run'>>): void {
    this.#followTarget(settings.target ?? this.#project.target);
    Object.assign(this.#project, settings);
    this.#change('settings');
  }

  /** Adds or replaces files, and removes others. It changes nothing if the result would not be a sound project. */
  update(written: Map<string, Contents>, removed: string[] = []): void {
    const files = new Map(this.project.files);
    for (const path of removed) files.delete(path);
    for (const [path, contents] of written) files.set(path, contents);
    checkFiles(files);
    this.#forget(removed);
    this.#takeFiles(files);
    this.#change('files');
  }

  /** Takes another tab's version of the project, which needs no saving. */
  replace(project: Project): void {
    this.#followTarget(project.target);
    this.#takeFiles(project.files);
    this.#project = { ...project, open: this.#project.open };
    this.#change('products');
  }

  dispose(): void {
    this.events.changed = this.events.overflowed = (): void => {};
    this.#toolchain?.then((toolchain) => toolchain.dispose()).catch(() => {});
  }

  async #sendEdits(toolchain: Toolchain, { removesFirst = false } = {}): Promise<void> {
    const [paths, { files }] = [[...this.#unsent], this.project];
    const gone = paths.filter((path) => removesFirst || !files.has(path));
    this.#unsent.clear();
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

  /** What the toolchain has at these paths is out of date. */
  #forget(paths: string[]): void {
    for (const path of paths) {
      this.products.delete(path);
      this.#session.made.delete(path);
      this.#unsent.add(path);
    }
  }

  #followTarget(target: Project['target']): void {
    // make would take the other target's objects to be up to date.
    if (target !== this.#project.target) this.#forget([...this.products.keys()]);
  }

  #takeFiles(files: Map<string, Contents>): void {
    const old = this.project.files;
    const changed = [...new Set([...old.keys(), ...files.keys()])].filter((path) => old.get(path) !== files.get(path));
    const added = changed.filter((path) => !old.has(path));
    const isInTheWay = (product: string): boolean =>
      added.some((path) => path.startsWith(`${product}/`) || product.startsWith(`${path}/`));
    this.#forget([...changed, ...this.products.keys().filter(isInTheWay)]);
    this.#project.files = files;
  }

  #change(change: Change): void {
    const project = this.#project;
    if (!project.files.has(project.open) && !this.products.has(project.open)) {
      project.open = this.#session.recent.find((path) => project.files.has(path)) ?? firstToOpen(project.files);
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
      const isBuilding = this.#builds > 0;
      const own = paths.filter((path) => !path.startsWith('/'));
      if (own.length > 0) this.#reading = this.#reading.then(() => this.#readBack(toolchain, own, isBuilding));
    });
    return toolchain;
  }

  async #readBack(toolchain: Toolchain, paths: string[], isBuilding: boolean): Promise<void> {
    const before = new Map(this.project.files);
    const readOne = (path: string): Promise<Contents | undefined> =>
      toolchain
        .readFile(path)
        .then(contentsOf, (error: Error) => (NO_FILE.test(error.message) ? undefined : before.get(path)));
    const read = await Promise.all(paths.map(readOne));
    const { files } = this.project;
    let [size, isEdited] = [sizeOf(files), false];
    for (const [index, path] of paths.entries()) {
      const [contents, old] = [read[index], files.get(path)];
      // What the user has typed since wins.
      if (this.#unsent.has(path) || old !== before.get(path)) continue;
      if (contents === old && !this.products.has(path)) continue;
      if (typeof contents !== 'object') this.#session.made.delete(path);
      else if (old === undefined && elfKind(contents)) this.#session.made.add(path);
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
