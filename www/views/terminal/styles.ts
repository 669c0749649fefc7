/** The terminal's layout and colours. */

import type { ITheme } from '@xterm/xterm';
import { h } from '../dom.ts';
import { css } from '../theme.ts';

export const STYLES = css`
  .tabcc-terminal {
    padding: 8px 0 4px 14px;
    .screen {
      flex: 1 1 var(--tabcc-terminal-height, 16em);
      min-height: 0;
      overflow: hidden;
      font: var(--code-size) var(--mono);
    }
    .xterm,
    .xterm-screen {
      position: relative;
      outline: none;
      cursor: text;
      user-select: none;
    }
    .xterm-helpers,
    .xterm-helper-textarea,
    .xterm-char-measure-element,
    .xterm-accessibility,
    .composition-view,
    .live-region {
      position: absolute;
      top: 0;
    }
    .xterm-helper-textarea {
      width: 0;
      height: 0;
      padding: 0;
      overflow: hidden;
      border: 0;
      opacity: 0;
      font-size: 16px;
      resize: none;
    }
    .xterm-char-measure-element {
      visibility: hidden;
      line-height: normal;
    }
    .composition-view {
      z-index: 1;
      background: var(--panel);
      white-space: nowrap;
      &:not(.active) {
        display: none;
      }
    }
    .xterm-accessibility {
      inset: 0;
      opacity: 0;
      white-space: pre;
      pointer-events: none;
    }
    .live-region {
      width: 1px;
      height: 1px;
      overflow: hidden;
    }
    .xterm-underline-1 {
      text-decoration: underline;
    }
    .scrollbar {
      cursor: default;
      &.invisible {
        opacity: 0;
        pointer-events: none;
      }
    }
  }
`;

const COLOURS = {
  background: 'background',
  foreground: 'text',
  cursor: 'accent',
  cursorAccent: 'background',
  selectionBackground: 'lit',
  black: 'quiet',
  red: 'error',
  green: 'success',
  yellow: 'warning',
  blue: 'accent',
  magenta: 'keyword',
  cyan: 'name',
  white: 'text',
};

/** xterm.js needs plain colours, which only the browser can work out from the variables. */
export function themeOf(view: HTMLElement): ITheme {
  const probe = view.appendChild(h('span'));
  const entries = Object.entries(COLOURS).flatMap(([name, variable]) => {
    probe.style.color = `var(--${variable})`;
    const { color } = getComputedStyle(probe);
    return [name, `bright${name.charAt(0).toUpperCase()}${name.slice(1)}`].map((key) => [key, color]);
  });
  probe.remove();
  return Object.fromEntries(entries) as ITheme;
}
