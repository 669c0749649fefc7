/** The output pane. It draws once a frame and keeps only the newest text, so a flood cannot stall the page. */

const MOST_CHARACTERS = 40_000;

type Kind = 'program' | 'report';

export class Output {
  #runs: { kind: Kind; text: string }[] = [];
  #isCut = false;
  #isDue = false;

  constructor(private readonly element: HTMLElement) {}

  clear(): void {
    this.#runs = [];
    this.#isCut = false;
    this.#draw();
  }

  write(text: string, kind: Kind = 'program'): void {
    const last = this.#runs.at(-1);
    if (last?.kind === kind) last.text += text;
    else this.#runs.push({ kind, text });
    let room = MOST_CHARACTERS;
    for (const run of this.#runs.toReversed()) {
      this.#isCut ||= run.text.length > room;
      run.text = run.text.slice(Math.max(0, run.text.length - room));
      room -= run.text.length;
    }
    if (!this.#isDue) requestAnimationFrame(() => this.#draw());
    this.#isDue = true;
  }

  /** Writes a message from the emulator, on a line of its own. */
  report(message: string): void {
    this.write(`${this.#runs.at(-1)?.text.endsWith('\n') === false ? '\n' : ''}${message}\n`, 'report');
  }

  #draw(): void {
    this.#isDue = false;
    const notice = this.#isCut ? [{ kind: 'report', text: '[earlier output is not shown]\n' }] : [];
    const spans = [...notice, ...this.#runs].map(({ kind, text }) =>
      Object.assign(document.createElement('span'), { className: kind, textContent: text.replaceAll('\r\n', '\n') }),
    );
    this.element.replaceChildren(...spans);
    this.element.scrollTop = this.element.scrollHeight;
  }
}
