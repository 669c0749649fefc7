/** What a terminal would show of a program's output. It follows colours and moves within a line, and drops the rest. */

/** Nearly all of a flood is these, which need not be taken a letter at a time. */
const PLAIN_LINES = String.raw`(?<=^|\n)((?:[^\x1b\r\n\b]*\r?\n)+)`;
const CONTROL_SEQUENCE = String.raw`\x1b\[([0-?]*)[ -/]*([@-~])`;
const OTHER_ESCAPE = String.raw`\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]?`;
const TOKEN = new RegExp(String.raw`${PLAIN_LINES}|${CONTROL_SEQUENCE}|${OTHER_ESCAPE}|[\r\n\b]|[^\x1b\r\n\b]+`, 'g');
const COLOURS = ['quiet', 'error', 'success', 'warning', 'accent', 'keyword', 'name', 'text'];
const PLAIN: Style = {};

/** CSS properties. */
type Style = Record<string, string>;

export interface Styled {
  text: string;
  style: Style;
}

/** `codes` are those of one "select graphic rendition" sequence. */
function restyled(style: Style, codes: string): Style {
  const known = codes.replace(/\b([34])8;(5;\d+|2;\d+;\d+;\d+)/g, '$19').split(';');
  return known.map(Number).reduce((before, code) => {
    const colour = code === 39 ? 'text' : (COLOURS[code - 30] ?? COLOURS[code - 90]);
    if (code === 1 || code === 22) return { ...before, 'font-weight': code === 1 ? '600' : 'normal' };
    return code === 0 ? PLAIN : colour ? { ...before, color: `var(--${colour})` } : before;
  }, style);
}

export function asShown(output: string): Styled[] {
  const shown: Styled[] = [];
  /** The current line, a letter at a time. */
  let line: Styled[] = [];
  let [column, style] = [0, PLAIN];

  function finishLine(): void {
    for (const letter of line) {
      const last = shown.at(-1);
      if (last?.style === letter.style) last.text += letter.text;
      else shown.push(letter);
    }
    [line, column] = [[], 0];
  }

  for (const [token, plainLines, parameters = '', action] of output.matchAll(TOKEN)) {
    if (plainLines || token === '\n') {
      line.push({ text: token.replaceAll('\r', ''), style });
      finishLine();
    } else if (token === '\r') column = 0;
    else if (token === '\b') column = Math.max(0, column - 1);
    else if (action === 'm') style = restyled(style, parameters);
    else if (action === 'K' && Number(parameters) === 0) line.length = column;
    else if (action === 'K' && parameters === '2') line = Array.from({ length: column }, () => ({ text: ' ', style }));
    else if (action === 'J' && parameters === '2') [shown.length, line, column] = [0, [], 0];
    else if (!token.startsWith('\x1b')) for (const text of token) line[column++] = { text, style };
  }
  finishLine();
  return shown;
}
