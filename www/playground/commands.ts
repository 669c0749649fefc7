/** The command lines that build and run a project: the usual ones, and what can be learnt from the user's own. */

import type { Contents, Target } from 'tabcc';
import { type Project, elfKind } from './project.ts';

const SOURCE = /\.[cisS]$/;
const MAIN = /\bmain\s*\([^;{}()]*\)\s*\{|^[ \t]*(main|_start):/m;
const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
const WORD = /(?:[^\s'"\\|&;<>()$`*?[\]{}~#]|'[^']*'|"[^"$`\\]*"|\\.)+/g;

export function isSource(path: string): boolean {
  return SOURCE.test(path);
}

function quote(word: string): string {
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
  const candidates = [...files.keys()].filter(isSource).sort((a, b) => rank(a) - rank(b) || a.localeCompare(b));
  const [sources, stems] = [[] as string[], new Set<string>()];
  let [entry, isBare] = [undefined as string | undefined, false];
  for (const path of candidates) {
    const contents = files.get(path) ?? '';
    const main = MAIN.exec(typeof contents === 'string' ? contents : new TextDecoder().decode(contents));
    const isRival = stems.has(stem(path)) || (main && entry !== undefined);
    stems.add(stem(path));
    if (isRival) continue;
    if (main) [entry, isBare] = [path, main[1] === '_start'];
    sources.push(path);
  }
  return { sources: sources.sort(), entry, isBare };
}

/** One run of `cc` that builds the project, or would if it had no Makefile. */
export function usualFlags({ files, target, level, checks }: Project, recent: string[]): string[] {
  const { sources, entry = sources[0] ?? 'main.c', isBare } = program(files, recent);
  const paths = [...files.keys()];
  const folders = paths.some((path) => /^include\/.*\.h$/.test(path)) ? ['-Iinclude'] : [];
  const name = stem(entry.slice(entry.lastIndexOf('/') + 1)) || 'main';
  const isTaken = typeof files.get(name) === 'string' || paths.some((path) => path.startsWith(`${name}/`));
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
    isTaken ? 'a.out' : asArgument(name),
  ];
}

export function usualBuild(project: Project, recent: string[]): string {
  if (elfKind(project.files.get(project.open)) === 'program') return '';
  if (MAKEFILES.some((name) => project.files.has(name))) return forTarget('make', project.target);
  return ['cc', ...usualFlags(project, recent)].map(quote).join(' ');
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

/** The target and level that a line asks for, so that the switches can follow it. */
export function settingsOf(line: string): { target: Target; level: string } {
  const target = /--target[= ](aarch64|arm64)/.test(line) ? 'aarch64-linux' : 'x86_64-linux';
  const level = line.match(/(?<=\s)-O\w*(?=\s|$)/g)?.at(-1) ?? '-O0';
  return { target, level: /^-O[0-3s]$/.test(level) ? level : ({ '-Oz': '-Os', '-Ofast': '-O3' }[level] ?? '-O1') };
}
