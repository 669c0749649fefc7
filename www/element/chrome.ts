/** The frame around an example, which is all that is drawn until a reader uses it. */

import { h } from '../views/dom.ts';
import { icon } from '../views/icons.ts';
import { adopt, css } from '../views/theme.ts';

const STYLES = css`
  :host {
    display: block;
    margin: 1em 0;
  }
  :host([hidden]) {
    display: none;
  }
  .box {
    --tabcc-max-height: var(--tabcc-example-height, 420px);
    overflow: hidden;
    border: 1px solid var(--border);
    border-radius: var(--tabcc-radius, 8px);
    background: var(--background);
  }
  .actions {
    border-bottom: none;
  }
  .source:has(*) + .actions,
  .results > * {
    border-top: 1px solid var(--border);
  }
  .run {
    border-color: var(--accent);
    background: var(--accent);
    color: var(--on-accent);
    font-weight: 600;
    &:enabled:hover {
      background: color-mix(in srgb, var(--text) 15%, var(--accent));
    }
  }
  .tabcc-terminal {
    height: 260px;
  }
`;

export interface Chrome {
  /** The page's own code blocks. */
  page: HTMLSlotElement;
  source: HTMLElement;
  results: HTMLElement;
  run: HTMLButtonElement;
  edit: HTMLButtonElement;
  reset: HTMLButtonElement;
  status: HTMLElement;
}

export function createChrome(root: ShadowRoot): Chrome {
  adopt(root, STYLES);
  const chrome = {
    page: h('slot'),
    source: h('div.source'),
    results: h('div.results'),
    run: h('button.run', { type: 'button' }, icon('play'), 'Run'),
    edit: h('button', { type: 'button' }, icon('pencil'), 'Edit'),
    reset: h('button', { type: 'button', hidden: true }, icon('undo'), 'Reset'),
    status: h('span.tabcc-quiet', { role: 'status' }),
  };
  const actions = h('div.tabcc-bar.actions', chrome.run, chrome.edit, chrome.reset, chrome.status);
  const box = h(
    'div.tabcc.box',
    { role: 'group', ariaLabel: 'Runnable example' },
    chrome.source,
    actions,
    chrome.results,
  );
  // A theme's hotkeys see only the element, and so cannot tell that a reader is typing in it.
  for (const type of ['keydown', 'keyup', 'keypress']) box.addEventListener(type, (event) => event.stopPropagation());
  root.append(chrome.page, box);
  return chrome;
}
