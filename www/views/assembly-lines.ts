/** A listing's lines, each with its source. */

import type { Assembly, Place } from 'tabcc';

export interface Line {
  number: number;
  text: string;
  source: Place | undefined;
}

export function assemblyLines({ text, map, housekeeping }: Assembly, showsAll: boolean): Line[] {
  const texts = text.split('\n');
  if (texts.at(-1) === '') texts.pop();
  const lines: Line[] = [];
  let [run, skip] = [0, 0];
  for (let number = 1; number <= texts.length; number++) {
    if (!showsAll && housekeeping[skip]?.[0] === number) {
      number = housekeeping[skip++]?.[1] ?? number;
      continue;
    }
    while ((map[run]?.last ?? Infinity) < number) run++;
    const source = (map[run]?.first ?? Infinity) <= number ? map[run]?.source : undefined;
    lines.push({ number, text: texts[number - 1] ?? '', source });
  }
  return lines;
}
