/**
 * Writes to the shell's terminal, in the order of the typing. That terminal has a line buffer and an echo of its own,
 * and this keeps both in step with our line editor: the command that runs is the one on the screen.
 */

const KILL_LINE = '\x15';
// eslint-disable-next-line no-control-regex -- up to the last key that ends or discards a line
const FINISHED = /^.*[\r\n\x03\x04\x1a\x1c]/s;
const RUBBED_OUT = /^(?:[\b] [\b])*/;

export class ShellInput {
  #sending = Promise.resolve();
  /** What is on the screen already, and is about to come back unless echo is off. */
  #echo: string | undefined;
  /** A line that was begun while a command ran. With no echo, it was for a program that reads single keys. */
  #unfinished = { keys: '', isEchoed: false };
  /** Whether the terminal still has such a line, which the editor has taken over. */
  #hasStaleLine = false;

  constructor(
    private readonly write: (text: string) => void,
    private readonly beforeCommand: (line: string) => unknown,
  ) {}

  /** Sends a line from the editor. */
  submit(line: string): void {
    const text = `${this.#hasStaleLine ? KILL_LINE : ''}${line}\n`;
    this.#hasStaleLine = false;
    this.#sending = this.#sending.then(async () => {
      await Promise.allSettled([this.beforeCommand(line)]);
      this.#echo = `${line}\r\n`;
      this.write(text);
    });
  }

  /** Ctrl-C in the editor. */
  interrupt(): void {
    this.#echo = '^C';
    this.pass('\x03');
  }

  /** Sends keys that the editor has not seen. */
  pass(keys: string): void {
    const unfinished = this.#unfinished.keys + keys;
    this.#unfinished = FINISHED.test(keys)
      ? { keys: unfinished.replace(FINISHED, ''), isEchoed: false }
      : { ...this.#unfinished, keys: unfinished };
    this.#sending = this.#sending.then(() => this.write(keys));
  }

  /** At a prompt, gives the keys that were typed ahead of it. */
  takeUnfinished(): string {
    const { keys, isEchoed } = this.#unfinished;
    this.#unfinished = { keys: '', isEchoed: false };
    this.#hasStaleLine ||= isEchoed;
    return isEchoed ? keys : '';
  }

  /** Takes each piece of the shell's output, and gives what is not yet on the screen. */
  withoutEcho(output: Uint8Array): Uint8Array {
    const [echo, unfinished] = [this.#echo, this.#unfinished];
    if (echo === undefined && unfinished.keys === '') return output;
    this.#echo = undefined;
    const text = new TextDecoder().decode(output);
    const rubbed = RUBBED_OUT.exec(text)?.[0] ?? '';
    // The shell answers Ctrl-C with a new line, which the editor has begun too.
    const echoes = echo === undefined ? [] : [...(echo === '^C' ? ['^C\r\n'] : []), echo];
    const known = echoes.map((ending) => rubbed + ending).find((start) => text.startsWith(start)) ?? '';
    unfinished.isEchoed ||= unfinished.keys.includes(text[known.length] ?? '\0');
    return output.subarray(new TextEncoder().encode(known).length);
  }
}
