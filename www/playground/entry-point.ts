/** Guesses which source files define `main`, since the usual build is chosen before anything is compiled. */

import type { Contents } from 'tabcc';

const COMMENT_OR_LITERAL = /\/\/.*|\/\*[^]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/g;
const LANDMARK =
  /^[ \t]*#[ \t]*(?<directive>if.*|else|endif)|\bmain\s*\([^;{}]*\)\s*\{|^[ \t]*(?<label>main|_start):/gm;
/** Such as `#if 0`, or `#ifdef TEST` around a module's own test. */
const USUALLY_FALSE = /^if(?:def\b|\s+(?:0\b|defined\b|[A-Za-z_]\w*\s*$))/;

export interface EntryPoint {
  /** It is `_start`, so the program has no C library. */
  isBare: boolean;
  /** It is under a condition that is usually false. */
  isDoubtful: boolean;
}

function entryPointOf(contents: Contents): EntryPoint | undefined {
  const text = typeof contents === 'string' ? contents : new TextDecoder().decode(contents);
  const doubts: boolean[] = [];
  let found: EntryPoint | undefined;
  for (const { groups: { directive, label } = {} } of text.replace(COMMENT_OR_LITERAL, ' ').matchAll(LANDMARK)) {
    if (directive === 'endif') doubts.pop();
    else if (directive === 'else') doubts.push(!doubts.pop());
    else if (directive) doubts.push(USUALLY_FALSE.test(directive));
    else if (found?.isDoubtful ?? true) found = { isBare: label === '_start', isDoubtful: doubts.includes(true) };
  }
  return found;
}

/** The last call's findings. The page asks at every key, and one file at most has changed. */
let known = new Map<string, { contents: Contents; entry: EntryPoint | undefined }>();

/** By path. Doubtful ones count only if there is no other. */
export function entryPoints(sources: [path: string, contents: Contents][]): Map<string, EntryPoint> {
  known = new Map(
    sources.map(([path, contents]) => {
      const earlier = known.get(path);
      return [path, earlier?.contents === contents ? earlier : { contents, entry: entryPointOf(contents) }];
    }),
  );
  const all = [...known].flatMap(([path, { entry }]) => (entry ? [[path, entry] as const] : []));
  const sure = all.filter(([, entry]) => !entry.isDoubtful);
  return new Map(sure.length > 0 ? sure : all);
}
