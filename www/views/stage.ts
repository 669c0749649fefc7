/** What the views of stages have in common. Each asks its host for the products that it draws. */

import type { Compilation, Elf, InspectOptions, Place, Product, Range, Stage, Unit } from 'tabcc';
import { fill, h } from './dom.ts';

export interface StageHost {
  /** Compiles the file in question, with `flags` after the usual ones. */
  compile(products: Product[], flags?: string[]): Promise<Compilation>;
  /** Needed only by the views of ELF files. */
  inspect?(bytes: Uint8Array, options?: InspectOptions): Promise<Elf>;
  /** The user chose something that came from this place. */
  onSelect?(place: Place): void;
}

export interface StageView {
  readonly element: HTMLElement;
  /** Compiles again, and draws the result. */
  refresh(): Promise<void>;
  /** Lights all that came from a range of the source. */
  select(range: Range | undefined): void;
}

const FAILURES: Record<Stage, string> = {
  command: 'the command line is wrong',
  preprocessed: 'the preprocessor stopped at an error',
  assembly: 'the compiler stopped at an error',
  object: 'the assembler stopped at an error',
  executable: 'the linker stopped at an error',
};

/** What a view has to draw, or else why it has nothing. */
export type Loaded<T> = { data: T; isCut?: boolean } | { failedStage: Stage | null };

export function loaded<T>(compilation: Compilation, data: T | undefined): Loaded<T> {
  return data ? { data, isCut: compilation.units[0]?.isCut } : { failedStage: compilation.failedStage };
}

/** One product of the file in question. */
export function fromUnit<P extends Extract<Product, keyof Unit>>(
  host: StageHost,
  product: P,
): () => Promise<Loaded<NonNullable<Unit[P]>>> {
  return async () => {
    const compilation = await host.compile([product, 'map']);
    return loaded(compilation, compilation.units[0]?.[product] ?? undefined);
  };
}

export interface StageParts<T> {
  load(): Promise<Loaded<T>>;
  draw(data: T): void;
  light(range: Range | undefined): void;
}

/** While the code has errors, the last good drawing stays, and a notice says so. */
export function stageView<T>(element: HTMLElement, parts: StageParts<T>): StageView {
  const notice = h('p.tabcc-notice', { role: 'status' });
  const bar = element.querySelector(':scope > .tabcc-bar');
  if (bar) bar.after(notice);
  else element.prepend(notice);
  const say = (text: string): void => void (notice.textContent !== text && fill(notice, text && h('span', text)));
  let [latest, hasDrawn] = [0, false];
  let selection: Range | undefined;
  return {
    element,
    async refresh() {
      const request = ++latest;
      element.ariaBusy = 'true';
      const result = await parts.load().finally(() => request === latest && (element.ariaBusy = 'false'));
      if (request !== latest) return;
      if ('data' in result) {
        say(result.isCut ? 'This file is very large, so only its start is listed.' : '');
        parts.draw(result.data);
        if (selection) parts.light(selection);
        hasDrawn = true;
      } else {
        const reason = result.failedStage ? FAILURES[result.failedStage] : 'this file does not pass through this stage';
        say(`${hasDrawn ? 'Out of date' : 'Nothing to show'}: ${reason}.`);
      }
    },
    select(range) {
      // Each drawing is lit as it is made.
      if (JSON.stringify(range) === JSON.stringify(selection)) return;
      selection = range;
      parts.light(range);
    },
  };
}
