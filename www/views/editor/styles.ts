/** The editor's look. The selectors start with two classes so as to outweigh CodeMirror's own. */

import { HUES, css } from '../theme.ts';

const TINTS = HUES.map((hue) => `.tabcc-editor .hue-${hue} { --hue: ${hue} }`).join('\n');

export const STYLES =
  TINTS +
  css`
    .tabcc-view.tabcc-editor .cm-editor {
      flex: 1 1 auto;
      min-height: 0;
      outline: none;
      .cm-scroller {
        flex: 1;
        font: calc(var(--code-size) + 1px) / 1.55 var(--mono);
        font-variant-ligatures: none;
      }
      .cm-content {
        padding: 10px 0;
        caret-color: var(--text);
        outline: none;
      }
      .cm-line {
        padding: 0 12px 0 8px;
      }
      .cm-gutters {
        border: none;
        background: var(--background);
        color: var(--quiet);
      }
      .cm-lineNumbers .cm-gutterElement {
        min-width: 3ch;
        padding: 0 6px 0 2px;
      }
      .cm-activeLineGutter {
        background: none;
      }
      &.cm-focused .cm-activeLineGutter {
        color: var(--text);
        font-weight: 600;
      }
      .cm-matchingBracket {
        border-radius: 2px;
        background: color-mix(in srgb, var(--accent) 18%, transparent);
      }
      .cm-specialChar {
        color: var(--error);
      }
      .cm-searchMatch {
        background: var(--lit);
      }
      .cm-searchMatch-selected {
        outline: 1px solid var(--lit-edge);
      }
      .cm-panels {
        z-index: 2;
        border-color: var(--border);
        background: var(--panel);
        color: var(--text);
      }
      .cm-button,
      .cm-textfield {
        border: 1px solid var(--border);
        border-radius: 6px;
        background: var(--background);
        font-size: 12px;
      }
      .cm-lintRange {
        padding: 0;
        background: none;
        text-decoration: underline wavy var(--warning) 1px;
        text-decoration-skip-ink: none;
        text-underline-offset: 3px;
      }
      .cm-lintRange-error {
        text-decoration-color: var(--error);
      }
      .cm-tooltip {
        max-width: min(460px, 92vw);
        overflow: auto;
        border: 1px solid var(--border);
        border-radius: 8px;
        background: var(--background);
        box-shadow: 0 6px 24px #0003;
      }
      .cm-diagnostic {
        padding: 8px 12px;
        border-left: 3px solid var(--warning);
      }
      .cm-diagnostic-error {
        border-left-color: var(--error);
      }
      .cm-diagnosticAction {
        margin: 6px 0 0;
        padding: 0 9px;
        border-radius: 6px;
        background: var(--accent);
        color: var(--on-accent);
      }
      .breakpoints .cm-gutterElement {
        display: grid;
        place-items: center end;
        width: 18px;
        cursor: pointer;
        &:hover:empty::before {
          content: '';
          opacity: 0.35;
        }
      }
      .breakpoint,
      .breakpoints .cm-gutterElement::before {
        width: 10px;
        height: 10px;
        border-radius: 50%;
        background: light-dark(#d92d3a, #ff6b6b);
      }
      .cm-line.stop {
        background: color-mix(in srgb, var(--success) 14%, transparent);
        box-shadow: inset 3px 0 var(--success);
      }
      .cm-line.crash {
        background: color-mix(in srgb, var(--error) 12%, transparent);
        box-shadow: inset 3px 0 var(--error);
      }
      .layout {
        padding: 10px 12px;
        .strip {
          display: flex;
          gap: 1px;
          height: 18px;
          margin: 8px 0;
          overflow: hidden;
          border-radius: 4px;
        }
        .member {
          background: hsl(var(--hue) 65% 60%);
        }
        .padding {
          background: repeating-linear-gradient(-45deg, var(--quiet) 0 1px, var(--panel) 1px 4px);
        }
        td i {
          display: inline-block;
          width: 10px;
          height: 10px;
          margin-right: 6px;
          border-radius: 2px;
        }
        table {
          width: 100%;
          border-spacing: 0;
          font: 12px/20px var(--mono);
          white-space: nowrap;
        }
        th {
          color: var(--quiet);
          font: 12px/20px var(--sans);
          text-align: left;
        }
        :is(td, th):not(:last-child) {
          padding-right: 14px;
        }
      }
    }
  `;
