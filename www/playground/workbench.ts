/** The editor, the stages and the console around one open project, and the one selection that ties them together. */

import type { Diagnostic, Layout, Place, Position, Range, Toolchain } from 'tabcc';
import type { AssemblyView } from '../views/assembly.ts';
import { projectPath, selectionAround } from '../views/selection.ts';
import { setUpCommandBar } from './command-bar.ts';
import { withFile } from './commands.ts';
import { Compiler, paced } from './compiler.ts';
import { Console } from './console.ts';
import { addFiles, drawFileList } from './file-list.ts';
import { isNarrow } from './layout.ts';
import type { Step } from './lessons.ts';
import { attempt, element, messageOf, notify, saveAs, withdraw } from './page.ts';
import { Pipeline } from './pipeline.ts';
import { showProblems } from './problems.ts';
import { type Project, bytesOf } from './project.ts';
import { Runner } from './runner.ts';
import { SourcePane } from './source-pane.ts';
import { type Change, Workspace } from './workspace.ts';

/** Errors wait for this long a pause in the typing, so that they do not flicker through a half-written line. */
const PAUSE_BEFORE_ERRORS = 300;

export class Workbench {
  workspace!: Workspace;
  readonly source: SourcePane;
  readonly console = new Console(() => this.workspace);
  readonly runner: Runner;
  readonly #pipeline: Pipeline;
  readonly #drawCommands = setUpCommandBar(
    () => this.workspace,
    () => void this.runner.run(),
  );
  #compiler!: Compiler;
  /** The file that the stage views were made for. */
  #unit: string | undefined;
  /** The place that was chosen last, and the calls that can widen it into a selection. */
  #place: Place | undefined;
  #calls: Range[] = [];
  #layouts: { version: number; list: Promise<Layout[]> } | undefined;
  #isDebugging = false;

  constructor(
    private readonly connect: () => Promise<Toolchain>,
    private readonly onChange: (change: Change) => void,
  ) {
    this.source = new SourcePane({
      onChange: () => this.workspace.type(this.source.editor.text),
      onCursor: (place) => this.#select(place),
      onRun: () => void this.runner.run(),
      onBreakpoints: () => void this.runner.syncBreakpoints?.(),
      layouts: () => this.#structLayouts(),
    });
    this.#pipeline = new Pipeline({
      compile: async (products, flags = []) => {
        const compilation = await this.#compiler.compile(products, flags);
        if (products.includes('map') && !compilation.failedStage) this.#calls = compilation.units[0]?.calls ?? [];
        return compilation;
      },
      inspect: async (bytes, options) => (await this.workspace.toolchain()).inspect(bytes, options),
      onSelect: (place) => this.#selectFromView(place),
      onDraw: (places) => this.source.editor.tint(this.#pipeline.stage === 'Assembly' ? places : []),
      onStage: () => this.#arrange(),
      onChosen: () => this.#revealStage(),
      onShown: () => this.#select(this.#place),
      saveSource: () =>
        saveAs(this.workspace.settings.open, bytesOf(this.workspace.contents(this.workspace.settings.open) ?? '')),
      editAssembly: (text) => this.#editAssembly(text),
    });
    this.runner = new Runner({
      workspace: () => this.workspace,
      console: this.console,
      reveal: () => (this.console.showOutput(), this.#revealConsole()),
      built: (printed) => (this.#compiler.learn(printed), this.#compiler.isExact || this.#check()),
      finished: (state) => this.#pipeline.setState('Run', state),
      point: (position, kind) => this.#point(position, kind),
      goTo: ({ path, line }) => this.source.goTo(this.workspace, { file: path, line, column: 1 }),
      breakpoints: () => this.#breakpoints(),
      debugging: (isOpen) => {
        this.#isDebugging = isOpen;
        if (!isOpen) return this.#arrange();
        void this.#pipeline.show('Run');
        this.#revealStage();
      },
    });
  }

  open(project: Project): void {
    this.runner.reset();
    this.console.reset();
    this.source.reset();
    (this.workspace as Workspace | undefined)?.dispose();
    this.workspace = new Workspace(project, this.connect, {
      changed: (change) => (this.#follow(change), this.onChange(change)),
      overflowed: (path) => notify(`${path} does not fit in the project, so it is not saved.`, { isError: true }),
    });
    [this.#compiler, this.#layouts, this.#place] = [new Compiler(this.workspace), undefined, undefined];
    this.#resetViews();
    this.#showDiagnostics([]);
    this.#pipeline.setState('Run', undefined);
    this.#follow('open');
  }

  async typeInTerminal(command: string): Promise<void> {
    const terminal = this.console.showTerminal();
    await this.#pipeline.show('Run');
    this.#revealConsole();
    await (await terminal).run(command);
  }

  /** Opens the view that a lesson's step speaks of. */
  async showStep({ view: names = ['Run'], line, compare = '' }: Step, path: string): Promise<void> {
    const [stage, name] = names;
    const { workspace } = this;
    if (line !== undefined && workspace.project.files.has(path) && workspace.settings.open !== path)
      workspace.open(path);
    const view = await this.#pipeline.show(stage, name);
    const other = `--target=${workspace.settings.target === 'x86_64-linux' ? 'aarch64' : 'x86_64'}-linux`;
    if (stage === 'Assembly') await (view as AssemblyView).compareWith(compare === 'other target' ? other : compare);
    if (line !== undefined) this.#select({ file: path, line, column: 1 }, true);
    this.#revealStage();
  }

  #follow(change: Change): void {
    const { workspace } = this;
    if (change === 'text') {
      // A fix holds only for the text that it was made for.
      for (const button of element('problems').querySelectorAll<HTMLButtonElement>('.fix')) button.disabled = true;
      if (this.#isDebugging) notify('The program that is being debugged was built before this edit.');
      else this.source.editor.point(undefined);
      this.#pipeline.setState('Run', undefined);
    } else {
      this.source.show(workspace);
      drawFileList(workspace, this.source.editor);
      this.#drawNames();
    }
    if (this.#unit === workspace.unit) this.#refreshView();
    else this.#resetViews();
    this.#check();
  }

  #resetViews(): void {
    [this.#unit, this.#calls] = [this.workspace.unit, []];
    this.#pipeline.reset();
    void attempt(() => this.#pipeline.show(this.#pipeline.stage));
  }

  #drawNames(): void {
    this.#drawCommands();
    this.#pipeline.label(this.workspace.unit, this.workspace.program);
  }

  /** A failure here is the toolchain's and not the program's, and the next edit tries again. */
  async #inBackground(work: () => Promise<void>): Promise<void> {
    const { workspace } = this;
    try {
      await work();
    } catch (error) {
      if (workspace === this.workspace)
        notify(`The toolchain failed: ${messageOf(error)}`, { topic: 'toolchain', isError: true });
    }
  }

  readonly #refreshView = paced(async () => {
    if (this.#pipeline.stage === 'Run') return;
    // The editor must finish its own update first.
    await Promise.resolve();
    await this.#inBackground(() => this.#pipeline.refresh());
    this.#select(this.#place);
  }, 0);

  readonly #check = paced(() => {
    return this.#inBackground(async () => {
      const { workspace } = this;
      const { version } = workspace;
      this.#drawNames();
      if (workspace.unit === undefined) return (this.#pipeline.mark(undefined), this.#showDiagnostics([]));
      // Where the link is only a guess at what make does, its errors would mislead.
      const compilation = await this.#compiler.compile(this.#compiler.isExact ? ['executable'] : []);
      withdraw('toolchain');
      if (workspace !== this.workspace || version !== workspace.version) return;
      this.#pipeline.mark(compilation);
      this.#showDiagnostics(compilation.diagnostics);
    });
  }, PAUSE_BEFORE_ERRORS);

  #showDiagnostics(diagnostics: Diagnostic[]): void {
    const { source, workspace } = this;
    source.editor.showDiagnostics(diagnostics);
    showProblems(diagnostics, {
      has: ({ file }) => typeof workspace.contents(projectPath(file)) === 'string',
      goTo: (place) => source.goTo(workspace, place),
      fix(diagnostic) {
        for (const { range } of diagnostic.edits.slice(0, 1)) source.goTo(workspace, range.start);
        source.editor.fix(diagnostic);
      },
    });
  }

  #structLayouts(): Promise<Layout[]> {
    const { version } = this.workspace;
    if (this.#layouts?.version !== version) {
      const list = this.#compiler.compile(['layouts']).then(
        ({ units }) => units[0]?.layouts ?? [],
        () => [],
      );
      this.#layouts = { version, list };
    }
    return this.#layouts.list;
  }

  #select(place: Place | undefined, scrolls = false): void {
    this.#place = place;
    const range = place && this.#pipeline.stage !== 'Run' ? selectionAround(place, this.#calls) : undefined;
    this.#pipeline.select(range);
    // The editor may be in the middle of the update that moved the cursor.
    queueMicrotask(() => this.source.editor.select(range, scrolls));
  }

  #selectFromView(place: Place): void {
    const [path, { workspace }] = [projectPath(place.file), this];
    if (path !== workspace.settings.open && workspace.project.files.has(path)) workspace.open(path);
    this.#select(place, true);
  }

  #point(position: Position | undefined, kind?: 'stop' | 'crash'): void {
    const [path, { workspace }] = [position && projectPath(position.path), this];
    const isOwn = path !== undefined && workspace.project.files.has(path);
    if (isOwn && path !== workspace.settings.open) workspace.open(path);
    this.source.editor.point(isOwn ? position?.line : undefined, kind);
  }

  #breakpoints(): string[] {
    const own = [...this.source.editor.breakpoints()].filter(([path]) => this.workspace.project.files.has(path));
    return own.flatMap(([path, lines]) => lines.map((line) => `${path}:${line}`));
  }

  async #editAssembly(text: string): Promise<void> {
    const { workspace } = this;
    const [unit = '', { build }] = [workspace.unit, workspace.settings];
    if (/\.[sS]$/.test(unit)) return this.source.goTo(workspace, { file: unit, line: 1, column: 1 });
    const path = unit.replace(/\.\w+$/, '.s');
    await addFiles(workspace, new Map([[path, text]]));
    if (workspace.settings.open !== path) return;
    if (build !== undefined) workspace.configure({ build: withFile(build, unit, path) });
    notify(
      this.#compiler.isExact
        ? `The build now starts from ${path}.${build === undefined ? ` Open ${unit} to build from C again.` : ''}`
        : `Name ${path} in your build to use it.`,
    );
    await this.#pipeline.show('Object', 'Disassembly');
  }

  /** On a phone there is room for the console or a stage, but not both. */
  #revealConsole(): void {
    if (!isNarrow()) return;
    void this.#pipeline.show('Run');
    element('console').scrollIntoView({ block: 'nearest' });
  }

  #revealStage(): void {
    if (isNarrow()) element('right').querySelector(':scope > :not([hidden])')?.scrollIntoView({ block: 'nearest' });
  }

  #arrange(): void {
    const isRun = this.#pipeline.stage === 'Run';
    element('stage').hidden = isRun;
    element('debugger').hidden = !isRun || !this.#isDebugging;
    element('right').classList.toggle('split', !isRun || this.#isDebugging);
    if (this.#pipeline.stage !== 'Assembly') this.source.editor.tint([]);
    if (isRun) this.source.editor.select(undefined);
  }
}
