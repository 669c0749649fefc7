/** What Tab may add to a command line: a command's name, or a path. */

import type { Toolchain } from 'tabcc';

const COMMAND_FOLDER = '/usr/bin';
const SHELL_COMMANDS = ['alias', 'bg', 'cd', 'exit', 'export', 'fg', 'jobs', 'read', 'set', 'type', 'unset', 'wait'];
/** Each match costs a call, to learn whether it is a folder. */
const MOST_PROBED = 50;

export interface Completions {
  /** Every name that fits. */
  names: string[];
  /** What they all have next, ready to be typed. */
  addition: string;
}

export async function completions(
  line: string,
  directory: string,
  files: Pick<Toolchain, 'listFiles'>,
): Promise<Completions> {
  const typed = /(?:\\.|[^\s\\|&;<>()='"])*$/.exec(line)?.[0] ?? '';
  const word = typed.replace(/\\(.)/g, '$1');
  const isCommand = !word.includes('/') && /(^|[|&;(])\s*$/.test(line.slice(0, line.length - typed.length));
  const start = word.slice(word.lastIndexOf('/') + 1);
  const parent = word.slice(0, word.length - start.length).replace(/^~\//, '/home/user/');
  const folder = parent.startsWith('/') ? parent : `${directory}/${parent}`;
  const list = (path: string): Promise<string[] | undefined> => files.listFiles(path).catch(() => undefined);

  const lists = await Promise.all(isCommand ? [SHELL_COMMANDS, list(COMMAND_FOLDER)] : [list(folder)]);
  const fits = (name: string): boolean => name.startsWith(start) && (start !== '' || !name.startsWith('.'));
  const matches = [...new Set(lists.flatMap((names) => names ?? []))].filter(fits).sort();
  const mark = async (name: string): Promise<string> => ((await list(folder + name)) ? `${name}/` : name);
  const names = isCommand || matches.length > MOST_PROBED ? matches : await Promise.all(matches.map(mark));

  const shared = [...(names[0] ?? start)];
  while (!names.every((name) => name.startsWith(shared.join('')))) shared.pop();
  const rest = shared
    .join('')
    .slice(start.length)
    .replace(/[^\p{L}\p{N}_./+,:@%-]/gu, '\\$&');
  return { names, addition: names.length === 1 && !rest.endsWith('/') ? `${rest} ` : rest };
}
