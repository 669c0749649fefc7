/** `tabcc check-docs`: runs the examples in Markdown and HTML files, and fails where a stated output is stale. */

import { readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { diffArrays } from 'diff';
import { parseHTML } from 'linkedom';
import MarkdownIt from 'markdown-it';
import { type Toolchain, createToolchain } from 'tabcc';
import { TAG, gatherBlocks, wrapPrograms } from './blocks.ts';
import { type Example, groupOf, readExample } from './example.ts';
import { filesOf, run, writeChanges } from './run.ts';

const USAGE = `Usage: tabcc check-docs [--upgrade] FILE-OR-FOLDER...
Runs each <tabcc-example> in Markdown and HTML files, and compares what it prints with what the page states.

  --upgrade   also run every fenced C block that defines main`;

/** A seed makes every run alike, and the budget ends an endless loop. */
const SETTINGS = { seed: 1, limits: { instructions: 5_000_000_000 } };
const SEPARATOR = '\x1e';

/** Gives each example and code block the number of its line, for messages. */
function withLines(html: string, first: number): string {
  const tags = new RegExp(`<(${TAG}|pre)(?=[\\s>]|$)`, 'g');
  const lines = html.split(/\r\n?|\n/);
  return lines.map((line, index) => line.replace(tags, `<$1 data-line="${first + index}"`)).join('\n');
}

const markdown = new MarkdownIt({ html: true }).use(({ core }) =>
  core.ruler.push('lines', ({ tokens }) => {
    for (const block of tokens) {
      const line = (block.map?.[0] ?? 0) + 1;
      if (block.type === 'fence') block.attrSet('data-line', String(line));
      for (const token of [block, ...(block.children ?? [])])
        if (token.type.startsWith('html_')) token.content = withLines(token.content, line);
    }
  }),
);

function examplesIn(path: string, upgrades: boolean): Element[] {
  const text = new TextDecoder().decode(readFileSync(path));
  const html = /\.html?$/.test(path) ? withLines(text, 1) : markdown.render(text);
  const { document } = parseHTML(`<html><body>${html}</body></html>`);
  document.querySelectorAll(TAG).forEach(gatherBlocks);
  if (upgrades) wrapPrograms(document.documentElement);
  return [...document.querySelectorAll(TAG)];
}

/** Space at the ends of lines and of the text is not compared, and `...` stands for any text. */
function difference(stated: string, printed: string): string | undefined {
  const [theirs = '', ours = ''] = [stated, printed].map((text) =>
    text.replace(/[ \t\r]+$/gm, '').replace(/^\n+|\n+$/g, ''),
  );
  const [first = '', ...rest] = theirs.split('...');
  const last = rest.pop();
  let end = ours.startsWith(first) ? first.length : Infinity;
  for (const part of rest) end = ours.includes(part, end) ? ours.indexOf(part, end) + part.length : Infinity;
  if (last === undefined ? ours === theirs : ours.endsWith(last) && end <= ours.length - last.length) return undefined;
  const changes = diffArrays(theirs.split('\n'), ours.split('\n'), { maxEditLength: 1000 });
  const lines = (changes ?? []).flatMap(({ added, removed, value }) =>
    value.map((line) => `${added ? '+' : removed ? '-' : ' '} ${line}`),
  );
  return ['the stated output (-) is not what is printed (+)', ...lines.slice(0, 200)].join('\n');
}

async function checkTranscript(
  toolchain: Toolchain,
  transcript: NonNullable<Example['transcript']>,
): Promise<string[]> {
  // The separator keeps the status, which the next command may print.
  const separate = `tabcc_next() { set -- $?; printf '${SEPARATOR}'; return $1; }`;
  const script = ['exec 2>&1', separate, ...transcript.flatMap(({ command }) => [command, 'tabcc_next'])].join('\n');
  const { stdout, report } = await toolchain.shell(script);
  const outputs = stdout.split(SEPARATOR);
  return transcript.flatMap(({ command, output }, index) => {
    const problem =
      index < outputs.length - 1
        ? difference(output, outputs[index] ?? '')
        : `it did not finish\n${report ?? outputs[index] ?? ''}`;
    return problem === undefined || index >= outputs.length ? [] : [`$ ${command}: ${problem}`];
  });
}

/** The files of an example, or of a group. */
interface Folder {
  toolchain: Toolchain;
  written: Map<string, string>;
}

async function problemsOf(element: Element, { toolchain, written }: Folder): Promise<string[]> {
  const [example, group] = [readExample(element), groupOf(element).map(readExample)];
  if (example.isLibrary && !example.transcript) return [];
  await writeChanges(toolchain, written, filesOf(example, group), example.files);
  if (example.transcript) return checkTranscript(toolchain, example.transcript);
  const chunks: Uint8Array[] = [];
  let messages = '';
  const exit = await run(toolchain, example, group, {
    messages: (text) => (messages = text),
    output: (bytes) => chunks.push(bytes),
    started: (process) => process.end(),
  });
  const output = Buffer.concat(chunks).toString();
  const printed = exit
    ? output + (exit.report === undefined ? '' : `${/[^\n]$/.test(output) ? '\n' : ''}${exit.report}`)
    : messages;
  if (example.output !== undefined) return [difference(example.output, printed) ?? []].flat();
  if (!exit) return [`it does not build\n${messages}`];
  return exit.report === undefined ? [] : [exit.report];
}

/** Gives how many examples there were, and how many failed. */
async function checkPage(path: string, upgrades: boolean, first: Toolchain): Promise<[number, number]> {
  const [elements, folders] = [examplesIn(path, upgrades), new Map<unknown, Folder>()];
  let failures = 0;
  for (const element of elements) {
    const key = element.getAttribute('group') ?? element;
    const folder = folders.get(key) ?? { toolchain: await first.createSibling(SETTINGS), written: new Map() };
    folders.set(key, folder);
    const problems = await problemsOf(element, folder).catch((error: Error) => [error.message]);
    const line = (element.hasAttribute('data-line') ? element : element.querySelector('[data-line]'))?.getAttribute(
      'data-line',
    );
    for (const problem of problems) console.error(`${path}:${line}: error: ${problem.trimEnd()}`);
    failures += Math.min(problems.length, 1);
  }
  folders.forEach(({ toolchain }) => toolchain.dispose());
  return [elements.length, failures];
}

function pagesAt(path: string): string[] {
  if (!statSync(path).isDirectory()) return [path];
  const isPage = (name: string): boolean => /\.(mdx?|markdown|html?)$/.test(name) && !name.includes('node_modules');
  return readdirSync(path, { recursive: true, encoding: 'utf8' })
    .filter(isPage)
    .sort()
    .map((name) => join(path, name));
}

async function check(args: string[]): Promise<number> {
  const options = { upgrade: { type: 'boolean', default: false }, help: { type: 'boolean' } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  if (values.help) return (console.log(USAGE), 0);
  if (positionals.length === 0) throw new Error(`no file was named\n${USAGE}`);
  const first = await createToolchain();
  let [total, failed] = [0, 0];
  for (const path of positionals.flatMap(pagesAt)) {
    const [examples, failures] = await checkPage(path, values.upgrade, first);
    [total, failed] = [total + examples, failed + failures];
  }
  // A check that finds nothing to check has been pointed at the wrong place.
  if (total === 0) throw new Error('there are no examples in those files; --upgrade finds fenced C blocks');
  console.log(`${total - failed} passed, ${failed} failed`);
  return failed > 0 ? 1 : 0;
}

/** Gives the exit status. */
export function checkDocs(args: string[]): Promise<number> {
  return check(args).catch((error: Error) => (console.error(`tabcc: error: ${error.message}`), 1));
}
