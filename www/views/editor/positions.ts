/** The compiler counts columns in bytes of UTF-8, and the editor counts UTF-16 from the start of its text. */

import type { Text } from '@codemirror/state';
import type { Place } from 'tabcc';

export interface Numbering {
  path: string;
  firstLine: number;
}

export function offsetOf(text: Text, { firstLine }: Numbering, place: Pick<Place, 'line' | 'column'>): number {
  const number = place.line - firstLine + 1;
  if (number < 1 || number > text.lines) return number < 1 ? 0 : text.length;
  const line = text.line(number);
  const before = new TextEncoder().encodeInto(line.text, new Uint8Array(Math.max(0, place.column - 1)));
  return line.from + before.read;
}

export function placeAt(text: Text, { path, firstLine }: Numbering, offset: number): Place {
  const line = text.lineAt(offset);
  const column = new TextEncoder().encode(line.text.slice(0, offset - line.from)).length + 1;
  return { file: path, line: line.number + firstLine - 1, column };
}
