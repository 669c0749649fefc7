/** The playground: edit, build, run and download one C file, through the package's public API. */

import { type Process, type Target, createToolchain } from 'tabcc';
import { createEditor } from './editor.js';
import { Output } from './output.js';

const HELLO = '#include <stdio.h>\n\nint main(void) {\n    printf("Hello, world!\\n");\n    return 0;\n}\n';
const END_OF_INPUT = '\x04';
/** Sites on one origin share storage, so the name includes the path. */
const STORAGE_KEY = `tabcc:${new URL('.', location.href).pathname}:main.c`;

function element<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

const target = element<HTMLSelectElement>('target');
const level = element<HTMLSelectElement>('level');
const input = element<HTMLInputElement>('input');
const status = element('status');
const output = new Output(element('output'));
const toolchain = createToolchain({ preload: target.value as Target });
let stopper = new AbortController();
let program: Process | undefined;

function savedSource(): string {
  try {
    return localStorage.getItem(STORAGE_KEY) ?? HELLO;
  } catch {
    return HELLO;
  }
}

function save(text: string): void {
  try {
    localStorage.setItem(STORAGE_KEY, text);
  } catch {
    status.textContent = 'This browser refuses to save your file: copy it somewhere before you leave.';
  }
}

const editor = createEditor(element('editor'), savedSource(), { change: save, run: () => act(run) });

function buildCommand(): string[] {
  return ['cc', `--target=${target.value}`, level.value, '-g', '-Wall', 'main.c', '-o', 'main'];
}

function showCommand(): void {
  element('command').textContent = `$ ${buildCommand().join(' ')} && ./main`;
}

function setProgram(process: Process | undefined): void {
  program = process;
  for (const id of ['stop', 'input', 'end-input']) element<HTMLButtonElement>(id).disabled = !process;
}

/** Starts an action, ending the one before it. */
function act(action: (signal: AbortSignal) => Promise<void>): void {
  stopper.abort();
  stopper = new AbortController();
  setProgram(undefined);
  action(stopper.signal).catch((error: unknown) => {
    output.report(error instanceof Error ? error.message : String(error));
    status.textContent = 'Something went wrong.';
  });
}

/** Whether there is now a program to use. */
async function build(signal: AbortSignal): Promise<boolean> {
  output.clear();
  status.textContent = 'Compiling…';
  await (await toolchain).writeFile('main.c', editor.state.doc.toString());
  const { exitCode, stderr, report } = await (await toolchain).exec(buildCommand());
  if (signal.aborted) return false;
  output.write(stderr);
  if (report !== undefined) output.report(report);
  if (exitCode !== 0) status.textContent = 'The program did not compile.';
  return exitCode === 0;
}

async function run(signal: AbortSignal): Promise<void> {
  if (!(await build(signal))) return;
  status.textContent = 'Running…';
  const decoder = new TextDecoder();
  const process = (await toolchain).spawn(['./main'], {
    terminal: true,
    signal,
    onOutput: (_, bytes) => signal.aborted || output.write(decoder.decode(bytes, { stream: true })),
    onWaitingForInput() {
      status.textContent = 'Waiting for input';
      input.focus();
    },
  });
  setProgram(process);
  const { exitCode, report } = await process.exited;
  if (program !== process) return;
  setProgram(undefined);
  if (report !== undefined && !signal.aborted) output.report(report);
  status.textContent = signal.aborted ? 'Stopped.' : `Exited with status ${exitCode}.`;
}

async function download(signal: AbortSignal): Promise<void> {
  if (!(await build(signal))) return;
  const file = new Blob([await (await toolchain).readFile('main')], { type: 'application/x-executable' });
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement('a'), { href, download: 'main' }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  status.textContent = `On ${target.selectedOptions[0]?.text ?? ''} Linux, run it with: chmod +x main && ./main`;
}

function send(ending: string): void {
  status.textContent = 'Running…';
  program?.write(input.value + ending);
  input.value = '';
}

element('run').onclick = () => act(run);
element('download').onclick = () => act(download);
element('stop').onclick = () => stopper.abort();
element('end-input').onclick = () => send(END_OF_INPUT);
element('input-form').onsubmit = (event) => {
  event.preventDefault();
  send('\n');
};
input.onkeydown = (event) => {
  if (!event.ctrlKey || event.key !== 'd') return;
  event.preventDefault();
  send(END_OF_INPUT);
};
target.onchange = level.onchange = showCommand;
showCommand();
