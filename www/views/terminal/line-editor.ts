/** Edits one command line, with the usual keys of a shell: arrows, history, Tab, and Ctrl with A, E, K, U, W and L. */

import type { Terminal } from '@xterm/xterm';
import type { Completions } from './completion.ts';

const MOST_HISTORY = 200;
const MOST_LISTED = 200;
// eslint-disable-next-line no-control-regex -- one key: an escape sequence, a control character or a run of text
const KEY = /^(?:\x1b(?:\[[\d;]*.|O.|.)?|\r\n|[\0-\x1f\x7f]|[^\0-\x1f\x7f]+)/su;
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\uff01-\uff60]/u;

export interface LineEvents {
  submit(line: string): void;
  /** Ctrl-C. */
  interrupt(): void;
  /** Ctrl-D on an empty line. */
  end(): void;
  complete(beforeCursor: string): Promise<Completions>;
}

function widthOf(letters: string[]): number {
  return letters.reduce((sum, letter) => sum + (/\p{M}/u.test(letter) ? 0 : WIDE.test(letter) ? 2 : 1), 0);
}

export class LineEditor {
  isActive = false;
  #prompt = '';
  #letters: string[] = [];
  #cursor = 0;
  /** How many rows the cursor is below the prompt. */
  #row = 0;
  /** The place in the history, and the new line that was left to go there. */
  #recalled = 0;
  #draft: string[] = [];

  constructor(
    private readonly terminal: Terminal,
    private readonly history: string[],
    private readonly events: LineEvents,
  ) {}

  start(prompt: string): void {
    [this.isActive, this.#prompt, this.#letters, this.#cursor, this.#row] = [true, prompt, [], 0, 0];
    this.#recalled = this.history.length;
    // Output that did not end its line keeps it.
    if (this.terminal.buffer.active.cursorX > 0) this.terminal.write('\r\n');
    this.#draw();
  }

  stop(): void {
    this.isActive = false;
  }

  /** Submits a line in place of whatever has been typed. */
  enter(line: string): void {
    this.#letters = [...line];
    this.#submit();
  }

  /** Gives back what comes after the end of the line. */
  type(data: string): string {
    let rest = data;
    while (rest !== '' && this.isActive) {
      const key = KEY.exec(rest)?.[0] ?? rest;
      rest = rest.slice(key.length);
      this.#press(key);
    }
    return rest;
  }

  #press(key: string): void {
    const [cursor, length] = [this.#cursor, this.#letters.length];
    const [before, after] = [this.#letters.slice(0, cursor).join(''), this.#letters.slice(cursor).join('')];
    const wordStart = [...before.replace(/\S*\s*$/, '')].length;
    const wordEnd = length - [...after.replace(/^\s*\S*/, '')].length;
    const actions: [keys: string[], action: () => void][] = [
      [['\r', '\n', '\r\n'], () => this.#submit()],
      [['\x03'], () => (this.#leave('^C'), this.events.interrupt())],
      [length === 0 ? ['\x04'] : [], () => (this.#leave(), this.events.end())],
      [['\t'], () => void this.#complete()],
      [['\x7f', '\b'], () => this.#replace(Math.max(0, cursor - 1), cursor)],
      [['\x1b[3~', '\x04'], () => this.#replace(cursor, cursor + 1)],
      [['\x17', '\x1b\x7f'], () => this.#replace(wordStart, cursor)],
      [['\x15'], () => this.#replace(0, cursor)],
      [['\x0b'], () => this.#replace(cursor, length)],
      [['\x1b[D', '\x1bOD', '\x02'], () => this.#move(cursor - 1)],
      [['\x1b[C', '\x1bOC', '\x06'], () => this.#move(cursor + 1)],
      [['\x1b[1;5D', '\x1b[1;3D', '\x1bb'], () => this.#move(wordStart)],
      [['\x1b[1;5C', '\x1b[1;3C', '\x1bf'], () => this.#move(wordEnd)],
      [['\x1b[H', '\x1bOH', '\x01'], () => this.#move(0)],
      [['\x1b[F', '\x1bOF', '\x05'], () => this.#move(length)],
      [['\x1b[A', '\x1bOA', '\x10'], () => this.#recall(-1)],
      [['\x1b[B', '\x1bOB', '\x0e'], () => this.#recall(1)],
      [['\x0c'], () => this.#restart('\x1b[2J\x1b[H')],
    ];
    const action = actions.find(([keys]) => keys.includes(key))?.[1];
    if (action) action();
    else if (key >= ' ') this.#replace(cursor, cursor, key);
  }

  #move(to: number): void {
    this.#cursor = Math.max(0, Math.min(to, this.#letters.length));
    this.#draw();
  }

  #replace(from: number, to: number, text = ''): void {
    this.#letters = [...this.#letters.slice(0, from), ...text, ...this.#letters.slice(to)];
    this.#move(from + [...text].length);
  }

  #recall(step: number): void {
    const next = this.#recalled + step;
    if (next < 0 || next > this.history.length) return;
    if (this.#recalled === this.history.length) this.#draft = this.#letters;
    this.#recalled = next;
    this.#letters = [...(this.history[next] ?? this.#draft)];
    this.#move(Infinity);
  }

  async #complete(): Promise<void> {
    const [letters, cursor] = [this.#letters, this.#cursor];
    const { names, addition } = await this.events.complete(letters.slice(0, cursor).join(''));
    if (!this.isActive || this.#letters !== letters || this.#cursor !== cursor) return;
    if (addition !== '' || names.length === 0) return this.#replace(cursor, cursor, addition);
    const listed = names.slice(0, MOST_LISTED).map((name) => name.replace(/\p{Cc}/gu, '?'));
    const width = Math.max(...listed.map((name) => name.length)) + 2;
    const perRow = Math.max(1, Math.floor(this.terminal.cols / width));
    const cells = listed.map((name, index) => (index % perRow === 0 ? '\r\n' : '') + name.padEnd(width - 1) + ' ');
    this.#move(Infinity);
    this.#cursor = cursor;
    this.#restart(`${cells.join('')}\r\n`);
  }

  /** Writes something that leaves the cursor on a fresh row, and draws the line again there. */
  #restart(text: string): void {
    this.terminal.write(text);
    this.#row = 0;
    this.#draw();
  }

  #leave(mark = ''): void {
    this.#move(Infinity);
    this.terminal.write(`${mark}\r\n`);
    this.isActive = false;
  }

  #submit(): void {
    const line = this.#letters.join('');
    if (line.trim() !== '' && line !== this.history.at(-1)) this.history.push(line);
    this.history.splice(0, this.history.length - MOST_HISTORY);
    this.#leave();
    this.events.submit(line);
  }

  #draw(): void {
    const { cols } = this.terminal;
    // eslint-disable-next-line no-control-regex -- colours take no room
    const start = widthOf([...this.#prompt.replace(/\x1b\[[\d;]*m/g, '')]);
    const [at, end] = [start + widthOf(this.#letters.slice(0, this.#cursor)), start + widthOf(this.#letters)];
    const up = (rows: number): string => (rows > 0 ? `\x1b[${rows}A` : '');
    const row = Math.floor(at / cols);
    // The space makes a line that exactly fills its row wrap now.
    const line = `${this.#prompt}${this.#letters.join('')}${end % cols === 0 ? ' ' : ''}`;
    this.terminal.write(`${up(this.#row)}\r\x1b[J${line}${up(Math.floor(end / cols) - row)}\x1b[${(at % cols) + 1}G`);
    this.#row = row;
  }
}
