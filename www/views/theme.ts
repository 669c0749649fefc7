/** The styles that all views share. A page themes them by setting the `--tabcc-*` variables. */

/** Marks text as CSS, for formatters. */
export const css = String.raw;

const THEME = css`
  .tabcc {
    --background: var(--tabcc-background, light-dark(#ffffff, #16181d));
    --panel: var(--tabcc-panel, light-dark(#f5f6f8, #1e2128));
    --border: var(--tabcc-border, light-dark(#dcdfe5, #333843));
    --text: var(--tabcc-text, light-dark(#1c2028, #e3e6ec));
    --quiet: var(--tabcc-quiet, light-dark(#555d6b, #a6aebc));
    --accent: var(--tabcc-accent, light-dark(#2453c9, #8fb2ff));
    --on-accent: var(--tabcc-on-accent, light-dark(#ffffff, #10182b));
    --lit: var(--tabcc-highlight, light-dark(#ffeaa3, #4a3e12));
    --error: var(--tabcc-error, light-dark(#b3202c, #ff9a9a));
    --warning: var(--tabcc-warning, light-dark(#825000, #f0c064));
    --success: var(--tabcc-success, light-dark(#136c34, #74d492));
    --keyword: var(--tabcc-keyword, light-dark(#7c2fb8, #d4aeff));
    --string: var(--tabcc-string, light-dark(#136c34, #8fdba5));
    --number: var(--tabcc-number, light-dark(#9c4200, #ffb782));
    --name: var(--tabcc-name, light-dark(#09627a, #76d2e8));
    --mono: var(
      --tabcc-code-font,
      ui-monospace,
      'SF Mono',
      'Cascadia Mono',
      Menlo,
      Consolas,
      'DejaVu Sans Mono',
      monospace
    );
    --code-size: var(--tabcc-code-size, 13px);
    --sans: var(--tabcc-font, system-ui, sans-serif);
    --hover: color-mix(in srgb, var(--text) 7%, transparent);
    --lit-edge: light-dark(#c99700, #d9b53f);
    color: var(--text);
    font: 13px/1.5 var(--sans);
    text-align: left;
  }
  .tabcc-view {
    position: relative;
    display: flex;
    flex-direction: column;
    height: 100%;
    max-height: var(--tabcc-max-height, none);
    min-width: 0;
    min-height: 0;
    background: var(--background);
    container-type: inline-size;
  }
  :where(.tabcc),
  :where(.tabcc) * {
    box-sizing: border-box;
    scrollbar-width: thin;
    scrollbar-color: color-mix(in srgb, var(--quiet) 45%, transparent) transparent;
  }
  .tabcc[hidden],
  .tabcc [hidden] {
    display: none !important;
  }
  :where(.tabcc) {
    :where(button, select, input) {
      color: inherit;
      font: inherit;
    }
    :where(button, select) {
      min-height: 26px;
      padding: 0 9px;
      border: 1px solid var(--border);
      border-radius: 6px;
      background: var(--background);
      white-space: nowrap;
      cursor: pointer;
    }
    :where(select) {
      padding: 0 4px;
    }
    :where(button) {
      display: inline-flex;
      align-items: center;
      gap: 6px;
    }
    :where(button:enabled:hover, select:enabled:hover) {
      background: color-mix(in srgb, var(--text) 7%, var(--background));
    }
    :where(:disabled) {
      opacity: 0.45;
      cursor: default;
    }
    :where(:focus-visible) {
      outline: 2px solid var(--accent);
      outline-offset: -2px;
    }
    :where(code, pre) {
      margin: 0;
      font: var(--code-size) / 20px var(--mono);
      font-variant-ligatures: none;
    }
    :where(h2, h3, p, ul, ol) {
      margin: 0;
    }
  }
  .tabcc-plain {
    border-color: transparent;
    background: none;
    &:enabled:hover {
      background: var(--hover);
    }
  }
  .tabcc-icon {
    flex: none;
    width: 16px;
    height: 16px;
    fill: none;
    stroke: currentColor;
    stroke-width: 1.5;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
  .tabcc-bar {
    display: flex;
    flex: none;
    flex-wrap: wrap;
    align-items: center;
    gap: 4px 8px;
    min-height: 37px;
    padding: 4px 8px;
    border-bottom: 1px solid var(--border);
    background: var(--panel);
  }
  .tabcc-end {
    display: flex;
    flex: none;
    align-items: center;
    gap: 2px;
    margin-left: auto;
  }
  .tabcc-check {
    display: inline-flex;
    align-items: center;
    gap: 5px;
    min-height: 26px;
    white-space: nowrap;
    cursor: pointer;
    input {
      margin: 0;
      accent-color: var(--accent);
    }
  }
  .tabcc-caption {
    flex: none;
    min-height: 31px;
    padding: 5px 12px;
    border-top: 1px solid var(--border);
    background: var(--panel);
    color: var(--quiet);
    code {
      margin-right: 8px;
      color: var(--text);
      font-weight: 600;
    }
  }
  .tabcc-page {
    flex: 1;
    min-height: 0;
    padding: 14px 16px 20px;
    overflow: auto;
    h2 {
      font-size: 13px;
      font-weight: 600;
    }
  }
  .tabcc-empty {
    max-width: 440px;
    margin: auto;
    padding: 24px;
    color: var(--quiet);
    text-align: center;
  }
  .tabcc-notice {
    /* It floats, so that an error in a half-typed line does not shift what is under it. */
    z-index: 2;
    height: 0;
    text-align: right;
    pointer-events: none;
    span {
      display: inline-block;
      margin: 8px 14px;
      padding: 3px 12px;
      border: 1px solid color-mix(in srgb, var(--warning) 45%, transparent);
      border-radius: 14px;
      background: color-mix(in srgb, var(--warning) 10%, var(--background));
      color: var(--warning);
    }
  }
  .tabcc-unseen {
    position: absolute;
    width: 1px;
    height: 1px;
    overflow: hidden;
    clip-path: inset(50%);
    white-space: nowrap;
  }
  .tabcc-quiet,
  .tabcc-comment {
    color: var(--quiet);
  }
  .tabcc-keyword {
    color: var(--keyword);
  }
  .tabcc-string {
    color: var(--string);
  }
  .tabcc-number {
    color: var(--number);
  }
  .tabcc-name {
    color: var(--name);
  }
  .tabcc-directive {
    color: var(--accent);
  }
  .tabcc-label {
    font-weight: 600;
  }
  .tabcc-mark {
    border-radius: 3px;
    background: var(--lit);
    color: inherit;
  }
  .tabcc-band {
    background: light-dark(hsl(var(--hue) 85% 55% / 0.1), hsl(var(--hue) 70% 60% / 0.12));
  }
`;

export const HUES = [212, 150, 330, 265, 185, 15, 95];

/** The hue that stands for a source line, in the editor and in the assembly alike. */
export function hueOf(line: number): string {
  return String(HUES[line % HUES.length]);
}

const sheets = new Map<string, CSSStyleSheet>();

/** Adds styles to the document or shadow root that holds `node`, once. */
export function adopt(node: Node, ...styles: string[]): void {
  const root = node.getRootNode();
  if (!(root instanceof Document || root instanceof ShadowRoot)) {
    throw new Error("tabcc: a view's parent must be in the document or in a shadow root");
  }
  for (const text of [THEME, ...styles]) {
    let sheet = sheets.get(text);
    if (!sheet) {
      sheets.set(text, (sheet = new CSSStyleSheet()));
      sheet.replaceSync(text);
    }
    if (!root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
  }
}

/** Adds a view's outer element to `parent`. It fills a parent that has a height, and otherwise fits its contents. */
export function mount(parent: ParentNode, name: string, ...styles: string[]): HTMLDivElement {
  adopt(parent, ...styles);
  return parent.appendChild(Object.assign(document.createElement('div'), { className: `tabcc tabcc-view ${name}` }));
}
