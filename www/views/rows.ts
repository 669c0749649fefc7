/** A list of equal rows that draws only those in sight, and that the arrow keys move through. */

import { type Child, fill, h } from './dom.ts';
import { adopt, css } from './theme.ts';

const ROW_HEIGHT = 20;
const SPARE_ROWS = 6;
/** Browsers limit an element's height. A longer list scrolls in proportion. */
const TALLEST = 8_000_000;

const STYLES = css`
  .tabcc-rows {
    flex: 1 1 auto;
    min-width: 0;
    min-height: 0;
    overflow: auto;
    overflow-anchor: none;
    font: var(--code-size) / ${ROW_HEIGHT}px var(--mono);
    font-variant-ligatures: none;
    tab-size: 8;
    &:focus-visible {
      outline: none;
      .active {
        outline: 2px solid var(--accent);
        outline-offset: -2px;
      }
    }
    > div {
      box-sizing: content-box;
      width: max-content;
      min-width: 100%;
      overflow: clip;
    }
  }
  .tabcc-row {
    height: ${ROW_HEIGHT}px;
    padding: 0 12px;
    white-space: pre;
    cursor: default;
    &:hover {
      box-shadow: inset 0 0 0 ${ROW_HEIGHT}px var(--hover);
    }
    &.changed::before {
      content: '+' / 'changed: ';
      margin-left: -1ch;
      color: var(--success);
      font-weight: 700;
    }
    &.lit {
      background: var(--lit);
      box-shadow: inset 3px 0 var(--lit-edge);
    }
  }
  .tabcc-heading {
    flex: none;
    padding: 3px 12px;
    overflow: hidden;
    border-bottom: 1px solid var(--border);
    color: var(--quiet);
    font: var(--code-size) / ${ROW_HEIGHT}px var(--mono);
    white-space: pre;
  }
  .tabcc-gutter {
    margin-right: 2ch;
    color: var(--quiet);
    user-select: none;
  }
`;

export interface RowsOptions<T> {
  label: string;
  draw(item: T, row: HTMLElement): Child[];
  isLit?(item: T): boolean;
  /** Marks a row that differs from an earlier version. */
  isChanged?(item: T): boolean;
  /** The user chose a row, by pointer (which gives what was hit) or by keyboard. */
  onChoose?(item: T, hit?: Element): void;
  /** By pointer, Enter or Space. */
  onActivate?(item: T): void;
  onHover?(item: T | undefined): void;
}

/** Anything that can be indexed, so that a long list need not be built. */
export interface Items<T> {
  length: number;
  at(index: number): T | undefined;
}

let lists = 0;

export class Rows<T> {
  readonly element: HTMLElement;
  readonly #id = `tabcc-row-${++lists}`;
  readonly #canvas = h('div');
  readonly #window = h('div');
  readonly #empty = h('p.tabcc-empty', { hidden: true });
  #items: Items<T> = [];
  #first = 0;
  #active = 0;
  #isDue = false;

  constructor(
    parent: Element,
    private readonly options: RowsOptions<T>,
  ) {
    adopt(parent, STYLES);
    this.element = h('div.tabcc-rows', {
      role: 'listbox',
      ariaLabel: options.label,
      tabIndex: 0,
      hidden: true,
      onscroll: () => this.draw(),
      onkeydown: (event) => this.#press(event),
      onclick: (event) => this.#click(event.target as Element),
      onpointerover: (event) => options.onHover?.(this.#items.at(this.#indexOf(event.target as Element) ?? Infinity)),
      onpointerleave: () => options.onHover?.(undefined),
    });
    this.element.appendChild(this.#canvas).append(this.#window);
    parent.append(this.element, this.#empty);
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /** `whenEmpty` is shown in place of a list with no items. */
  show(items: Items<T>, whenEmpty = ''): void {
    this.#items = items;
    this.#active = Math.max(0, Math.min(this.#active, items.length - 1));
    this.element.hidden = items.length === 0;
    this.#empty.hidden = items.length > 0;
    this.#empty.textContent = whenEmpty;
    this.#canvas.style.height = `${Math.min(items.length * ROW_HEIGHT + 8, TALLEST)}px`;
    this.#drawSoon();
  }

  /** Draws again, and brings the first lit row into sight unless one already is. */
  light(): void {
    const isLit = (index: number): boolean => {
      const item = this.#items.at(index);
      return item !== undefined && Boolean(this.options.isLit?.(item));
    };
    const top = Math.ceil(this.#top() / ROW_HEIGHT);
    const inSight = Array.from({ length: Math.floor(this.element.clientHeight / ROW_HEIGHT) }, (_, row) => top + row);
    if (!inSight.some(isLit)) {
      for (let index = 0; index < this.#items.length; index++) if (isLit(index)) return this.reveal(index);
    }
    this.#drawSoon();
  }

  /** Scrolls to put a row near the top. */
  reveal(index: number): void {
    this.#active = index;
    this.#scrollTo(index * ROW_HEIGHT - Math.min(3 * ROW_HEIGHT, this.element.clientHeight / 4));
  }

  draw(): void {
    const [top, { scrollTop, clientHeight }] = [this.#top(), this.element];
    this.#first = Math.max(0, Math.floor(top / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(this.#items.length, Math.ceil((top + clientHeight) / ROW_HEIGHT) + SPARE_ROWS);
    const rows = Array.from({ length: end - this.#first }, (_, row) => this.#row(this.#first + row));
    // Laying a row out costs far more than making it, so one that has not changed stays.
    const old = [...this.#window.children];
    for (const [index, row] of rows.entries()) {
      if (!old[index]) this.#window.append(row);
      else if (!old[index].isEqualNode(row)) old[index].replaceWith(row);
    }
    for (const row of old.slice(rows.length)) row.remove();
    this.#window.style.translate = `0 ${scrollTop - top + this.#first * ROW_HEIGHT + 4}px`;
    if (rows[this.#active - this.#first])
      this.element.setAttribute('aria-activedescendant', `${this.#id}-${this.#active}`);
    else this.element.removeAttribute('aria-activedescendant');
  }

  /** New items are lit and scrolled to at once, and one drawing serves for all three. */
  #drawSoon(): void {
    if (!this.#isDue) queueMicrotask(() => ((this.#isDue = false), this.draw()));
    this.#isDue = true;
  }

  #row(index: number): HTMLElement {
    const item = this.#items.at(index) as T;
    const isLit = Boolean(this.options.isLit?.(item));
    const row = h('div.tabcc-row', {
      id: `${this.#id}-${index}`,
      role: 'option',
      ariaSelected: String(isLit),
      ariaPosInSet: String(index + 1),
      ariaSetSize: String(this.#items.length),
    });
    row.classList.toggle('lit', isLit);
    row.classList.toggle('changed', Boolean(this.options.isChanged?.(item)));
    row.classList.toggle('active', index === this.#active);
    fill(row, ...this.options.draw(item, row));
    if (!row.textContent?.trim()) row.ariaLabel = 'blank';
    return row;
  }

  /** How many pixels of rows there are for each pixel of scrolling. */
  #scale(): number {
    const [height, sight] = [this.#items.length * ROW_HEIGHT + 8, this.element.clientHeight];
    return height > TALLEST ? (height - sight) / (TALLEST - sight) : 1;
  }

  #top(): number {
    return this.element.scrollTop * this.#scale();
  }

  #scrollTo(top: number): void {
    this.element.scrollTop = top / this.#scale();
    this.#drawSoon();
  }

  #indexOf(target: Element): number | undefined {
    const position = target.closest('.tabcc-row')?.ariaPosInSet;
    return position ? Number(position) - 1 : undefined;
  }

  #click(target: Element): void {
    const index = this.#indexOf(target);
    // A drag that selected text is not a choice.
    if (index === undefined || document.getSelection()?.type === 'Range') return;
    const item = this.#items.at((this.#active = index)) as T;
    this.options.onChoose?.(item, target);
    this.options.onActivate?.(item);
    this.draw();
  }

  #press(event: KeyboardEvent): void {
    const page = Math.floor(this.element.clientHeight / ROW_HEIGHT) - 1;
    const moves: Partial<Record<string, number>> = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
      Enter: 0,
      ' ': 0,
    };
    const move = moves[event.key];
    if (move === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    this.#active = Math.max(0, Math.min(this.#active + move, this.#items.length - 1));
    const [item, at] = [this.#items.at(this.#active) as T, this.#active * ROW_HEIGHT];
    this.#scrollTo(Math.max(Math.min(this.#top(), at), at + ROW_HEIGHT + 8 - this.element.clientHeight));
    this.options.onChoose?.(item);
    if (move === 0) this.options.onActivate?.(item);
  }
}

/** Column titles above a list, which follow it sideways. */
export function addHeading(rows: Pick<Rows<unknown>, 'element'>): HTMLElement {
  const heading = h('div.tabcc-heading', { ariaHidden: 'true' });
  rows.element.before(heading);
  rows.element.addEventListener('scroll', () => (heading.style.textIndent = `${-rows.element.scrollLeft}px`));
  return heading;
}

/** A line number, as wide as the largest. */
export function gutter(line: number | string, largest: number): HTMLElement {
  return h('span.tabcc-gutter', { ariaHidden: 'true' }, String(line).padStart(String(largest).length));
}
