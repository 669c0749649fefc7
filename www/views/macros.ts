/** Each use of a macro, and the replacements that turn it into what the compiler sees. */

import type { MacroUse, Range } from 'tabcc';
import { fill, h } from './dom.ts';
import { count } from './format.ts';
import { highlight } from './highlight.ts';
import { Rows, gutter } from './rows.ts';
import { holds } from './selection.ts';
import { type StageHost, type StageView, fromUnit, stageView } from './stage.ts';
import { css, mount } from './theme.ts';

const STYLES = css`
  .tabcc-macros {
    .tabcc-rows {
      flex: 0 1 auto;
      max-height: 32%;
      border-bottom: 1px solid var(--border);
    }
    ol {
      padding: 0;
      list-style: none;
    }
    pre {
      padding: 7px 12px;
      border: 1px solid var(--border);
      border-radius: 8px;
      white-space: pre-wrap;
      overflow-wrap: anywhere;
    }
    .rule {
      margin-left: 18px;
      padding: 7px 0 7px 14px;
      border-left: 2px solid var(--border);
      color: var(--quiet);
      overflow-wrap: anywhere;
      code {
        font-size: 12px;
      }
    }
    .old {
      border-bottom: 2px solid var(--accent);
    }
  }
`;

function written({ steps: [first] }: MacroUse): string {
  return first ? first.before + first.old + first.after : '…';
}

/** Text in which what the last step made is lit, and what the next will replace is underlined. */
function state(text: string, made: [number, number], next: [number, number]): HTMLElement {
  const cuts = [...new Set([0, ...made, ...next, text.length])].sort((a, b) => a - b);
  const parts = cuts.slice(1).map((end, index) => {
    const start = cuts[index] ?? 0;
    const span = h('span', ...highlight(text.slice(start, end), 'c'));
    span.classList.toggle('tabcc-mark', start >= made[0] && end <= made[1]);
    span.classList.toggle('old', start >= next[0] && end <= next[1]);
    return span;
  });
  return h('pre', ...parts, text === '' && h('span.tabcc-quiet', 'nothing'));
}

function drawSteps(use: MacroUse): HTMLElement[] {
  const target = (index: number): [number, number] => {
    const step = use.steps[index];
    return step ? [step.before.length, step.before.length + step.old.length] : [0, 0];
  };
  const steps = use.steps.map(({ name, definition, before, new: made, after }, index) =>
    h(
      'li',
      h('p.rule', `Step ${index + 1}: `, definition ? h('code', definition) : `${name} is built in`),
      state(before + made + after, [before.length, before.length + made.length], target(index + 1)),
    ),
  );
  const ending = use.isCut ? [h('p.rule', 'The rest of this expansion is too long to show.')] : [];
  return [state(written(use), [0, 0], target(0)), h('ol', ...steps), ...ending];
}

export function createMacrosView(parent: ParentNode, host: StageHost): StageView {
  const element = mount(parent, 'tabcc-macros', STYLES);
  let uses: MacroUse[] = [];
  let chosen = 0;

  const rows = new Rows<MacroUse>(element, {
    label: 'Uses of macros',
    draw: (use) => [
      gutter(use.range.start.line, uses.at(-1)?.range.start.line ?? 0),
      ...highlight(written(use), 'c'),
      h('span.tabcc-quiet', `  ${count(use.steps.length, 'step')}`),
    ],
    isLit: (use) => use === uses[chosen],
    onChoose(use) {
      choose(uses.indexOf(use));
      host.onSelect?.(use.range.start);
    },
  });
  const page = element.appendChild(h('div.tabcc-page', { tabIndex: 0, role: 'group', ariaLabel: 'Steps' }));

  function choose(index: number): void {
    chosen = Math.max(0, Math.min(index, uses.length - 1));
    const use = uses[chosen];
    page.hidden = !use;
    fill(page, ...(use ? drawSteps(use) : []));
    rows.light();
  }

  return stageView<MacroUse[]>(element, {
    load: fromUnit(host, 'macros'),
    draw(latest) {
      rows.show((uses = latest), 'This file uses no macros. Try  #define TWICE(x) (2 * (x))  and use it.');
      choose(chosen);
    },
    light(range: Range | undefined) {
      const index = uses.findIndex((use) => holds(range, use.range.start) || holds(use.range, range?.start));
      if (index >= 0) choose(index);
    },
  });
}
