/**
 * A terminal on the toolchain's files. One interactive `sh` runs in it, so variables, `cd` and jobs last.
 * Neither it nor `gdb` has a line editor, so while one prompts, the keys go to ours. Escape and then Tab moves the
 * focus on.
 */

import { FitAddon } from '@xterm/addon-fit';
import { Terminal } from '@xterm/xterm';
import type { Process, Toolchain } from 'tabcc';
import { h } from './dom.ts';
import { completions } from './terminal/completion.ts';
import { documentWithoutStyleTags } from './terminal/document.ts';
import { takeKeys } from './terminal/keys.ts';
import { LineEditor, type LineEvents } from './terminal/line-editor.ts';
import { pacedWriter } from './terminal/pacing.ts';
import { ShellInput } from './terminal/shell-input.ts';
import { STYLES, themeOf } from './terminal/styles.ts';
import { mount } from './theme.ts';

const HOME = '/home/user';
/** The shell's prompts are only this sequence, which carries the working directory of a first prompt. */
const PROMPT_CODE = 7770;
const ENVIRONMENT = { TERM: 'xterm-256color', PS1: `\x1b]${PROMPT_CODE};$PWD\x07`, PS2: `\x1b]${PROMPT_CODE};\x07` };
const GDB_PROMPT = '(gdb) ';
const BELL = 7;

export interface TerminalOptions {
  toolchain: Pick<Toolchain, 'spawn' | 'listFiles'>;
  /** Earlier commands, oldest first. New ones are added to it. */
  history?: string[];
  /** Awaited before each command, so that a page can first write the files that are being edited. */
  beforeCommand?(line: string): unknown;
  /** Whether to keep the rows in a form that a screen reader can follow, which is slower. It is on by default. */
  screenReader?: boolean;
}

export interface TerminalView {
  readonly element: HTMLElement;
  /** Types a command of one line or more at the next prompt, and settles when the shell prompts again. */
  run(line: string): Promise<void>;
  focus(): void;
  /** Takes up colours that the page has changed. A change of the system's scheme needs no call. */
  restyle(): void;
  /** Kills the shell and its jobs, and removes the view. */
  dispose(): void;
}

export function createTerminal(parent: ParentNode, options: TerminalOptions): TerminalView {
  const element = mount(parent, 'tabcc-terminal', STYLES);
  const screen = element.appendChild(h('div.screen'));
  const style = getComputedStyle(screen);
  const terminal = new Terminal({
    documentOverride: documentWithoutStyleTags(element),
    fontFamily: style.fontFamily,
    fontSize: parseFloat(style.fontSize) || 13,
    lineHeight: 1.25,
    scrollback: 5000,
    screenReaderMode: options.screenReader ?? true,
    theme: themeOf(element),
  });
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.open(screen);
  const resizer = new ResizeObserver(() => screen.clientHeight > 0 && fit.fit());
  resizer.observe(screen);
  if (screen.clientHeight > 0) fit.fit();

  const write = pacedWriter(terminal);
  let shell: Process;
  const input = new ShellInput(
    (text) => shell.write(text),
    (line) => options.beforeCommand?.(line),
  );
  let [directory, isDisposed] = [HOME, false];
  /** Whose prompt the output ends with. */
  let prompter: 'shell' | 'gdb' | undefined;
  /** The later lines of a paste, for whatever reads next. */
  let pasted = '';
  /** The commands of `run`, each with the lines that are still to be typed. */
  const queue: { lines: string[]; done(): void }[] = [];
  let running: (typeof queue)[number] | undefined;

  const events: Omit<LineEvents, 'complete'> = {
    interrupt: () => input.interrupt(),
    end: () => input.pass('\x04'),
    submit: (line) => input.submit(line),
  };
  const shellEditor = new LineEditor(terminal, options.history ?? [], {
    ...events,
    complete: (line) => completions(line, directory, options.toolchain),
  });
  const gdbEditor = new LineEditor(terminal, [], { ...events, complete: async () => ({ names: [], addition: '' }) });
  let editor = shellEditor;

  /** `place` is the shell's directory, or nothing in the middle of a command, or the word `gdb`. */
  function prompt(place: string): boolean {
    const isFresh = place.startsWith('/');
    if (isFresh) directory = place;
    const shown = directory.replace(new RegExp(`^${HOME}(?=/|$)`), '~');
    editor.stop();
    editor = place === 'gdb' ? gdbEditor : shellEditor;
    editor.start(editor === gdbEditor ? GDB_PROMPT : isFresh ? `\x1b[1;34m${shown}\x1b[m $ ` : '> ');
    if (isFresh && running?.lines.length === 0) {
      running.done();
      running = undefined;
    }
    runNext();
    const ahead = editor.isActive ? pasted + input.takeUnfinished() : '';
    if (ahead) type(ahead);
    return true;
  }

  function noteWaiting(): void {
    if (prompter === 'gdb') {
      // This rubs out gdb's own prompt, for the editor's.
      show(new TextEncoder().encode(`\x1b[${GDB_PROMPT.length}D\x1b[K\x1b]${PROMPT_CODE};gdb\x07`));
    } else if (prompter === undefined && pasted) {
      const [line = ''] = /^[^\r\n]*(\r\n?|\n)?/.exec(pasted) ?? [];
      pasted = pasted.slice(line.length);
      input.pass(line);
    }
  }

  function runNext(): void {
    if (!shellEditor.isActive) return;
    const line = (running ??= queue.shift())?.lines.shift();
    if (line !== undefined) shellEditor.enter(line);
  }

  function type(data: string): void {
    if (editor.isActive) pasted = editor.type(data);
    else input.pass(data);
    if (data === '\x03') pasted = '';
  }

  function show(bytes: Uint8Array): void {
    const isGdb = String.fromCharCode(...bytes.subarray(-GDB_PROMPT.length)) === GDB_PROMPT;
    prompter = isGdb ? 'gdb' : bytes.at(-1) === BELL ? 'shell' : undefined;
    write(bytes);
  }

  function startShell(): void {
    shell = options.toolchain.spawn(['sh', '-i'], {
      env: ENVIRONMENT,
      terminal: { columns: terminal.cols, rows: terminal.rows },
      onOutput: (_, bytes) => show(input.withoutEcho(bytes)),
      onWaitingForInput: noteWaiting,
    });
    const ended = (message: string, restarts: boolean): void => {
      if (isDisposed) return;
      editor.stop();
      show(new TextEncoder().encode(`\r\n\x1b[90m${message.replaceAll('\n', '\r\n')}\x1b[m\r\n`));
      if (restarts) return startShell();
      const retry = terminal.onKey(() => (retry.dispose(), startShell()));
    };
    shell.exited.then(
      ({ report }) => ended(`${report ?? 'The shell has ended.'} Here is a new one.`, true),
      (error: Error) => ended(`${error.message}\nPress a key to try again.`, false),
    );
  }

  takeKeys(terminal, type);
  terminal.parser.registerOscHandler(PROMPT_CODE, prompt);
  terminal.onResize(({ cols, rows }) => shell.resize({ columns: cols, rows }));
  const restyle = (): void => void (terminal.options.theme = themeOf(element));
  const scheme = matchMedia('(prefers-color-scheme: dark)');
  scheme.addEventListener('change', restyle);
  startShell();

  return {
    element,
    run: (line) => new Promise((done) => (queue.push({ lines: line.split('\n'), done }), runNext())),
    focus: () => terminal.focus(),
    restyle,
    dispose() {
      isDisposed = true;
      shell.kill();
      resizer.disconnect();
      scheme.removeEventListener('change', restyle);
      terminal.dispose();
      element.remove();
    },
  };
}
