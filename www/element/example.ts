/** What an element's attributes and code blocks mean. */

import { TAG, codeBlocksIn, textOf } from './blocks.ts';

export const STAGES = ['preprocessed', 'assembly', 'object', 'executable'] as const;
export type StageName = (typeof STAGES)[number];

export interface ExampleFile {
  name: string;
  /** What the reader sees and edits. `before` and `after` are the hidden lines around it. */
  text: string;
  before: string;
  after: string;
}

export interface Example {
  files: ExampleFile[];
  /** The output that the page states. */
  output: string | undefined;
  /** In the terminal form, the commands and what each is said to print. */
  transcript: { command: string; output: string }[] | undefined;
  /** Arguments of `cc`, the target among them. */
  flags: string[];
  args: string[];
  stdin: string | undefined;
  /** A shell command line that takes the place of building and running. */
  command: string | undefined;
  stages: StageName[];
  isReadOnly: boolean;
  /** It has no `main`, and is linked with the other examples of its group. */
  isLibrary: boolean;
}

/** Splits at spaces, except inside quotes. */
function words(text: string | null): string[] {
  const found = text?.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return found.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

/** An attribute's text, as whole lines. */
function lines(text: string | null): string {
  return text ? text.replace(/\n?$/, '\n') : '';
}

function readTranscript(text: string): NonNullable<Example['transcript']> {
  const [, ...entries] = text.split(/^\$ /m);
  if (entries.length === 0) throw new Error("a terminal example needs lines that start with '$ '");
  return entries.map((entry) => {
    const typed = /^.*\n?(?:>(?: .*)?\n)*/.exec(entry)?.[0] ?? '';
    return { command: typed.replace(/\n> ?/g, '\n').trimEnd(), output: entry.slice(typed.length) };
  });
}

/** Throws if the author has made a mistake. */
export function readExample(element: Element): Example {
  const given = (name: string): string | null => element.getAttribute(name);
  const texts = codeBlocksIn(element).map(textOf);
  const isTerminal = given('terminal') !== null;
  const names = given('files') === null ? (isTerminal ? [] : ['main.c']) : words(given('files'));
  const [last, ...excess] = texts.slice(names.length);
  if (texts.length < names.length + Number(isTerminal) || excess.length > 0) {
    const rest = isTerminal ? 'and then the commands' : 'and then perhaps the output';
    throw new Error(`it has ${texts.length} code blocks, but needs one for each of its ${names.length} files, ${rest}`);
  }
  const stages = words(given('show')) as StageName[];
  const unknown = stages.find((stage) => !STAGES.includes(stage));
  if (unknown !== undefined) throw new Error(`show has '${unknown}', which is not one of ${STAGES.join(', ')}`);
  const ownCommands = isTerminal ? 'terminal' : given('command') !== null && 'command';
  const unused = ['target', 'flags', 'args', 'show'].find((name) => given(name) !== null);
  if (ownCommands && unused) throw new Error(`'${unused}' has no effect with '${ownCommands}'`);

  const hidden = (name: string, index: number): string => (index === 0 ? lines(given(name)) : '');
  return {
    files: names.map((name, index) => ({
      name,
      text: texts[index] ?? '',
      before: hidden('before', index),
      after: hidden('after', index),
    })),
    output: isTerminal ? undefined : last,
    transcript: isTerminal ? readTranscript(last ?? '') : undefined,
    flags: [...words(given('target')).map((target) => `--target=${target}`), ...words(given('flags'))],
    args: words(given('args')),
    stdin: given('stdin') === null ? undefined : lines(given('stdin')),
    command: given('command') ?? undefined,
    stages,
    isReadOnly: given('readonly') !== null,
    isLibrary: given('library') !== null,
  };
}

/** The other elements whose files an element shares. */
export function groupOf(element: Element): Element[] {
  const group = element.getAttribute('group');
  const all = group === null ? [] : [...element.ownerDocument.querySelectorAll(TAG)];
  return all.filter((other) => other !== element && other.getAttribute('group') === group);
}
