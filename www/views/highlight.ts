/** Colours one line of code that a tool wrote. The editor has real parsers; these lines need none. */

import { h } from './dom.ts';

/** A longer line is cut, since a browser is slow to lay it out. */
const LONGEST_LINE = 2000;

const C_KEYWORDS =
  'auto break case char const continue default do double else enum extern float for goto if inline int long ' +
  'register restrict return short signed sizeof static struct switch typedef union unsigned void volatile while ' +
  '_Alignas _Alignof _Atomic _Bool _Complex _Generic _Noreturn _Static_assert _Thread_local __attribute__ asm';

export const REGISTER = String.raw`%\w+|\b(?:[re]?(?:[a-d]x|[sd]i|[sb]p|ip)|[a-d][lh]|[sd]il|r\d+[dwb]?|[xy]mm\d+|[xwbhsdqv]\d\d?|[xw]zr|lr|fp)\b`;
const STRING = String.raw`"(?:[^"\\]|\\.)*"`;

/** The name of each group is the class of what it matches. */
const PATTERNS = {
  c: String.raw`(?<directive>^\s*#\s*\w+)|(?<comment>//.*|/\*.*?(?:\*/|$))|(?<string>${STRING}|'(?:[^'\\]|\\.)+')|(?<number>\b\d[\w.]*)|(?<keyword>\b(?:${C_KEYWORDS.replaceAll(' ', '|')})\b)`,
  assembly: String.raw`(?<string>${STRING})|(?<comment>(?:^#|#\s|//).*|<.*>)|(?<label>^[\w.$]+:)|(?<directive>^\s*\.\w+)|(?<keyword>^\s*(?:(?:rep\w*|lock) )?[a-z][\w.]*)|(?<name>${REGISTER})|(?<number>(?<![\w.])[$#]?-?\d\w*)`,
  ir: String.raw`(?<comment>;.*)|(?<label>^\w+.*:$)|(?<name>\b[vs]\d+\b|%\w+)|(?<number>\b\d[\w.]*)|(?<keyword>(?<==\s)[a-z][\w.]*|^\s+[a-z][\w.]*)`,
};

export type Language = keyof typeof PATTERNS;

const compiled = new Map<Language, RegExp>();

export function highlight(line: string, language: Language): (Node | string)[] {
  if (line.length > LONGEST_LINE) return [...highlight(line.slice(0, LONGEST_LINE), language), '…'];
  const pattern = compiled.get(language) ?? new RegExp(PATTERNS[language], 'g');
  compiled.set(language, pattern);
  const parts: (Node | string)[] = [];
  let end = 0;
  for (const match of line.matchAll(pattern)) {
    const [kind] = Object.entries(match.groups ?? {}).find(([, text]) => text !== undefined) ?? [];
    parts.push(line.slice(end, match.index), h(`span.tabcc-${kind ?? ''}`, match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, line.slice(end)];
}
