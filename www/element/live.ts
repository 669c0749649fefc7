/** An example that is in use: it ties the buttons to the editor, the results and a toolchain. */

import type { Compilation, Product, Toolchain } from 'tabcc';
import { fill } from '../views/dom.ts';
import { icon } from '../views/icons.ts';
import type { TerminalView } from '../views/terminal.ts';
import type { Chrome } from './chrome.ts';
import { edit, editedExample, followSaved, forgetEdits, isEdited, isOutdated } from './edits.ts';
import { type Example, type ExampleFile, groupOf } from './example.ts';
import { type Folder, openFolder } from './folder.ts';
import { Results } from './results.ts';
import { compilerArguments, filesOf, isSource, run } from './run.ts';
import type { Sources } from './sources.ts';

const PAUSE_BEFORE_CHECKING = 150;

function stopOf(signal: AbortSignal): Promise<undefined> {
  return new Promise((resolve) => signal.addEventListener('abort', () => resolve(undefined)));
}

export class Live {
  #folder: Folder | undefined;
  #sources: Sources | undefined;
  #results: Results | undefined;
  #terminal: TerminalView | undefined;
  #running: AbortController | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly element: HTMLElement,
    private readonly chrome: Chrome,
  ) {}

  #say(text: string): void {
    this.chrome.status.textContent = text;
  }

  #read(): [Example, Example[]] {
    return [editedExample(this.element), groupOf(this.element).map(editedExample)];
  }

  #openFolder(): Folder {
    return (this.#folder ??= openFolder(this.element, ({ loaded, total }) => {
      if (this.#running) this.#say(loaded < total ? `Loading… ${Math.round((100 * loaded) / total)}%` : '');
    }));
  }

  async #compile(products: Product[], flags: string[] = []): Promise<Compilation> {
    const [example, group] = this.#read();
    const only = [this.#sources?.shown, ...example.files.map((file) => file.name)].find(
      (name) => name && isSource(name),
    );
    return (await this.#openFolder().toolchain()).compile({
      files: filesOf(example, group),
      flags: [...compilerArguments(example, group), ...flags],
      products,
      only,
    });
  }

  async edit(takesFocus: boolean): Promise<void> {
    const { Sources } = await import('./sources.ts');
    const { chrome, element } = this;
    this.#sources ??= new Sources(chrome.source, () => editedExample(element).files, {
      change: (name, text) => this.#change(name, text),
      run: () => chrome.run.hidden || chrome.run.click(),
    });
    chrome.page.hidden = chrome.edit.hidden = true;
    chrome.page.style.display = 'none';
    chrome.reset.hidden = !isEdited(element);
    if (isOutdated(element)) this.#say('The original has changed since you edited it. Reset shows the new one.');
    if (takesFocus) this.#sources.focus();
  }

  /** Shows what another tab has saved, so that an edit here builds on it, and Run runs what is shown. */
  async follow(): Promise<void> {
    followSaved(this.element);
    this.#sources?.reload();
    await this.edit(false);
  }

  #change(name: string, text: string): void {
    this.chrome.reset.hidden = false;
    try {
      edit(this.element, name, text);
    } catch {
      this.#say('This browser has refused to save your edits.');
    }
    this.#checkSoon();
  }

  #checkSoon(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(
      () => this.#check().catch((error: Error) => this.#say(error.message)),
      PAUSE_BEFORE_CHECKING,
    );
  }

  async #check(): Promise<void> {
    const { command, transcript, files } = editedExample(this.element);
    // Only our own command line says which flags a file needs.
    if (command !== undefined || transcript || !files.some((file) => isSource(file.name))) return;
    const request = this.#timer;
    const { diagnostics } = await this.#compile([]);
    // Their places and fixes hold only for the text that was compiled.
    if (request !== this.#timer) return;
    this.#sources?.showDiagnostics(diagnostics);
    await this.#results?.refresh();
  }

  reset(): void {
    this.#say('');
    forgetEdits(this.element);
    this.#sources?.reload();
    this.#sources?.focus();
    this.chrome.reset.hidden = true;
    this.#checkSoon();
  }

  async runOrStop(): Promise<void> {
    if (this.#running) return this.#running.abort();
    const [example, group] = this.#read();
    const { signal } = (this.#running = new AbortController());
    fill(this.chrome.run, icon('stop'), 'Stop');
    this.#say('');
    try {
      await (example.transcript ? this.#type(example.transcript, signal) : this.#build(example, group, signal));
    } finally {
      this.#running = undefined;
      fill(this.chrome.run, icon('play'), 'Run');
    }
  }

  async #build(example: Example, group: Example[], signal: AbortSignal): Promise<void> {
    const results = (this.#results ??= new Results(this.chrome.results, example.stages, {
      compile: (products, flags) => this.#compile(products, flags),
      inspect: async (bytes, options) => (await this.#openFolder().toolchain()).inspect(bytes, options),
      onSelect: (place) => this.#sources?.select(place),
    }));
    const { output } = results;
    output.clear();
    const running = this.#openFolder().withFiles(filesOf(example, group), example.files, async (toolchain, built) => {
      if (signal.aborted) return undefined;
      // The run does not wait for this, or its loading could write over the run's last word.
      results.refresh().catch((error: Error) => this.#say(error.message));
      return run(toolchain, example, group, {
        signal,
        built,
        messages: (text) => signal.aborted || output.write(text),
        output: (bytes) => signal.aborted || output.write(bytes),
        started: (process) => signal.aborted || output.connect(process),
      });
    });
    const exit = await Promise.race([running, stopOf(signal)]).finally(() => output.connect());
    if (exit?.report && !signal.aborted) output.write(exit.report, 'report');
    this.#say(signal.aborted ? 'Stopped.' : exit ? `Exited with status ${exit.exitCode}.` : 'It did not build.');
  }

  /** Types the commands into a new shell, which is then the reader's. */
  async #type(transcript: NonNullable<Example['transcript']>, signal: AbortSignal): Promise<void> {
    const write = (fresh: ExampleFile[]): Promise<Toolchain> =>
      this.#openFolder().withFiles(filesOf(...this.#read()), fresh, async (toolchain) => toolchain);
    const stopped = stopOf(signal);
    const [{ createTerminal }, toolchain] = await Promise.all([
      import('../views/terminal.ts'),
      Promise.race([write(this.#read()[0].files), stopped]),
    ]);
    if (!toolchain) return;
    this.#terminal?.dispose();
    const terminal = (this.#terminal = createTerminal(this.chrome.results, {
      toolchain,
      beforeCommand: () => write([]),
    }));
    for (const { command } of transcript) if (!signal.aborted) await Promise.race([terminal.run(command), stopped]);
    if (!signal.aborted) return;
    terminal.dispose();
    this.#terminal = undefined;
  }

  /** Frees the toolchain of an element that has left the page. */
  suspend(): void {
    clearTimeout(this.#timer);
    this.#running?.abort();
    this.#terminal?.dispose();
    this.#folder?.release();
    this.#folder = this.#terminal = undefined;
  }
}
