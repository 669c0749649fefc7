/** Run, Debug and Download. Each builds first, and ends whichever came before it. */

import type { Exit, Position, SpawnOptions, Toolchain } from 'tabcc';
import type { DebuggerView } from '../views/debugger.ts';
import { baseName, targetName } from '../views/format.ts';
import { breakpointFollower } from './breakpoints.ts';
import { argumentsOf, invocationOf, plainWords, withoutValgrind } from './commands.ts';
import type { Console } from './console.ts';
import { element, messageOf, notify, saveAs } from './page.ts';
import { whileShowing } from './progress.ts';
import { InputError, elfTarget } from './project.ts';
import type { Workspace } from './workspace.ts';

export interface RunnerHost {
  workspace(): Workspace;
  console: Console;
  /** The console is about to matter. */
  reveal(): void;
  built(printed: string): void;
  finished(state: 'done' | 'failed' | undefined): void;
  /** Marks the line where the program has stopped or crashed, or no line. */
  point(position: Position | undefined, kind?: 'stop' | 'crash'): void;
  goTo(position: Position): void;
  /** As `file:line`. */
  breakpoints(): string[];
  /** The debugger has been opened or closed. */
  debugging(isOpen: boolean): void;
}

function stopOf(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => {
    signal.throwIfAborted();
    signal.addEventListener('abort', reject);
  });
}

export class Runner {
  #stopper = new AbortController();
  #debugger: DebuggerView | undefined;
  /** Makes the session's breakpoints those of the editor. */
  syncBreakpoints: (() => Promise<unknown>) | undefined;

  constructor(private readonly host: RunnerHost) {}

  stop(): void {
    this.#stopper.abort();
  }

  reset(): void {
    this.stop();
    this.#stopper = new AbortController();
    this.#end('');
  }

  /** Gives whether the debugger took the key. */
  press(event: KeyboardEvent): boolean {
    return Boolean(this.syncBreakpoints && this.#debugger?.press(event));
  }

  run(): Promise<void> {
    this.host.reveal();
    return this.#act(async (signal) => {
      const command = await this.#commandToRun(signal);
      const toolchain = await this.#toolchain(signal);
      const process = toolchain.spawn(argumentsOf(command), { ...this.#streams(signal), signal });
      this.host.console.output.connect({ write: (input) => (this.#say('Running…'), process.write(input)) });
      this.#say('Running…');
      const exit = await process.exited;
      return this.#report(exit, signal);
    });
  }

  download(): Promise<void> {
    return this.#act(async (signal) => {
      await this.#build(signal);
      const workspace = this.host.workspace();
      const { program } = workspace;
      if (program === undefined) throw new InputError('The build made no program.');
      const bytes = await (await this.#toolchain(signal)).readFile(program);
      saveAs(program, bytes);
      const [start, target] = [invocationOf(baseName(program)), elfTarget(bytes)];
      notify(`On ${targetName(target)} Linux, start it with: chmod +x ${start} && ${start}`);
      return '';
    });
  }

  debug(): Promise<void> {
    this.host.reveal();
    return this.#act(async (signal) => {
      const { host } = this;
      const [words, { createDebuggerView }] = await Promise.all([
        this.#commandToRun(signal).then(withoutValgrind).then(plainWords),
        import('../views/debugger.ts'),
      ]);
      if (!words)
        throw new InputError('The debugger needs a plain command, such as ./main 12, with no pipes or redirections.');
      const toolchain = await this.#toolchain(signal);
      const session = await toolchain.debug(words, this.#streams(signal));
      try {
        signal.throwIfAborted();
        host.console.output.connect(session);
        const follow = breakpointFollower(session);
        this.syncBreakpoints = (): Promise<unknown> => follow(host.breakpoints());
        const hasBreakpoint = await follow(host.breakpoints());
        const hasStart =
          hasBreakpoint || (await session.setBreakpoint('main', { temporary: true }).then(Boolean, () => false));
        signal.throwIfAborted();
        this.#debugger ??= createDebuggerView(element('debugger'), {
          onPosition: (position, stop) => (
            host.point(position, stop?.report ? 'crash' : 'stop'),
            stop && this.#say('Debugging')
          ),
          goTo: host.goTo,
          onClose: () => this.stop(),
        });
        host.debugging(true);
        this.#say('Debugging');
        void this.#debugger.start(session, hasStart);
        return await stopOf(signal).catch(() => '');
      } finally {
        session.close();
      }
    });
  }

  #say(status: string): void {
    element('status').textContent = status;
  }

  #end(status: string): void {
    if (this.syncBreakpoints) this.host.point(undefined);
    this.syncBreakpoints = undefined;
    this.host.debugging(false);
    this.host.console.output.connect();
    // The focus must not be lost with the button.
    if (document.activeElement === element('stop')) element('run').focus();
    element('stop').hidden = true;
    this.#say(status);
  }

  /** `action` gives the status to end with. */
  async #act(action: (signal: AbortSignal) => Promise<string>): Promise<void> {
    this.reset();
    const stopper = this.#stopper;
    const { host } = this;
    host.console.output.clear();
    host.point(undefined);
    host.finished(undefined);
    element('stop').hidden = false;
    const status = await action(stopper.signal).catch((error: unknown) => {
      if (stopper.signal.aborted) return 'Stopped.';
      host.reveal();
      if (error instanceof InputError) return error.message;
      host.console.output.write(messageOf(error), 'report');
      return 'Something went wrong.';
    });
    if (stopper === this.#stopper) this.#end(status);
  }

  /** Stop need not wait for the download, and what has been stopped starts nothing more. */
  async #toolchain(signal: AbortSignal): Promise<Toolchain> {
    const loading = whileShowing('Loading the toolchain…', this.host.workspace().toolchain());
    return Promise.race([stopOf(signal), loading]);
  }

  #streams(signal: AbortSignal): SpawnOptions {
    const { output } = this.host.console;
    return {
      terminal: true,
      onOutput: (_, bytes) => signal.aborted || output.write(bytes),
      onWaitingForInput: () => {
        if (signal.aborted) return;
        this.#say('Waiting for input');
        this.host.reveal();
        output.focusInput();
      },
    };
  }

  async #build(signal: AbortSignal): Promise<void> {
    const workspace = this.host.workspace();
    const command = workspace.buildCommand;
    if (command.trim() === '') return;
    this.#say('Building…');
    const [{ output }, decoder] = [this.host.console, new TextDecoder()];
    let printed = '';
    const onOutput = (_: unknown, bytes: Uint8Array): void => {
      if (printed.length < 1e6) printed += decoder.decode(bytes, { stream: true });
      if (!signal.aborted) output.write(bytes);
    };
    const toolchain = await this.#toolchain(signal);
    const process = toolchain.spawn(argumentsOf(command), { terminal: true, signal, onOutput });
    process.end();
    const exited = whileShowing('Building…', workspace.building(process.exited));
    // The compiler hears of a stop only when it has finished its file, which the user need not wait for.
    const { exitCode, report } = await Promise.race([stopOf(signal), exited]);
    this.host.built(printed);
    if (report !== undefined) output.write(report, 'report');
    if (exitCode !== 0) throw new InputError('The program did not build.');
  }

  async #commandToRun(signal: AbortSignal): Promise<string> {
    await this.#build(signal);
    const command = this.host.workspace().runCommand;
    if (command.trim() === '')
      throw new InputError('The build made no program. Type a command to start under the editor.');
    return command;
  }

  async #report({ exitCode, report, reports = [] }: Exit, signal: AbortSignal): Promise<string> {
    const { drawReport } = reports.length > 0 ? await import('../views/report.ts') : {};
    signal.throwIfAborted();
    const { host } = this;
    const { output } = host.console;
    host.finished(exitCode === 0 && reports.length === 0 ? 'done' : 'failed');
    if (reports.length === 0 && report !== undefined) output.write(report, 'report');
    if (drawReport) {
      for (const { printed } of reports) if (printed) output.remove(printed);
      const [first] = reports.map((found) => drawReport(output.after, found, host.goTo));
      requestAnimationFrame(() => first?.scrollIntoView({ block: 'nearest' }));
      host.point(reports.find((found) => found.position)?.position, 'crash');
    }
    return `Exited with status ${exitCode}.`;
  }
}
