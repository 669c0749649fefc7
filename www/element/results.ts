/** An example's output, with a tab for each stage that its author chose to show. */

import { h } from '../views/dom.js';
import { type OutputView, createOutput } from '../views/output.js';
import type { StageHost, StageView } from '../views/stage.js';
import { type Tabs, createTabs } from '../views/tabs.js';
import type { StageName } from './example.js';

type Name = StageName | 'output';

const VIEWS: Record<StageName, (parent: ParentNode, host: StageHost) => Promise<StageView>> = {
  preprocessed: async (parent, host) => (await import('../views/preprocessed.js')).createPreprocessedView(parent, host),
  assembly: async (parent, host) => (await import('../views/assembly.js')).createAssemblyView(parent, host),
  object: async (parent, host) => (await import('../views/elf-map.js')).createElfMapView(parent, host, 'object'),
  executable: async (parent, host) =>
    (await import('../views/elf-map.js')).createElfMapView(parent, host, 'executable'),
};

export class Results {
  readonly output: OutputView;
  readonly #tabs: Tabs<Name> | undefined;
  readonly #panels = new Map<Name, HTMLElement>();
  readonly #views = new Map<Name, Promise<StageView>>();
  #shown: Name = 'output';

  constructor(
    parent: HTMLElement,
    stages: StageName[],
    private readonly host: StageHost,
  ) {
    const names: Name[] = [...stages, 'output'];
    if (stages.length > 0) {
      const labels = Object.fromEntries(
        names.map((name) => [name, name.replace(/^./, (first) => first.toUpperCase())]),
      );
      const bar = parent.appendChild(h('div.tabcc-bar'));
      this.#tabs = createTabs(bar, 'Stages', labels as Record<Name, string>, (name) => {
        this.#show(name);
        void this.refresh();
      });
    }
    for (const name of names) this.#panels.set(name, parent.appendChild(h('div')));
    this.output = createOutput(this.#panels.get('output') ?? parent);
    this.#show(names[0] ?? 'output');
  }

  #show(shown: Name): void {
    this.#shown = shown;
    this.#tabs?.mark(shown);
    for (const [name, panel] of this.#panels) panel.hidden = name !== shown;
  }

  showOutput(): void {
    this.#show('output');
  }

  /** Draws the stage that is in sight. */
  async refresh(): Promise<void> {
    const [name, panel] = [this.#shown, this.#panels.get(this.#shown)];
    if (name === 'output' || !panel) return;
    const view = this.#views.get(name) ?? VIEWS[name](panel, this.host);
    this.#views.set(name, view);
    await (await view).refresh();
  }
}
