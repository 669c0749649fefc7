/** An example's output, under the stages that its author chose to show. */

import { h } from '../views/dom.ts';
import { type OutputView, createOutput } from '../views/output.ts';
import type { StageHost, StageView } from '../views/stage.ts';
import { type Tabs, createTabs } from '../views/tabs.ts';
import type { StageName } from './example.ts';

const VIEWS: Record<StageName, (parent: ParentNode, host: StageHost) => Promise<StageView>> = {
  preprocessed: async (parent, host) => (await import('../views/preprocessed.ts')).createPreprocessedView(parent, host),
  assembly: async (parent, host) => (await import('../views/assembly.ts')).createAssemblyView(parent, host),
  object: async (parent, host) => (await import('../views/elf-map.ts')).createElfMapView(parent, host, 'object'),
  executable: async (parent, host) =>
    (await import('../views/elf-map.ts')).createElfMapView(parent, host, 'executable'),
};

export class Results {
  readonly output: OutputView;
  readonly #tabs: Tabs<StageName> | undefined;
  readonly #stages = new Map<StageName, { panel: HTMLElement; view?: Promise<StageView> }>();
  #shown: StageName | undefined;

  constructor(
    parent: HTMLElement,
    stages: StageName[],
    private readonly host: StageHost,
  ) {
    const holder = parent.appendChild(h('div', { hidden: stages.length === 0 }));
    if (stages.length > 1) {
      const labels = Object.fromEntries(
        stages.map((name) => [name, name.replace(/^./, (first) => first.toUpperCase())]),
      );
      const bar = holder.appendChild(h('div.tabcc-bar'));
      this.#tabs = createTabs(bar, 'Stages', labels as Record<StageName, string>, (name) => {
        this.#shown = name;
        this.refresh().catch((error: Error) => this.output.write(error.message, 'note'));
      });
    }
    for (const name of stages) this.#stages.set(name, { panel: holder.appendChild(h('div')) });
    this.#shown = stages[0];
    this.output = createOutput(parent);
  }

  /** Draws the stage that is chosen. */
  async refresh(): Promise<void> {
    const [name, stage] = [this.#shown, this.#shown && this.#stages.get(this.#shown)];
    if (!name || !stage) return;
    this.#tabs?.mark(name);
    for (const { panel } of this.#stages.values()) panel.hidden = panel !== stage.panel;
    await (await (stage.view ??= VIEWS[name](stage.panel, this.host))).refresh();
  }
}
