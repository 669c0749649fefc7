/** Views behind a row of tabs. Each is fetched when first opened, and only the one in sight is kept up to date. */

import type { Range } from 'tabcc';
import type { AssemblyOptions, AssemblyView } from '../views/assembly.ts';
import type { BinarySource } from '../views/binary.ts';
import { h } from '../views/dom.ts';
import type { StageView } from '../views/stage.ts';
import { createTabs } from '../views/tabs.ts';
import { attempt } from './page.ts';

export type Create = (parent: HTMLElement, host: AssemblyOptions) => Promise<StageView>;

export function elfViews(source: BinarySource): Record<string, Create> {
  const tables = (): Promise<typeof import('../views/elf-tables.ts')> => import('../views/elf-tables.ts');
  return {
    Map: async (parent, host) => (await import('../views/elf-map.ts')).createElfMapView(parent, host, source),
    Disassembly: async (parent, host) => (await tables()).createDisassemblyView(parent, host, source),
    Symbols: async (parent, host) => (await tables()).createSymbolsView(parent, host, source),
    Relocations: async (parent, host) => (await tables()).createRelocationsView(parent, host, source),
  };
}

export class Panel {
  readonly element: HTMLElement;
  readonly end = h('div.tabcc-end');
  readonly #views = new Map<string, { holder: HTMLElement; view: Promise<StageView> }>();
  readonly #bar = h('div.tabcc-bar');
  readonly #tabs;
  #chosen: string;
  #selection: Range | undefined;

  constructor(
    parent: HTMLElement,
    label: string,
    private readonly creators: Record<string, Create>,
    private readonly host: AssemblyOptions,
  ) {
    const names = Object.keys(creators);
    this.element = parent.appendChild(h('div.panel', this.#bar));
    this.#tabs = createTabs(
      this.#bar,
      label,
      Object.fromEntries(names.map((name) => [name, name])),
      (name) => void attempt(() => this.show(name)),
    );
    this.#bar.append(this.end);
    this.#chosen = names[0] ?? '';
  }

  async show(name = this.#chosen): Promise<StageView> {
    this.#tabs.mark((this.#chosen = name));
    const pending = this.#view(name);
    for (const [other, { holder }] of this.#views) holder.hidden = other !== name;
    const view = await pending;
    await view.refresh();
    view.select(this.#selection);
    return view;
  }

  async refresh(): Promise<void> {
    await (await this.#view(this.#chosen)).refresh();
  }

  select(range: Range | undefined): void {
    this.#selection = range;
    if (!this.element.hidden)
      this.#views.get(this.#chosen)?.view.then(
        (view) => view.select(range),
        () => {},
      );
  }

  #view(name: string): Promise<StageView> {
    const known = this.#views.get(name);
    if (known) return known.view;
    const holder = this.element.appendChild(h('div.holder'));
    const view = (this.creators[name] as Create)(holder, this.host);
    this.#views.set(name, { holder, view });
    view.then(
      (made) => {
        // A view that is alone and has a toolbar of its own takes the panel's buttons into it.
        if (!('bar' in made)) return;
        (made as AssemblyView).bar.append(this.end);
        this.#bar.hidden = true;
      },
      () => (this.#views.delete(name), holder.remove()),
    );
    return view;
  }
}
