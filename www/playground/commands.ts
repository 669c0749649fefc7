/** The command lines that build and run a project: the usual ones, and what can be learnt from the user's own. */

import type { Contents, Target } from 'tabcc';
import { baseName } from '../views/format.ts';
import { isSameFile } from '../views/selection.ts';
import { entryPoints } from './entry-point.ts';
import { type Project, elfKind } from './project.ts';

const SOURCE = /\.[cisS]$/;
const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
const WORD = /(?:[^\s'"\\|&;<>()$`*?[\]{}~#]|'[^']*'|"[^"$`\\]*"|\\.)+/g;
/** The flags that change what a file means, and those whose value may be the next word. */
const MEANINGFUL = /^-([IDULl].|i(nclude|system|quote).|std=|W(?!l,)|f|O|(pthread|ansi|w)$|pedantic)/;
const TAKES_VALUE = /^-([IDULl]|include|isystem|iquote)$/;
const VALGRIND = 'valgrind -q --leak-check=full ';

export function isSource(path: string): boolean {
  return SOURCE.test(path);
}

export function quote(word: string): string {
  return /^[\p{L}\p{N}_./=+,:@%-]+$/u.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** The words of a line that is one plain command, or nothing if only a shell can read it. */
export function plainWords(line: string): string[] | undefined {
  if (line.replace(WORD, '').trim() !== '' || /^\s*\w+=/.test(line)) return undefined;
  const unquote = (word: string): string => word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, '$1$2$3');
  return line.match(WORD)?.map(unquote) ?? [];
}

/** The shell is a download of its own, so a plain command goes without it. */
export function argumentsOf(line: string): string[] {
  return plainWords(line) ?? ['sh', '-c', line];
}

/** The arguments of a line that is one plain run of the compiler. */
export function compilerFlags(line: string): string[] | undefined {
  const [program = '', ...flags] = plainWords(line) ?? [];
  return /^(cc|gcc|clang)$/.test(program) ? flags : undefined;
}

/** Those of the flags that change what a file means, from the compilations that a build printed, if it printed any. */
export function printedFlags(printed: string): string[] | undefined {
  const commands = printed.split(/\r?\n/).map((line) => compilerFlags(line) ?? []);
  if (!commands.some((flags) => flags.some(isSource))) return undefined;
  const joined = commands.flatMap((flags) =>
    flags.map((flag, index) => (TAKES_VALUE.test(flag) ? flag + (flags[index + 1] ?? '') : flag)),
  );
  return [...new Set(joined.filter((flag) => MEANINGFUL.test(flag)))];
}

function stem(path: string): string {
  return path.replace(/\.[^./]*$/, '');
}

function asArgument(path: string): string {
  return /^[-@]/.test(path) ? `./${path}` : path;
}

/**
 * The files that make one program. Of several that have the same stem, or that each define `main`, it takes the one
 * that was opened last. So Run builds what the user is looking at.
 */
function program(
  files: Map<string, Contents>,
  recent: string[],
): { sources: string[]; entry?: string; isBare: boolean } {
  const rank = (path: string): number =>
    recent.includes(path) ? recent.indexOf(path) : recent.length + Number(!path.endsWith('.c'));
  const all = [...files].filter(([path]) => isSource(path));
  const candidates = all.map(([path]) => path).sort((a, b) => rank(a) - rank(b) || a.localeCompare(b));
  const [sources, stems, mains] = [[] as string[], new Set<string>(), entryPoints(all)];
  let [entry, isBare] = [undefined as string | undefined, false];
  for (const path of candidates) {
    const main = mains.get(path);
    const isRival = stems.has(stem(path)) || (main && entry !== undefined);
    stems.add(stem(path));
    if (isRival) continue;
    if (main) [entry, isBare] = [path, main.isBare];
    sources.push(path);
  }
  return { sources: sources.sort(), entry, isBare };
}

/** What the usual build goes by, besides the project. */
export interface Session {
  /** The paths that have been opened, the latest first. */
  recent: string[];
  /** The binary files that commands have made since the project was opened. */
  made: Set<string>;
}

/** The program must not take the place of a folder, or of a file that the user could not make again. */
function freeName(wanted: string, files: Map<string, Contents>, made: Set<string>): string {
  const isTaken = (name: string): boolean =>
    (files.has(name) && !made.has(name)) || files.keys().some((path) => path.startsWith(`${name}/`));
  let name = wanted;
  for (let tries = 1; isTaken(name); tries++) name = tries === 1 ? 'a.out' : `a${tries}.out`;
  return name;
}

/** One run of `cc` that builds the project, or would if it had no Makefile. */
export function usualFlags({ files, target, level, checks }: Project, { recent, made }: Session): string[] {
  const { sources, entry = sources[0] ?? 'main.c', isBare } = program(files, recent);
  const folders = files.keys().some((path) => /^include\/.*\.h$/.test(path)) ? ['-Iinclude'] : [];
  const name = freeName(stem(baseName(entry)) || 'main', files, made);
  const inputs = sources.map(asArgument);
  return [
    `--target=${target}`,
    level,
    '-g',
    '-Wall',
    ...(checks && !isBare ? ['-fsanitize=address,undefined'] : []),
    ...folders,
    ...(isBare ? ['-nostdlib'] : []),
    ...inputs,
    '-o',
    asArgument(name),
  ];
}

export function usualBuild(project: Project, session: Session): string {
  if (elfKind(project.files.get(project.open)) === 'program') return '';
  if (MAKEFILES.some((name) => project.files.has(name))) return forTarget('make', project.target);
  return ['cc', ...usualFlags(project, session)].map(quote).join(' ');
}

/** The program that a build command makes, if the command says. */
export function outputOf(build: string): string | undefined {
  const flags = compilerFlags(build);
  if (!flags) return undefined;
  const at = flags.findLastIndex((flag) => flag.startsWith('-o'));
  return at < 0 ? 'a.out' : flags[at]?.slice(2) || flags[at + 1];
}

export function invocationOf(path: string): string {
  return quote(/^\.?\//.test(path) ? path : `./${path}`);
}

/** Makes each `cc`, `as` and `make` in a line build for a target, in place of any that it names. */
export function forTarget(line: string, target: Target): string {
  if (line.includes('--target=')) return line.replace(/--target=[\w-]+/g, `--target=${target}`);
  if (target === 'x86_64-linux') return line;
  return line.replace(/\b(?<=^|[;&|]\s*)(cc|gcc|clang|as|make)(?=\s|$)/g, (tool) =>
    tool === 'make' ? `make CC='cc --target=${target}'` : `${tool} --target=${target}`,
  );
}

export function atLevel(line: string, level: string): string {
  const levels = /(?<=\s)-O\w*(?=\s|$)/g;
  return levels.test(line)
    ? line.replace(levels, level)
    : line.replace(/\b(?<=^|[;&|]\s*)(cc|gcc|clang)(?=\s)/g, `$1 ${level}`);
}

export function isSanitized(build: string): boolean {
  return build.includes('-fsanitize=');
}

export function withoutSanitizers(build: string): string {
  return build.replace(/\s-fsanitize=[\w,-]+/g, '');
}

export function withoutValgrind(run: string): string {
  return run.replace(/(?<=^\s*|[;&|]\s*)valgrind\s+(-\S+\s+)*/g, '');
}

/** Puts `valgrind` before each of the project's programs in a line. */
export function withValgrind(run: string): string {
  return withoutValgrind(run).replace(/(?='?\.?\/)(?<=^\s*|[;&|]\s*)/g, VALGRIND);
}

/** Makes a line name another file wherever it names `old`. */
export function withFile(line: string, old: string, path: string): string {
  return line.replace(WORD, (word) => (isSameFile(plainWords(word)?.[0] ?? '', old) ? quote(asArgument(path)) : word));
}

/** The target and level that a line asks for, so that the switches can follow it. */
export function settingsOf(line: string): { target: Target; level: string } {
  const target = /--target[= ](aarch64|arm64)/.test(line) ? 'aarch64-linux' : 'x86_64-linux';
  const level = line.match(/(?<=\s)-O\w*(?=\s|$)/g)?.at(-1) ?? '-O0';
  return { target, level: /^-O[0-3s]$/.test(level) ? level : ({ '-Oz': '-Os', '-Ofast': '-O3' }[level] ?? '-O1') };
}
