/** A program's output, with a line for its input. It keeps only the newest text, so a flood cannot stall the page. */

import { VERBATIM, fill, h } from './dom.ts';
import { asShown } from './output-text.ts';
import { css, mount } from './theme.ts';

const MOST_CHARACTERS = 40_000;
const END_OF_INPUT = '\x04';
const INTERRUPT = '\x03';

const STYLES = css`
  .tabcc-output {
    .scroller {
      display: flex;
      flex: 1 1 auto;
      flex-direction: column;
      min-height: 0;
      overflow: auto;
    }
    pre {
      padding: 10px 14px;
      white-space: pre-wrap;
      overflow-wrap: anywhere;
      &:empty {
        padding: 0;
      }
    }
    .scroller:has(pre:not(:empty), .after > *) > .tabcc-empty {
      display: none;
    }
    .report {
      color: var(--error);
    }
    .note {
      color: var(--quiet);
    }
    form {
      display: flex;
      gap: 6px;
      padding: 6px 8px;
      border-top: 1px solid var(--border);
      background: var(--panel);
    }
    input {
      flex: 1;
      min-width: 0;
      padding: 0 8px;
      border: 1px solid var(--border);
      border-radius: 6px;
      background: var(--background);
      font: var(--code-size) var(--mono);
      @media (pointer: coarse) {
        /* A phone zooms in on a smaller field. */
        font-size: 16px;
      }
    }
  }
`;

/** `report` is for the emulator's account of a crash, and `note` for the page's own remarks. */
export type OutputKind = 'program' | 'report' | 'note';

export interface OutputOptions {
  /** Shown until there has been output, or a `clear`. */
  placeholder?: string;
}

export interface OutputView {
  readonly element: HTMLElement;
  /** A place under the text for a page's own elements. `clear` empties it. */
  readonly after: HTMLElement;
  /** With `isFresh`, the placeholder comes back. */
  clear(isFresh?: boolean): void;
  /** Bytes may end in the middle of a character. Anything but a program's output starts a line of its own. */
  write(output: string | Uint8Array, kind?: OutputKind): void;
  /** Takes back some lines that the program wrote, if they are still there. */
  remove(lines: string): void;
  /** Shows the input line, for a process that was spawned with `terminal`. Without a process, hides it. */
  connect(process?: { write(input: string): void }): void;
  focusInput(): void;
}

function render(output: string): (Node | string)[] {
  return asShown(output).map(({ text, style }) => (Object.keys(style).length > 0 ? h('span', { style }, text) : text));
}

export function createOutput(parent: ParentNode, { placeholder = '' }: OutputOptions = {}): OutputView {
  const element = mount(parent, 'tabcc-output', STYLES);
  let runs: { kind: OutputKind; text: string; drawn?: HTMLElement }[] = [];
  let decoder = new TextDecoder();
  let [isCut, isDue] = [false, false];
  let program: { write(input: string): void } | undefined;

  const log = h('pre');
  const after = h('div.after');
  const hint = h('p.tabcc-empty', { hidden: placeholder === '' }, placeholder);
  const scroller = h('div.scroller', { tabIndex: 0 }, h('div', { role: 'log', ariaLabel: 'Output' }, log, after), hint);
  const input = h('input', { ariaLabel: 'Program input', placeholder: 'Type input, then Enter', attributes: VERBATIM });
  const finish = h('button', { type: 'button', title: 'Ctrl+D', onclick: () => send(END_OF_INPUT) }, 'End input');
  const form = h('form', { hidden: true }, input, finish);
  element.append(scroller, form);

  function send(ending: string): void {
    program?.write(input.value + ending);
    input.value = '';
  }

  form.onsubmit = (event): void => {
    event.preventDefault();
    send('\n');
  };
  // The field would turn the line breaks into spaces.
  input.onpaste = (event): void => {
    const pasted = event.clipboardData?.getData('text').replace(/\r\n?/g, '\n') ?? '';
    if (!pasted.includes('\n')) return;
    event.preventDefault();
    const { value, selectionStart, selectionEnd } = input;
    const text = value.slice(0, selectionStart ?? 0) + pasted + value.slice(selectionEnd ?? 0);
    const end = text.lastIndexOf('\n') + 1;
    program?.write(text.slice(0, end));
    input.value = text.slice(end);
  };
  input.onkeydown = (event): void => {
    // A site's own hotkeys must not take what is typed here.
    if (event.key.length === 1 && !event.ctrlKey && !event.metaKey) event.stopPropagation();
    const isCopying = input.selectionStart !== input.selectionEnd;
    if (!event.ctrlKey || !(event.key === 'd' || (event.key === 'c' && !isCopying))) return;
    event.preventDefault();
    send(event.key === 'd' ? END_OF_INPUT : INTERRUPT);
  };

  function draw(): void {
    isDue = false;
    const wasAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
    for (const run of runs) {
      const [drawn, nodes] = [(run.drawn ??= h(`span.${run.kind}`)), render(run.text)];
      const [before, now] = [drawn.textContent ?? '', nodes[0]];
      // A screen reader speaks what is added, so text that only grew is not replaced.
      if (nodes.length === 1 && typeof now === 'string' && now.startsWith(before))
        drawn.append(now.slice(before.length));
      else fill(drawn, ...nodes);
    }
    const wanted = runs.flatMap((run) => run.drawn ?? []);
    if (isCut) fill(log, h('span.note', '[earlier output is not shown]\n'), ...wanted);
    else log.append(...wanted.slice(log.childElementCount));
    if (wasAtEnd) scroller.scrollTop = scroller.scrollHeight;
  }

  function drawSoon(): void {
    if (!isDue) requestAnimationFrame(draw);
    isDue = true;
  }

  function trim(): void {
    let room = MOST_CHARACTERS;
    for (const run of runs.toReversed()) {
      isCut ||= run.text.length > room;
      run.text = run.text.slice(Math.max(0, run.text.length - room));
      room -= run.text.length;
    }
    runs = runs.filter((run) => run.text !== '');
  }

  return {
    element,
    after,
    clear(isFresh = false) {
      hint.hidden = !isFresh || placeholder === '';
      [runs, isCut, decoder] = [[], false, new TextDecoder()];
      fill(log);
      fill(after);
    },
    write(output, kind = 'program') {
      let text = typeof output === 'string' ? output : decoder.decode(output, { stream: true });
      if (text === '') return;
      const last = runs.at(-1);
      if (kind !== 'program') text = `${last?.text.endsWith('\n') === false ? '\n' : ''}${text.trimEnd()}\n`;
      if (last?.kind === kind) last.text += text;
      else runs.push({ kind, text });
      trim();
      drawSoon();
    },
    remove(lines) {
      // A terminal adds the carriage returns.
      for (const run of runs) run.text = run.text.replace(lines, '').replace(lines.replaceAll('\n', '\r\n'), '');
      drawSoon();
    },
    connect(process) {
      program = process;
      form.hidden = !process;
    },
    focusInput: () => input.focus({ preventScroll: true }),
  };
}
