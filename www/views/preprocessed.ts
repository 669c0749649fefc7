/** The preprocessor's output, with each header folded and each macro's tokens marked. */

import type { Preprocessed, Range, Token } from 'tabcc';
import { type Child, h } from './dom.ts';
import { baseName, count } from './format.ts';
import { highlight } from './highlight.ts';
import { Rows, gutter } from './rows.ts';
import { holds } from './selection.ts';
import { type StageHost, type StageView, fromUnit, stageView } from './stage.ts';
import { css, mount } from './theme.ts';

const MOST_TOKENS_IN_A_LINE = 500;

const STYLES = css`
  .tabcc-preprocessed {
    .tabcc-row.lit {
      background: none;
    }
    .tabcc-mark {
      border-radius: 0;
    }
    .made {
      border-bottom: 1px dotted var(--accent);
    }
    .fold {
      padding: 1px 8px;
      border-radius: 5px;
      background: var(--hover);
      cursor: pointer;
    }
  }
`;

interface Line {
  number: number;
  text: string;
  tokens: Token[];
  fold?: Preprocessed['includes'][number];
}

function linesOf({ text, includes, tokens }: Preprocessed, unfolded: Set<string>): Line[] {
  const texts = text.replace(/\n$/, '').split('\n');
  const lines: Line[] = [];
  let [next, include] = [0, 0];
  for (let number = 1; number <= texts.length; number++) {
    const fold = includes[include]?.first === number ? includes[include++] : undefined;
    if (fold) lines.push({ number, text: '', tokens: [], fold });
    if (fold && !unfolded.has(fold.header)) {
      number = fold.last;
      continue;
    }
    const line: Line = { number, text: texts[number - 1] ?? '', tokens: [] };
    for (let token; (token = tokens[next]) && token.line <= number; next++)
      if (token.line === number) line.tokens.push(token);
    lines.push(line);
  }
  return lines;
}

/** Tokens with the gaps between them, which are all spaces. */
export function drawTokens(
  tokens: Token[],
  draw: (token: Token, index: number) => Child,
  { indents = true, isLit }: { indents?: boolean; isLit?(token: Token): boolean },
): Child[] {
  let column = indents ? 1 : (tokens[0]?.column ?? 1);
  const parts = tokens.slice(0, MOST_TOKENS_IN_A_LINE).flatMap((token, index) => {
    const spaces = token.kind === 'pragma' ? '#pragma ' : ' '.repeat(token.column < column ? 1 : token.column - column);
    column = token.column + new TextEncoder().encode(token.text).length;
    const previous = tokens[index - 1];
    return [previous && isLit?.(previous) && isLit(token) ? h('span.tabcc-mark', spaces) : spaces, draw(token, index)];
  });
  return [...parts, tokens.length > MOST_TOKENS_IN_A_LINE && ' …'];
}

export function createPreprocessedView(parent: ParentNode, host: StageHost): StageView {
  const element = mount(parent, 'tabcc-preprocessed', STYLES);
  const unfolded = new Set<string>();
  let shown: Preprocessed | undefined;
  let last = 0;
  let selection: Range | undefined;
  const isLit = (token: Token): boolean => holds(selection, token.source);

  function drawToken(token: Token, index: number): HTMLElement {
    const span = h('span', { attributes: { 'data-token': String(index) } }, ...highlight(token.text, 'c'));
    span.classList.toggle('made', token.isFromMacro);
    span.classList.toggle('tabcc-mark', isLit(token));
    return span;
  }

  const rows = new Rows<Line>(element, {
    label: 'Preprocessed source',
    draw({ number, text, tokens, fold }) {
      if (fold) {
        const [arrow, length] = [unfolded.has(fold.header) ? '▾' : '▸', count(fold.last - fold.first + 1, 'line')];
        return [gutter('', last), h('span.fold', `${arrow} ${baseName(fold.header)} `, h('span.tabcc-quiet', length))];
      }
      if (tokens.length > 0) return [gutter(number, last), ...drawTokens(tokens, drawToken, { isLit })];
      return [gutter(number, last), ...(text.startsWith('# ') ? [h('span.tabcc-quiet', text)] : highlight(text, 'c'))];
    },
    isLit: (line) => line.tokens.some(isLit),
    onChoose({ tokens }, hit) {
      const source = tokens[Number(hit?.closest('[data-token]')?.getAttribute('data-token') ?? 0)]?.source;
      if (source) host.onSelect?.(source);
    },
    onActivate({ fold }) {
      if (!fold || !shown) return;
      if (!unfolded.delete(fold.header)) unfolded.add(fold.header);
      draw(shown);
    },
  });
  element.append(h('p.tabcc-caption', 'This is all that the compiler sees. Dotted tokens came from a macro.'));

  function draw(preprocessed: Preprocessed): void {
    const lines = linesOf((shown = preprocessed), unfolded);
    last = lines.at(-1)?.number ?? 0;
    rows.show(lines);
  }

  return stageView(element, {
    load: fromUnit(host, 'preprocessed'),
    draw,
    light(range) {
      selection = range;
      rows.light();
    },
  });
}
