/** A row of tabs that the arrow keys move along. */

import { type Child, h } from './dom.ts';
import { adopt, css } from './theme.ts';

const STYLES = css`
  .tabcc-tabs {
    display: flex;
    flex-wrap: wrap;
    gap: 2px;
    min-width: 0;
  }
  .tabcc-tab {
    border-color: transparent;
    background: none;
    color: var(--quiet);
    &:hover {
      background: var(--hover);
    }
    &[aria-selected='true'] {
      border-color: var(--border);
      background: var(--background);
      color: var(--text);
    }
  }
  .tabcc-bar:has(> .tabcc-tabs) {
    flex-wrap: nowrap;
  }
`;

export interface Tabs<Name extends string> {
  readonly element: HTMLElement;
  readonly buttons: Record<Name, HTMLButtonElement>;
  /** Marks a tab as the chosen one, and calls nothing. */
  mark(name: Name): void;
}

export function createTabs<Name extends string>(
  parent: Element,
  label: string,
  tabs: Record<Name, Child>,
  choose: (name: Name) => void,
): Tabs<Name> {
  adopt(parent, STYLES);
  const names = Object.keys(tabs) as Name[];
  const button = (name: Name): HTMLButtonElement =>
    h('button.tabcc-tab', { type: 'button', role: 'tab', onclick: () => choose(name) }, tabs[name]);
  const buttons = Object.fromEntries(names.map((name) => [name, button(name)])) as Record<Name, HTMLButtonElement>;

  function onkeydown(event: KeyboardEvent): void {
    const at = names.findIndex((name) => buttons[name] === event.target);
    const moves: Partial<Record<string, number>> = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 };
    const next = names.at((moves[event.key] ?? NaN) % names.length);
    if (moves[event.key] === undefined || next === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    buttons[next].focus();
    choose(next);
  }

  const element = h(
    'div.tabcc-tabs',
    { role: 'tablist', ariaLabel: label, onkeydown },
    ...names.map((name) => buttons[name]),
  );
  parent.append(element);
  return {
    element,
    buttons,
    mark(chosen) {
      for (const name of names) {
        buttons[name].ariaSelected = String(name === chosen);
        buttons[name].tabIndex = name === chosen ? 0 : -1;
      }
    },
  };
}
