/** The strip of stages, and the views under each. */

import type { Compilation, Product, Range, Stage } from 'tabcc';
import type { AssemblyOptions, AssemblyView } from '../views/assembly.ts';
import { h } from '../views/dom.ts';
import { baseName } from '../views/format.ts';
import { icon, iconButton } from '../views/icons.ts';
import type { StageView } from '../views/stage.ts';
import { createTabs } from '../views/tabs.ts';
import { attempt, element, saveAs } from './page.ts';
import { type Create, Panel, elfViews } from './panel.ts';
import { InputError } from './project.ts';

export const STAGES = ['Source', 'Preprocessed', 'Assembly', 'Object', 'Executable', 'Run'] as const;
export type StageName = (typeof STAGES)[number];

const VIEWS: Record<Exclude<StageName, 'Run'>, Record<string, Create>> = {
  Source: {
    'Follow a line': async (parent, host) => (await import('../views/journey.ts')).createJourneyView(parent, host),
  },
  Preprocessed: {
    Text: async (parent, host) => (await import('../views/preprocessed.ts')).createPreprocessedView(parent, host),
    Macros: async (parent, host) => (await import('../views/macros.ts')).createMacrosView(parent, host),
    Phases: async (parent, host) => (await import('../views/phases.ts')).createPhasesView(parent, host),
    Tokens: async (parent, host) => (await import('../views/syntax.ts')).createTokensView(parent, host),
    Tree: async (parent, host) => (await import('../views/syntax.ts')).createTreeView(parent, host),
    IR: async (parent, host) => (await import('../views/syntax.ts')).createIrView(parent, host),
  },
  Assembly: {
    Listing: async (parent, host) => (await import('../views/assembly.ts')).createAssemblyView(parent, host),
  },
  Object: elfViews('object'),
  Executable: {
    Linking: async (parent, host) => (await import('../views/linking.ts')).createLinkingView(parent, host),
    Patches: async (parent, host) => (await import('../views/patches.ts')).createPatchesView(parent, host),
    ...elfViews('executable'),
  },
};

export interface PipelineHost extends AssemblyOptions {
  /** Another stage is being shown. */
  onStage(): void;
  /** The user chose it in the strip. */
  onChosen(): void;
  /** Its view has been drawn. */
  onShown(): void;
  saveSource(): void;
  /** The user wants to go on from this assembly. */
  editAssembly(text: string): unknown;
}

const FAILED_AT: Record<Stage, StageName> = {
  command: 'Source',
  preprocessed: 'Preprocessed',
  assembly: 'Assembly',
  object: 'Object',
  executable: 'Executable',
};

export class Pipeline {
  stage: StageName = 'Run';
  readonly #panels = new Map<StageName, Panel>();
  readonly #steps = STAGES.map((name) => ({
    name,
    mark: h('span.mark'),
    file: h('code.file'),
    state: h('span.tabcc-unseen'),
  }));
  readonly #tabs;
  #selection: Range | undefined;

  constructor(private readonly host: PipelineHost) {
    const labels = this.#steps.map(({ name, mark, file, state }) => [
      name,
      h('span.step', mark, h('span.name', name), file, state),
    ]);
    const choose = (name: StageName): void => {
      void attempt(() => this.show(name));
      host.onChosen();
    };
    this.#tabs = createTabs(
      element('strip'),
      'Stages',
      Object.fromEntries(labels) as Record<StageName, HTMLElement>,
      choose,
    );
    this.#tabs.mark(this.stage);
  }

  async show(stage: StageName, view?: string): Promise<StageView | undefined> {
    this.#tabs.mark((this.stage = stage));
    const panel = stage === 'Run' ? undefined : this.#panel(stage);
    for (const other of this.#panels.values()) other.element.hidden = other !== panel;
    this.host.onStage();
    panel?.select(this.#selection);
    const shown = await panel?.show(view);
    this.host.onShown();
    return shown;
  }

  async refresh(): Promise<void> {
    await this.#panels.get(this.stage)?.refresh();
  }

  select(range: Range | undefined): void {
    this.#selection = range;
    this.#panels.get(this.stage)?.select(range);
  }

  /** Drops the views, which show another project or file. */
  reset(): void {
    for (const panel of this.#panels.values()) panel.element.remove();
    this.#panels.clear();
    this.#selection = undefined;
  }

  /** Names the file that each stage makes. */
  label(unit: string | undefined, program: string | undefined): void {
    const [name, isC] = [baseName(unit ?? ''), !/\.[sS]$/.test(unit ?? '')];
    const made = (extension: string): string => name.replace(/\.\w+$/, extension);
    const files = [
      name,
      name.endsWith('.s') ? '' : made(isC ? '.i' : '.s'),
      made('.s'),
      made('.o'),
      baseName(program ?? ''),
    ];
    this.#steps.forEach(({ file }, index) => (file.textContent = files[index] ?? ''));
  }

  /** Marks how far the build gets. */
  mark(compilation: Compilation | undefined): void {
    const { failedStage, executable } = compilation ?? {};
    const failed = failedStage ? STAGES.indexOf(FAILED_AT[failedStage]) : Infinity;
    for (const [index, name] of STAGES.slice(0, -1).entries()) {
      const isMade = compilation && index < failed && (name !== 'Executable' || executable !== undefined);
      this.setState(name, index === failed ? 'failed' : isMade ? 'done' : undefined);
    }
  }

  setState(stage: StageName, state: 'done' | 'failed' | undefined): void {
    const step = this.#steps[STAGES.indexOf(stage)];
    if (!step || step.state.textContent === (state ? `, ${state}` : '')) return;
    this.#tabs.buttons[stage].dataset.state = state ?? '';
    step.state.textContent = state ? `, ${state}` : '';
    step.mark.replaceChildren(state ? icon(state === 'done' ? 'check' : 'close') : '');
  }

  #panel(stage: Exclude<StageName, 'Run'>): Panel {
    let panel = this.#panels.get(stage);
    if (panel) return panel;
    panel = new Panel(element('stage'), `Views of the ${stage.toLowerCase()} stage`, VIEWS[stage], this.host);
    this.#panels.set(stage, panel);
    if (stage === 'Assembly') {
      const onclick = (): Promise<void> =>
        attempt(async () => this.host.editAssembly((await this.#product(stage, ['-g0']))[1] as string));
      panel.end.append(
        h('button.tabcc-plain', { title: 'Edit this assembly, and build from it', onclick }, icon('pencil'), 'Edit'),
      );
    }
    const save = async (): Promise<void> =>
      stage === 'Source' ? this.host.saveSource() : saveAs(...(await this.#product(stage)));
    panel.end.append(iconButton('save', `Save the ${stage.toLowerCase()} file`, () => void attempt(save)));
    return panel;
  }

  async #product(
    stage: StageName,
    flags: string[] = [],
  ): Promise<[name: string, contents: string | Uint8Array<ArrayBuffer>]> {
    const listing = stage === 'Assembly' ? ((await this.#panel(stage).show()) as AssemblyView) : undefined;
    const { units, executable } = await this.host.compile(
      [stage.toLowerCase() as Product],
      [...flags, ...(listing?.flags() ?? [])],
    );
    const made = executable ?? units[0]?.object ?? units[0]?.assembly ?? units[0]?.preprocessed;
    if (!made) throw new InputError('There is no such file yet, since the build stops before this stage.');
    return [made.name, 'text' in made ? made.text : made.bytes];
  }
}
