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
import { STYLES, themeOf } from './terminal/styles.ts';
import { mount } from './theme.ts';

const HOME = '/home/user';
/** The shell's prompts are only this sequence, which carries the working directory of a first prompt. */
const PROMPT_CODE = 7770;
const ENVIRONMENT = { TERM: 'xterm-256color', PS1: `\x1b]${PROMPT_CODE};$PWD\x07`, PS2: `\x1b]${PROMPT_CODE};\x07` };
const GDB_PROMPT = '(gdb) ';
const NEWLINE = 10;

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
  /** Types a command at the next prompt, and settles when the shell prompts again. */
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
  let [directory, isDisposed, isEchoing, isAtGdbPrompt] = [HOME, false, false, false];
  /** What was typed or pasted after a command's Enter, before the command began. */
  let ahead: string | undefined;
  const queue: { line: string; done(): void }[] = [];
  let running: (() => void) | undefined;

  const events: Omit<LineEvents, 'complete'> = {
    interrupt: () => void send('\x03'),
    end: () => shell.write('\x04'),
    submit: (line) => void send(`${line}\n`),
  };
  const shellEditor = new LineEditor(terminal, options.history ?? [], {
    ...events,
    complete: (line) => completions(line, directory, options.toolchain),
  });
  const gdbEditor = new LineEditor(terminal, [], { ...events, complete: async () => ({ names: [], addition: '' }) });
  let editor = shellEditor;

  async function send(text: string): Promise<void> {
    await options.beforeCommand?.(text);
    // The line is on the screen already.
    isEchoing = true;
    shell.write(text);
  }

  /** `place` is the shell's directory, or nothing in the middle of a command, or the word `gdb`. */
  function prompt(place: string): boolean {
    const isFresh = place.startsWith('/');
    if (isFresh) directory = place;
    const shown = directory.replace(new RegExp(`^${HOME}(?=/|$)`), '~');
    editor.stop();
    editor = place === 'gdb' ? gdbEditor : shellEditor;
    editor.start(editor === gdbEditor ? GDB_PROMPT : isFresh ? `\x1b[1;34m${shown}\x1b[m $ ` : '> ');
    if (isFresh) {
      running?.();
      running = undefined;
      runNext();
    }
    const typed = ahead;
    ahead = undefined;
    if (typed) type(typed);
    return true;
  }

  /** Rubs out the prompt that gdb has printed, for the editor's. */
  function noteWaiting(): void {
    if (isAtGdbPrompt) show(new TextEncoder().encode(`\x1b[${GDB_PROMPT.length}D\x1b[K\x1b]${PROMPT_CODE};gdb\x07`));
  }

  function runNext(): void {
    const next = shellEditor.isActive && !running ? queue.shift() : undefined;
    if (!next) return;
    running = next.done;
    shellEditor.enter(next.line);
  }

  function type(data: string): void {
    if (!editor.isActive) return shell.write(data);
    // The later lines of a paste are more commands.
    ahead = editor.type(data) || undefined;
  }

  function show(bytes: Uint8Array): void {
    const newline = isEchoing ? bytes.indexOf(NEWLINE) : -1;
    if (isEchoing && newline < 0) return;
    isEchoing = false;
    isAtGdbPrompt = String.fromCharCode(...bytes.subarray(-GDB_PROMPT.length)) === GDB_PROMPT;
    write(bytes.subarray(newline + 1));
  }

  function startShell(): void {
    shell = options.toolchain.spawn(['sh', '-i'], {
      env: ENVIRONMENT,
      terminal: { columns: terminal.cols, rows: terminal.rows },
      onOutput: (_, bytes) => show(bytes),
      onWaitingForInput: noteWaiting,
    });
    const ended = (message: string, restarts: boolean): void => {
      if (isDisposed) return;
      editor.stop();
      isEchoing = false;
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
    run: (line) => new Promise((done) => (queue.push({ line, done }), runNext())),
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
