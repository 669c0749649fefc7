/** Assembly, coloured by source line, with help for each instruction and a second build beside it. */

import type { Assembly, Place, Range, Target } from 'tabcc';
import { type Line, assemblyLines } from './assembly-lines.ts';
import { checkbox, fill, h, select } from './dom.ts';
import { count, targetName } from './format.ts';
import { highlight } from './highlight.ts';
import { helpFor } from './instruction-help.ts';
import { Rows, gutter } from './rows.ts';
import { holds } from './selection.ts';
import { type StageHost, type StageView, loaded, stageView } from './stage.ts';
import { css, hueOf, mount } from './theme.ts';

const STYLES = css`
  .tabcc-assembly {
    .columns,
    .column {
      display: flex;
      flex: 1 1 auto;
      min-width: 0;
      min-height: 0;
    }
    .column {
      flex-basis: 0;
      flex-direction: column;
      & + .column {
        border-left: 1px solid var(--border);
      }
    }
    .columns:has(.column[hidden]) .tabcc-heading {
      display: none;
    }
    .text {
      display: inline-block;
    }
    @container (width < 520px) {
      .columns:not(:has(.column[hidden])) {
        flex-direction: column;
      }
      .column + .column {
        border-top: 1px solid var(--border);
        border-left: none;
      }
    }
  }
`;

const COMPARISONS = {
  '': 'Compare…',
  '--target=x86_64-linux': 'x86-64',
  '--target=aarch64-linux': 'AArch64',
  ...Object.fromEntries(['-O0', '-O1', '-O2', '-O3', '-Os'].map((level) => [level, level])),
};

interface Listing {
  assembly: Assembly;
  target: Target;
}

export interface AssemblyView extends StageView {
  /** The toolbar, to which a page may add its own buttons. */
  readonly bar: HTMLElement;
  /** The flags that the toolbar adds to the command line. */
  flags(): string[];
  /** Sets a second build beside the first: one with another `--target=` or `-O` flag, or none for `''`. */
  compareWith(flag: string): Promise<void>;
}

export interface AssemblyOptions extends StageHost {
  /** Gives the source of the lines that are shown, so that an editor can take the same colours. */
  onDraw?(sources: Place[]): void;
}

export function createAssemblyView(parent: ParentNode, host: AssemblyOptions): AssemblyView {
  const element = mount(parent, 'tabcc-assembly', STYLES);
  let [syntax, comparison, showsAll] = ['', '', false];
  let listings: (Listing | undefined)[] = [];
  let selection: Range | undefined;

  const syntaxes = select('Syntax', { '': 'AT&T', '-masm=intel': 'Intel' }, (flag) => {
    syntax = flag;
    void view.refresh();
  });
  const comparisons = select('Compare with', COMPARISONS, (flag) => void compareWith(flag));
  const directives = checkbox('Directives', showsAll, (checked) => {
    showsAll = checked;
    draw(listings);
  });
  const bar = h('div.tabcc-bar', syntaxes, comparisons, directives);
  const holder = h('div.columns');
  const caption = h('p.tabcc-caption', { ariaLive: 'polite' });
  element.append(bar, holder, caption);

  function explain(line: Line | undefined, target: Target | undefined): void {
    const help = line && target && helpFor(line.text, target);
    if (help) fill(caption, h('code', help.name), help.text);
    else fill(caption, 'Point at an instruction to see what it does.');
  }

  const columns = ['Assembly', 'Assembly to compare'].map((label, index) => {
    const heading = h('div.tabcc-heading');
    const column = holder.appendChild(h('div.column', { hidden: index > 0 }, heading));
    const state = { last: 0, chosen: undefined as Line | undefined };
    const rows = new Rows<Line>(column, {
      label,
      draw({ number, text, source }, row) {
        if (source) row.classList.add('tabcc-band');
        if (source) row.style.setProperty('--hue', hueOf(source.line));
        // The operands still line up, with half the indent.
        const indent = text.startsWith('\t') ? '    ' : '';
        return [gutter(number, state.last), indent, h('span.text', ...highlight(text.replace(/^\t/, ''), 'assembly'))];
      },
      isLit: (line) => holds(selection, line.source),
      onHover: (line) => explain(line ?? state.chosen, listings[index]?.target),
      onChoose(line) {
        explain((state.chosen = line), listings[index]?.target);
        if (line.source) host.onSelect?.(line.source);
      },
    });
    return { column, heading, rows, state };
  });

  function draw(latest: (Listing | undefined)[]): void {
    listings = latest;
    syntaxes.hidden = !listings.some((listing) => listing?.target === 'x86_64-linux');
    for (const [index, { column, heading, rows, state }] of columns.entries()) {
      const listing = listings[index];
      const lines = listing ? assemblyLines(listing.assembly, showsAll) : [];
      const instructions = listing?.assembly.map.reduce((sum, run) => sum + run.last - run.first + 1, 0) ?? 0;
      const level = index === 0 ? 'as built' : comparison.startsWith('-O') && comparison;
      const title = [listing && targetName(listing.target), level, count(instructions, 'instruction')];
      heading.textContent = title.filter(Boolean).join(' · ');
      column.hidden = index >= listings.length;
      state.last = lines.at(-1)?.number ?? 0;
      rows.show(lines, listing ? 'This file makes no code or data.' : 'The file does not compile this way.');
    }
    host.onDraw?.(listings[0]?.assembly.map.map((run) => run.source) ?? []);
  }

  /** Intel syntax is a flag that only x86-64 takes, so the target must be known first. */
  async function build(flags: string[], expected: Target | undefined): ReturnType<StageHost['compile']> {
    const isIntel = (target: Target | null | undefined): boolean => syntax !== '' && target === 'x86_64-linux';
    const compile = (intel: boolean): ReturnType<StageHost['compile']> =>
      host.compile(['assembly', 'map'], intel ? [...flags, syntax] : flags);
    const first = await compile(isIntel(expected));
    if (isIntel(first.target) === isIntel(expected)) return first;
    return compile(!isIntel(expected));
  }

  const view = stageView(element, {
    async load() {
      const variants = comparison ? [[], [comparison]] : [[]];
      const builds = await Promise.all(variants.map((flags, index) => build(flags, listings[index]?.target)));
      const made = builds.map(({ units, target }) => {
        const assembly = units[0]?.assembly;
        return assembly && target ? { assembly, target } : undefined;
      });
      return loaded(builds[0] as (typeof builds)[number], made[0] && made);
    },
    draw,
    light(range) {
      selection = range;
      for (const { rows } of columns) rows.light();
    },
  });

  async function compareWith(flag: string): Promise<void> {
    comparisons.value = comparison = flag;
    await view.refresh();
  }

  explain(undefined, undefined);
  const flags = (): string[] => (syntax && listings[0]?.target === 'x86_64-linux' ? [syntax] : []);
  return { ...view, bar, flags, compareWith };
}
