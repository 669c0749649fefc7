/** The compiler's inner forms: the tokens that it reads, its syntax tree, and its IR after each pass. */

import type { Place, Preprocessed, Range, Token, Unit } from 'tabcc';
import { fill, h, select } from './dom.ts';
import { highlight } from './highlight.ts';
import { Rows, addHeading } from './rows.ts';
import { holds } from './selection.ts';
import { type StageHost, type StageView, fromUnit, stageView } from './stage.ts';
import { mount } from './theme.ts';

type Node = NonNullable<Unit['tree']>[number];
type Pass = NonNullable<Unit['ir']>[number];

/** Deeper nodes are drawn at this depth. */
const DEEPEST = 60;

export function createTokensView(parent: ParentNode, host: StageHost): StageView {
  const element = mount(parent, 'tabcc-tokens');
  let selection: Range | undefined;
  const rows = new Rows<Token>(element, {
    label: 'Tokens',
    draw: ({ source, kind, text, isFromMacro }) => [
      h('span.tabcc-quiet', (source ? `${source.line}:${source.column}` : '').padEnd(10)),
      h('span.tabcc-name', kind.padEnd(13)),
      ...highlight(text, 'c'),
      isFromMacro && h('span.tabcc-quiet', '  from a macro'),
    ],
    isLit: (token) => holds(selection, token.source),
    onChoose: ({ source }) => source && host.onSelect?.(source),
  });
  addHeading(rows).textContent = `${'Place'.padEnd(10)}${'Kind'.padEnd(13)}Text`;
  element.append(
    h('p.tabcc-caption', 'What the parser reads, less the system headers. Keywords are still identifiers.'),
  );
  return stageView<Preprocessed>(element, {
    load: fromUnit(host, 'preprocessed'),
    draw: ({ tokens }) => rows.show(tokens, 'This file has no tokens of its own.'),
    light(range) {
      selection = range;
      rows.light();
    },
  });
}

export function createTreeView(parent: ParentNode, host: StageHost): StageView {
  const element = mount(parent, 'tabcc-tree');
  let selection: Range | undefined;
  const rows = new Rows<Node>(element, {
    label: 'Syntax tree',
    draw: ({ depth, kind, detail }) => [
      h('span', { ariaHidden: 'true', style: { color: 'var(--border)' } }, '│ '.repeat(Math.min(depth, DEEPEST))),
      h('span.tabcc-unseen', `level ${depth} `),
      h(
        kind.endsWith('Decl')
          ? 'span.tabcc-directive'
          : kind.endsWith('Stmt')
            ? 'span.tabcc-keyword'
            : 'span.tabcc-name',
        kind,
      ),
      ` ${detail.slice(0, 500)}`,
    ],
    isLit: ({ range }) => holds(selection, range?.start),
    onChoose: ({ range }) => range && host.onSelect?.(range.start),
  });
  element.append(
    h('p.tabcc-caption', 'Every node has its type, and every conversion that C makes silently is written out.'),
  );
  return stageView<Node[]>(element, {
    load: fromUnit(host, 'tree'),
    draw: (nodes) => rows.show(nodes),
    light(range) {
      selection = range;
      rows.light();
    },
  });
}

export function createIrView(parent: ParentNode, host: StageHost): StageView {
  const element = mount(parent, 'tabcc-ir');
  let passes: Pass[] = [];
  let selection: Range | undefined;
  const functions = select('Function', {}, () => draw(Infinity));
  const steps = select('Pass', {}, (index) => draw(Number(index)));
  element.append(h('div.tabcc-bar', functions, steps));
  const rows = new Rows<{ text: string; isNew: boolean; source?: Place | null }>(element, {
    label: 'Intermediate representation',
    draw: ({ text }) => highlight(text, 'ir'),
    isLit: ({ source }) => holds(selection, source),
    isChanged: ({ isNew }) => isNew,
    onChoose: ({ source }) => source && host.onSelect?.(source),
  });
  const caption = element.appendChild(h('p.tabcc-caption'));

  function draw(wanted: number): void {
    const own = passes.filter((pass) => pass.function === functions.value);
    const index = Math.min(wanted, own.length - 1);
    fill(steps, ...own.map(({ pass }, value) => h('option', { value: String(value) }, `${value + 1}. after ${pass}`)));
    steps.selectedIndex = index;
    const earlier = new Set(own[index - 1]?.text.split('\n'));
    const lines = own[index]?.text.trimEnd().split('\n') ?? [];
    rows.show(
      lines.map((text, line) => ({ text, isNew: index > 0 && !earlier.has(text), source: own[index]?.sources[line] })),
      'This file defines no function.',
    );
    const hint = own.length > 1 ? 'A + marks what this pass changed.' : 'Optimise to watch the passes change it.';
    caption.textContent = `The form between C and assembly, in which each value is set once. ${hint}`;
  }

  return stageView<Pass[]>(element, {
    load: fromUnit(host, 'ir'),
    draw(latest) {
      const [name, wasLast] = [functions.value, steps.selectedIndex === steps.length - 1];
      const names = new Set((passes = latest).map((pass) => pass.function));
      fill(functions, ...[...names].map((value) => h('option', { value, selected: value === name }, value)));
      draw(wasLast ? Infinity : steps.selectedIndex);
    },
    light(range) {
      const hasMoved = range !== selection;
      selection = range;
      const holders = passes.filter(({ sources }) => hasMoved && sources.some((source) => holds(range, source)));
      if (holders[0] && holders.every((pass) => pass.function !== functions.value)) {
        functions.value = holders[0].function;
        draw(Infinity);
      }
      rows.light();
    },
  });
}
