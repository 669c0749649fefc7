/** Shows a struct's members and padding when its name is pointed at, or when Ctrl+I is pressed on it. */

import type { EditorState, Extension } from '@codemirror/state';
import { type Tooltip, activateHover, hoverTooltip, keymap } from '@codemirror/view';
import type { Layout } from 'tabcc';
import { h } from '../dom.ts';
import { count } from '../format.ts';
import { isSameFile } from '../selection.ts';
import { hueOf } from '../theme.ts';
import { type Numbering, placeAt } from './positions.ts';

const MOST_MEMBERS = 24;

function amount(bits: number): string {
  return bits % 8 === 0 ? count(bits / 8, 'byte') : count(bits, 'bit');
}

function draw({ keyword, tag, typedefs, size, alignment, members }: Layout): HTMLElement {
  const padding = members.reduce((sum, member) => sum + (member.isPadding ? member.bits : 0), 0);
  const paint = (index: number): { className: string; style: Record<string, string> } => ({
    className: members[index]?.isPadding ? 'padding' : 'member',
    style: { '--hue': hueOf(index), 'flex-grow': String(members[index]?.bits) },
  });
  const rows = members
    .slice(0, MOST_MEMBERS)
    .map(({ name, type, bitOffset, bits, isPadding }, index) =>
      h(
        'tr',
        h('td', bitOffset % 8 === 0 ? String(bitOffset / 8) : `${Math.floor(bitOffset / 8)}.${bitOffset % 8}`),
        h('td', h('i', paint(index)), isPadding ? h('span.tabcc-quiet', 'padding') : name || '(unnamed)'),
        h('td.tabcc-name', type),
        h('td', amount(bits)),
      ),
    );
  return h(
    'div.layout',
    { role: 'status' },
    h('code.tabcc-label', tag ? `${keyword} ${tag}` : (typedefs[0] ?? keyword)),
    h(
      'p.tabcc-quiet',
      `${count(size, 'byte')}, aligned to ${alignment}, with ${padding ? `${amount(padding)} of` : 'no'} padding`,
    ),
    keyword === 'struct' && h('div.strip', ...members.map((_, index) => h('i', paint(index)))),
    h('table', h('tr', ...['Offset', 'Member', 'Type', 'Size'].map((title) => h('th', title))), ...rows),
    members.length > MOST_MEMBERS && h('p.tabcc-quiet', `and ${members.length - MOST_MEMBERS} more`),
  );
}

/** The layout that the word at an offset names. Of several with one name, it is the last defined before there. */
function find(state: EditorState, at: number, numbering: Numbering, layouts: Layout[]): Layout | undefined {
  const word = state.wordAt(at);
  if (!word) return undefined;
  const text = state.doc.lineAt(at);
  const [name, { line }] = [state.sliceDoc(word.from, word.to), placeAt(state.doc, numbering, at)];
  const isKeyword = name === 'struct' || name === 'union';
  const follows = /\b(struct|union)\s+$/.test(state.sliceDoc(text.from, word.from));
  const tag = isKeyword ? /^\s+(\w+)/.exec(state.sliceDoc(word.to, text.to))?.[1] : follows ? name : undefined;
  const lineOf = ({ range }: Layout): number =>
    range && isSameFile(range.start.file, numbering.path) ? range.start.line : 0;
  const named = layouts.filter((layout) => {
    if (tag !== undefined) return layout.tag === tag;
    return isKeyword ? layout.tag === '' && lineOf(layout) === line : layout.typedefs.includes(name);
  });
  return named.findLast((layout) => lineOf(layout) <= line) ?? named[0];
}

export function layoutOnHover(numbering: Numbering, layouts: () => Promise<Layout[]>): Extension {
  const hover = hoverTooltip(
    async ({ state }, at): Promise<Tooltip | null> => {
      const word = /\.[chi]$/.test(numbering.path) && state.wordAt(at);
      const layout = word && find(state, at, numbering, await layouts());
      return layout ? { pos: word.from, end: word.to, create: () => ({ dom: draw(layout) }) } : null;
    },
    { hideOnChange: true },
  );
  const run = (view: Parameters<typeof activateHover>[0]): boolean => {
    activateHover(view, view.state.selection.main.head, 1, { until: (transaction) => Boolean(transaction.selection) });
    return true;
  };
  return [hover, keymap.of([{ key: 'Mod-i', run }])];
}
