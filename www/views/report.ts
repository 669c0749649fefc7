/** A crash, or a finding of the checker, with a link to each line that it names. */

import type { Position, Report, StackCall } from 'tabcc';
import { type Child, h } from './dom.ts';
import { adopt, css } from './theme.ts';

const MOST_CALLS = 8;

const STYLES = css`
  .tabcc-report {
    margin: 8px 12px;
    padding: 9px 12px;
    border: 1px solid color-mix(in srgb, var(--error) 40%, var(--border));
    border-left: 3px solid var(--error);
    border-radius: 8px;
    overflow-wrap: anywhere;
    strong {
      color: var(--error);
    }
    > * + * {
      margin-top: 4px;
    }
    > code {
      display: block;
      padding: 3px 10px;
      border-radius: 6px;
      background: var(--panel);
    }
    button {
      min-height: 24px;
      padding: 0 3px;
      border: none;
      background: none;
      color: var(--accent);
      text-decoration: underline;
    }
    ol {
      padding: 0;
      color: var(--quiet);
      list-style: none;
    }
  }
`;

/** `goTo` gets a position that the user asked to see. */
export function drawReport(parent: Element, report: Report, goTo: (position: Position) => void): HTMLElement {
  adopt(parent, STYLES);
  const link = (position: Position | undefined): Child =>
    position &&
    h('span', ' ', h('button', { type: 'button', onclick: () => goTo(position) }, `${position.file}:${position.line}`));
  const call = ({ function: name, pc, position, count, isGap }: StackCall, index: number): HTMLElement =>
    isGap
      ? h('li', `and ${count} more calls`)
      : h(
          'li',
          index === 0 ? 'in ' : 'called from ',
          h('code', name ?? pc),
          count > 1 && ` (${count} times)`,
          link(position),
        );
  const { title, message, position, source, stack, notes } = report;
  return parent.appendChild(
    h(
      'div.tabcc.tabcc-report',
      { role: 'alert' },
      h('p', h('strong', title), link(position)),
      h('p', message.charAt(0).toUpperCase() + message.slice(1)),
      source && h('code', source.trim()),
      stack.length > 1 && h('ol', ...stack.slice(0, MOST_CALLS).map(call)),
      ...notes.map((note) => h('p', note.message.charAt(0).toUpperCase() + note.message.slice(1), link(note.position))),
    ),
  );
}
