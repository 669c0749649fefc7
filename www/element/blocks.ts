/** Finds code blocks, as site generators write them. It runs on a page, and on a parsed file in `check-docs`. */

export const TAG = 'tabcc-example';

/** What a generator puts around a `<pre>`, with its title, line numbers and buttons. */
const WRAPPERS = '.highlight, .codehilite, .theme-code-block, .expressive-code, [class*="highlight-"]';
const DECORATIONS = '.linenos, .lineno, .line-numbers-rows, button';

export function codeBlocksIn(root: ParentNode): Element[] {
  return [...root.querySelectorAll('pre')].filter((block) => !block.closest(DECORATIONS));
}

export function textOf(block: Element): string {
  const copy = (block.querySelector('code') ?? block).cloneNode(true) as Element;
  for (const decoration of copy.querySelectorAll(DECORATIONS)) decoration.remove();
  for (const lineBreak of copy.querySelectorAll('br')) lineBreak.replaceWith('\n');
  for (const line of copy.querySelectorAll('.ec-line')) line.replaceWith(`${line.textContent.replace(/\n$/, '')}\n`);
  return copy.textContent.replace(/\r\n?/g, '\n').replace(/^\n|\s*$/g, '') + '\n';
}

function wrapperOf(block: Element): Element {
  const outer = block.parentElement?.closest(WRAPPERS);
  return outer && codeBlocksIn(outer).length === 1 ? wrapperOf(outer) : block;
}

function languageOf(block: Element): string | undefined {
  const labelled = [block.querySelector('code'), block, block.closest('.highlight'), wrapperOf(block)];
  const labels = labelled.map(
    (element) => `${element?.className ?? ''} language-${element?.getAttribute('data-language') ?? ''}`,
  );
  return /\b(?:language|highlight)-([\w+#]+)/.exec(labels.join(' '))?.[1]?.toLowerCase();
}

/** The code block that an element is or wraps, if it is nothing else. */
function asBlock(element: Element | null): Element | undefined {
  if (!element) return undefined;
  const [block] = element.matches('pre') ? [element] : codeBlocksIn(element);
  return block && wrapperOf(block) === element ? block : undefined;
}

/**
 * Some Markdown converters put an unknown tag in a paragraph, which the first code block then closes.
 * The element is left empty, with its blocks after it. This moves them back in.
 */
export function gatherBlocks(example: Element): void {
  const paragraph = example.parentElement;
  if (codeBlocksIn(example).length > 0 || !paragraph?.matches('p')) return;
  for (let next; asBlock((next = paragraph.nextElementSibling)) && next;) example.append(next);
}

function isProgram(block: Element): boolean {
  const [language, text] = [languageOf(block), textOf(block)];
  // Some generators do not say what a block's language is.
  const isC =
    language === undefined ? /^#include <\w+\.h>/m.test(text) && !/^#include <\w+>/m.test(text) : language === 'c';
  return isC && /\bmain\s*\([^()]*\)\s*\{/.test(text);
}

/** Puts each whole C program in an example, along with a block in the language `output` that follows it. */
export function wrapPrograms(root: Element): void {
  for (const block of codeBlocksIn(root)) {
    if (block.closest(`${TAG}, .tabcc-ignore`) || !isProgram(block)) continue;
    const [wrapper, example] = [wrapperOf(block), root.ownerDocument.createElement(TAG)];
    const [next, output] = [wrapper.nextElementSibling, asBlock(wrapper.nextElementSibling)];
    wrapper.replaceWith(example);
    example.append(wrapper, ...(next && output && languageOf(output) === 'output' ? [next] : []));
  }
}
