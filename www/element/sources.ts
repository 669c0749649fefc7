/** An example's files in the editor, with a tab for each if there are several. */

import type { Diagnostic, Place } from 'tabcc';
import { h } from '../views/dom.ts';
import { type Editor, createEditor } from '../views/editor.ts';
import { selectionAround } from '../views/selection.ts';
import { type Tabs, createTabs } from '../views/tabs.ts';
import type { ExampleFile } from './example.ts';

interface Listeners {
  change(name: string, text: string): void;
  run(): void;
}

export class Sources {
  shown: string;
  readonly #editor: Editor;
  readonly #tabs: Tabs<string> | undefined;
  #firstLine = 1;
  #diagnostics: readonly Diagnostic[] = [];

  constructor(
    parent: HTMLElement,
    private readonly files: () => ExampleFile[],
    listeners: Listeners,
  ) {
    const names = files().map((file) => file.name);
    this.shown = names[0] ?? '';
    if (names.length > 1) {
      const labels = Object.fromEntries(names.map((name) => [name, name]));
      this.#tabs = createTabs(parent.appendChild(h('div.tabcc-bar')), 'Files', labels, (name) => {
        this.shown = name;
        this.reload();
      });
    }
    this.#editor = createEditor(parent, {
      onChange: () => listeners.change(this.shown, `${this.#editor.text()}\n`),
      onRun: listeners.run,
    });
    this.reload();
  }

  reload(): void {
    const file = this.files().find(({ name }) => name === this.shown);
    if (!file) return;
    // The numbers count the hidden lines, as the compiler's messages do.
    this.#firstLine = file.before.split('\n').length;
    this.#editor.open(file.name, file.text.replace(/\n$/, ''), { firstLine: this.#firstLine });
    this.#editor.showDiagnostics(this.#diagnostics);
    this.#tabs?.mark(file.name);
  }

  focus(): void {
    this.#editor.goTo({ line: this.#firstLine, column: 1 });
  }

  select(place: Place): void {
    this.#editor.select(selectionAround(place, []), true);
  }

  showDiagnostics(diagnostics: readonly Diagnostic[]): void {
    this.#editor.showDiagnostics((this.#diagnostics = diagnostics));
  }
}
