/** An example that is in use: it ties the buttons to the editor, the results and a toolchain. */

import type { Compilation, Product, Toolchain } from 'tabcc';
import { fill } from '../views/dom.ts';
import { icon } from '../views/icons.ts';
import type { TerminalView } from '../views/terminal.ts';
import type { Chrome } from './chrome.ts';
import { edit, editedExample, forgetEdits, isEdited, isOutdated } from './edits.ts';
import { type Example, groupOf } from './example.ts';
import { type Folder, openFolder } from './folder.ts';
import { Results } from './results.ts';
import { compilerArguments, filesOf, isSource, run } from './run.ts';
import type { Sources } from './sources.ts';

const PAUSE_BEFORE_CHECKING = 150;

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

  #toolchain(): Promise<Toolchain> {
    this.#folder ??= openFolder(this.element, ({ loaded, total }) => {
      if (this.#running) this.#say(loaded < total ? `Loading… ${Math.round((100 * loaded) / total)}%` : '');
    });
    return this.#folder.withFiles(filesOf(...this.#read()));
  }

  async #compile(products: Product[], flags: string[] = []): Promise<Compilation> {
    const [example, group] = this.#read();
    const only = [this.#sources?.shown, ...example.files.map((file) => file.name)].find(
      (name) => name && isSource(name),
    );
    return (await this.#toolchain()).compile({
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
      run: () => chrome.run.click(),
    });
    chrome.page.hidden = chrome.edit.hidden = true;
    chrome.page.style.display = 'none';
    chrome.reset.hidden = !isEdited(element);
    if (isOutdated(element)) this.#say('The original has changed since you edited it. Reset shows the new one.');
    if (takesFocus) this.#sources.focus();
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
    this.#sources?.showDiagnostics((await this.#compile([])).diagnostics);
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
      inspect: async (bytes, options) => (await this.#toolchain()).inspect(bytes, options),
      onSelect: (place) => this.#sources?.select(place),
    }));
    const { output } = results;
    output.clear();
    const toolchain = await this.#toolchain();
    // The run does not wait for this, or its loading could write over the run's last word.
    results.refresh().catch((error: Error) => this.#say(error.message));
    const exit = await run(toolchain, example, group, {
      signal,
      messages: (text) => output.write(text),
      output: (bytes) => output.write(bytes),
      started: (process) => output.connect(process),
    }).finally(() => output.connect());
    if (exit?.report && !signal.aborted) output.write(exit.report, 'report');
    this.#say(signal.aborted ? 'Stopped.' : exit ? `Exited with status ${exit.exitCode}.` : 'It did not build.');
  }

  /** Types the commands into a new shell, which is then the reader's. */
  async #type(transcript: NonNullable<Example['transcript']>, signal: AbortSignal): Promise<void> {
    const [{ createTerminal }, toolchain] = await Promise.all([import('../views/terminal.ts'), this.#toolchain()]);
    this.#terminal?.dispose();
    const terminal = (this.#terminal = createTerminal(this.chrome.results, {
      toolchain,
      beforeCommand: () => this.#toolchain(),
    }));
    const stopped = new Promise((resolve) => signal.addEventListener('abort', resolve));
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
