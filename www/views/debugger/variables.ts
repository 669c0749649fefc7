/** Each frame's variables and the globals as trees, under the expressions that the user watches. */

import type { DebugSession, DebugValue, MemoryPicture } from 'tabcc';
import { VERBATIM, fill, h } from '../dom.ts';
import { iconButton } from '../icons.ts';
import { adopt, css } from '../theme.ts';

const STYLES = css`
  .tabcc-debugger {
    .tabcc-page h2:not(:first-child) {
      margin-top: 12px;
    }
    .variable {
      padding-left: 14px;
      font: var(--code-size) / 22px var(--mono);
      overflow-wrap: anywhere;
    }
    .variable .tabcc-quiet {
      margin-left: 1ch;
      font-style: italic;
    }
    summary {
      margin-left: -14px;
      cursor: pointer;
    }
    .watch {
      width: 100%;
      min-height: 26px;
      margin-bottom: 8px;
      padding: 0 8px;
      border: 1px solid var(--border);
      border-radius: 6px;
      background: none;
      font: var(--code-size) var(--mono);
    }
  }
`;

export interface VariablesPanel {
  /** Without a session, no expression is shown. */
  draw(state: MemoryPicture, session?: DebugSession): Promise<void>;
}

/** `onChange` is called when an expression is added or removed. */
export function createVariablesPanel(panel: HTMLElement, onChange: () => void): VariablesPanel {
  adopt(panel, STYLES);
  const [expressions, opened] = [new Set<string>(), new Set<string>()];
  const [watched, locals] = [h('div'), h('div')];
  const watch = h('input.watch', {
    ariaLabel: 'Watch an expression',
    placeholder: 'Watch an expression, such as p->next',
    attributes: VERBATIM,
  });
  watch.onkeydown = (event): void => {
    if (event.key !== 'Enter' || watch.value.trim() === '') return;
    expressions.add(watch.value.trim());
    watch.value = '';
    onChange();
  };
  panel.append(watch, watched, locals);

  function drawVariable({ name, type, text, children }: DebugValue, parentPath: string): HTMLElement {
    const [path, line] = [
      `${parentPath}/${name}`,
      [h('span.tabcc-name', name), ` = ${text} `, h('span.tabcc-quiet', type)],
    ];
    if (!children?.length) return h('div.variable', ...line);
    const details = h(
      'details.variable',
      { open: opened.has(path) },
      h('summary', ...line),
      ...children.map((child) => drawVariable(child, path)),
    );
    details.ontoggle = (): void => void (details.open ? opened.add(path) : opened.delete(path));
    return details;
  }

  async function drawWatched(expression: string, session: DebugSession): Promise<HTMLElement> {
    const failed = (error: Error): DebugValue => ({
      name: expression,
      type: '',
      kind: 'unavailable',
      text: error.message,
      size: 0,
    });
    const row = drawVariable(await session.evaluate(expression).catch(failed), 'watch');
    const remove = iconButton(
      'close',
      `Stop watching ${expression}`,
      () => (expressions.delete(expression), onChange()),
    );
    return h(
      'div',
      { style: { display: 'flex', 'justify-content': 'space-between', 'align-items': 'start' } },
      row,
      remove,
    );
  }

  return {
    async draw({ frames, globals }, session) {
      const scopes = [
        ...frames.map((frame) => [frame.function ?? frame.pc, frame.variables] as const),
        ['Globals', globals] as const,
      ];
      const drawScope = ([name, variables]: (typeof scopes)[number]): HTMLElement[] =>
        variables.length > 0 ? [h('h2', name), ...variables.map((variable) => drawVariable(variable, name))] : [];
      fill(locals, ...scopes.flatMap(drawScope));
      const rows = session ? [...expressions].map((expression) => drawWatched(expression, session)) : [];
      fill(watched, ...(await Promise.all(rows)));
    },
  };
}
