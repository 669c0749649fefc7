/** The source editor. Tab indents; Escape then Tab moves the focus on. */

import { defaultKeymap, history, historyKeymap, indentWithTab } from '@codemirror/commands';
import { cppLanguage } from '@codemirror/lang-cpp';
import { HighlightStyle, bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from '@codemirror/language';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.standard(tags.typeName)], color: 'var(--keyword)' },
  { tag: [tags.string, tags.character], color: 'var(--string)' },
  { tag: tags.number, color: 'var(--number)' },
  { tag: tags.processingInstruction, color: 'var(--accent)' },
  { tag: tags.comment, color: 'var(--quiet)', fontStyle: 'italic' },
]);

const theme = EditorView.theme({
  '&': { height: '100%', fontSize: '14px' },
  '.cm-scroller': { fontFamily: 'var(--code)', lineHeight: '1.5' },
  '.cm-content': { padding: '10px 0', caretColor: 'var(--text)' },
  '.cm-gutters': { padding: '0 4px 0 8px', border: 'none', background: 'var(--page)', color: 'var(--quiet)' },
});

export interface EditorEvents {
  change(text: string): void;
  run(): void;
}

export function createEditor(parent: HTMLElement, text: string, events: EditorEvents): EditorView {
  const run = (): boolean => {
    events.run();
    return true;
  };
  return new EditorView({
    parent,
    doc: text,
    extensions: [
      cppLanguage,
      syntaxHighlighting(colours),
      theme,
      lineNumbers(),
      history(),
      bracketMatching(),
      indentOnInput(),
      indentUnit.of('    '),
      keymap.of([{ key: 'Mod-Enter', run }, ...defaultKeymap, ...historyKeymap, indentWithTab]),
      EditorView.contentAttributes.of({ 'aria-label': 'Source of main.c' }),
      EditorView.updateListener.of((update) => update.docChanged && events.change(update.state.doc.toString())),
    ],
  });
}
