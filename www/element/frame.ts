/** One example in an iframe, described by the fragment of its URL: `code` for each block, and any attributes. */

import { h } from '../views/dom.ts';
import { adopt, css } from '../views/theme.ts';
import { TAG } from './blocks.ts';
import './index.ts';

const ATTRIBUTES = 'target flags args stdin command show files before after readonly terminal save'.split(' ');
const STYLES = css`
  :root {
    color-scheme: light dark;
  }
  body,
  ${TAG} {
    margin: 0;
  }
  pre {
    padding: 10px 14px;
    overflow: auto;
    border: 1px solid var(--border);
    border-radius: 8px;
    margin: 0 0 6px;
    background: var(--background);
    font: var(--code-size) / 20px var(--mono) !important;
  }
`;

function draw(): void {
  const given = new URLSearchParams(location.hash.slice(1));
  const example = document.createElement(TAG);
  for (const [name, value] of given) if (ATTRIBUTES.includes(name)) example.setAttribute(name, value);
  example.append(...given.getAll('code').map((text) => h('pre.tabcc', { tabIndex: 0 }, text)));
  document.body.replaceChildren(h('main', example));
}

adopt(document.body, STYLES);
addEventListener('hashchange', draw);
draw();
