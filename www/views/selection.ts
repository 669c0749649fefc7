/** The one selection that all views share: a range of the source, which lights whatever came from it. */

import type { Piece, Place, Range } from 'tabcc';

/** The path from the home folder of a file that a tool named, such as `src/../include/list.h`. */
export function projectPath(file: string): string {
  const names: string[] = [];
  for (const name of file.replace(/^\/home\/user\//, '').split(/\/+/)) {
    if (name === '..' && (names.at(-1) ?? '..') !== '..') names.pop();
    else if (name !== '.') names.push(name);
  }
  return names.join('/');
}

export function isSameFile(a: string, b: string): boolean {
  return a === b || projectPath(a) === projectPath(b);
}

function compare(a: Place, b: Place): number {
  return a.line - b.line || a.column - b.column;
}

export function holds(range: Range | undefined, place: Place | null | undefined): boolean {
  if (!range || !place) return false;
  return compare(range.start, place) <= 0 && compare(place, range.end) < 0 && isSameFile(range.start.file, place.file);
}

/** The innermost call or use of a macro that holds a place, or else its whole line. */
export function selectionAround(place: Place, calls: readonly Range[]): Range {
  const around = calls.filter((call) => holds(call, place));
  const innermost = around.sort((a, b) => compare(b.start, a.start) || compare(a.end, b.end))[0];
  return innermost ?? { start: { ...place, column: 1 }, end: { ...place, line: place.line + 1, column: 1 } };
}

/** The last of some items, in the order of their offsets, that starts at or before `offset`. */
export function itemAt<T extends { offset: number }>(items: readonly T[], offset: number): T | undefined {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((items[middle]?.offset ?? 0) <= offset) low = middle + 1;
    else high = middle;
  }
  return items[low - 1];
}

/** The item whose bytes include `offset`. */
export function holderOf<T extends { offset: number; size: number }>(
  items: readonly T[],
  offset: number,
): T | undefined {
  const item = itemAt(items, offset);
  return item && offset < item.offset + item.size ? item : undefined;
}

export function sourceAt(map: readonly Piece[], offset: number | null): Place | undefined {
  return (offset === null ? undefined : holderOf(map, offset)?.source) ?? undefined;
}
