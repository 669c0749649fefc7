/** The output and the terminal, behind two tabs. */

import { type OutputView, createOutput } from '../views/output.ts';
import { createTabs } from '../views/tabs.ts';
import type { TerminalView } from '../views/terminal.ts';
import { attempt, element } from './page.ts';
import { whileShowing } from './progress.ts';
import type { Workspace } from './workspace.ts';

export class Console {
  readonly output: OutputView;
  readonly #tabs;
  readonly #history: string[] = [];
  #terminal: Promise<TerminalView> | undefined;

  constructor(private readonly workspace: () => Workspace) {
    const choose = async (name: 'output' | 'terminal'): Promise<void> => {
      if (name === 'output') return this.showOutput();
      const terminal = await this.showTerminal();
      // Someone who came by the arrow keys stays among the tabs.
      if (!this.#tabs.buttons.terminal.matches(':focus-visible')) terminal.focus();
    };
    this.#tabs = createTabs(
      element('console-bar'),
      'Console',
      { output: 'Output', terminal: 'Terminal' },
      (name) => void attempt(() => choose(name)),
    );
    element('console-bar').prepend(this.#tabs.element);
    this.output = createOutput(element('output'), {
      placeholder: 'Press Run, or Ctrl+Enter, to build the program and see its output here.',
    });
    this.#tabs.mark('output');
  }

  showOutput(): void {
    this.#show('output');
  }

  showTerminal(): Promise<TerminalView> {
    this.#show('terminal');
    this.#terminal ??= whileShowing('Starting the terminal…', this.#startTerminal());
    this.#terminal.catch(() => (this.#terminal = undefined));
    return this.#terminal;
  }

  restyle(): void {
    this.#terminal?.then((terminal) => terminal.restyle()).catch(() => {});
  }

  /** Ends the terminal and empties the output, for another project. */
  reset(): void {
    this.#terminal?.then((terminal) => terminal.dispose()).catch(() => {});
    this.#terminal = undefined;
    this.output.clear(true);
    this.#show('output');
    element('console').classList.remove('used');
  }

  #show(name: 'output' | 'terminal'): void {
    this.#tabs.mark(name);
    for (const id of ['output', 'terminal']) element(id).hidden = id !== name;
    element('status').hidden = name !== 'output';
    element('console').classList.add('used');
  }

  async #startTerminal(): Promise<TerminalView> {
    const workspace = this.workspace();
    const [{ createTerminal }, toolchain] = await Promise.all([import('../views/terminal.ts'), workspace.toolchain()]);
    const beforeCommand = (): Promise<void> => attempt(() => workspace.toolchain());
    return createTerminal(element('terminal'), { toolchain, history: this.#history, beforeCommand });
  }
}
