/** Examples as their readers have edited them. */

import { type Example, readExample } from './example.ts';
import { load, save } from './saved.ts';

type Texts = Record<string, string>;

const edits = new WeakMap<Element, Texts>();

function originalTexts(element: Element): Texts {
  return Object.fromEntries(readExample(element).files.map(({ name, text }) => [name, text]));
}

function editedTexts(element: Element): Texts {
  return edits.get(element) ?? (element.hasAttribute('readonly') ? undefined : load(element)?.edited) ?? {};
}

export function editedExample(element: Element): Example {
  const [example, texts] = [readExample(element), new Map(Object.entries(editedTexts(element)))];
  return { ...example, files: example.files.map((file) => ({ ...file, text: texts.get(file.name) ?? file.text })) };
}

export function isEdited(element: Element): boolean {
  return Object.keys(editedTexts(element)).length > 0;
}

/** Whether the author has changed the example since the reader began to edit it. */
export function isOutdated(element: Element): boolean {
  const saved = load(element);
  return saved !== undefined && JSON.stringify(saved.original) !== JSON.stringify(originalTexts(element));
}

/** The edit holds on this page even if saving it throws. */
export function edit(element: Element, name: string, text: string): void {
  const edited = { ...editedTexts(element), [name]: text };
  edits.set(element, edited);
  save(element, { edited, original: load(element)?.original ?? originalTexts(element) });
}

export function forgetEdits(element: Element): void {
  edits.set(element, {});
  save(element, undefined);
}

/** Takes the saved edits in place of this page's. */
export function followSaved(element: Element): void {
  edits.delete(element);
}
