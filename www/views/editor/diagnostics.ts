/** The compiler's diagnostics as the editor's underlines, each with its explanation and its fix. */

import type { Diagnostic as Marker } from '@codemirror/lint';
import type { EditorState } from '@codemirror/state';
import type { EditorView } from '@codemirror/view';
import type { Diagnostic, Place } from 'tabcc';
import { h } from '../dom.ts';
import { type Numbering, offsetOf } from './positions.ts';

export function describeFix({ edits }: Diagnostic): string {
  const [edit] = edits;
  if (!edit || edits.length > 1) return 'Fix it';
  const { start, end } = edit.range;
  const text = edit.text.trim();
  if (text === '') return edit.text === '' ? 'Remove it' : 'Fix it';
  return `${start.line === end.line && start.column === end.column ? 'Insert' : 'Change to'} ${text}`;
}

export function applyFix(view: EditorView, numbering: Numbering, { edits }: Diagnostic): void {
  const offset = (place: Place): number => offsetOf(view.state.doc, numbering, place);
  const changes = edits.map(({ range, text }) => ({ from: offset(range.start), to: offset(range.end), insert: text }));
  view.dispatch({ changes, userEvent: 'input.fix', scrollIntoView: true });
  view.focus();
}

export function markers(
  state: EditorState,
  numbering: Numbering,
  diagnostics: readonly Diagnostic[],
  isShown: (place: Place) => boolean,
): Marker[] {
  return diagnostics.flatMap((diagnostic) => {
    const { range, severity, message, explanation, notes, edits } = diagnostic;
    if (!range || !isShown(range.start)) return [];
    const [from, end] = [offsetOf(state.doc, numbering, range.start), offsetOf(state.doc, numbering, range.end)];
    // The assembler and the linker give only a starting point.
    const to = end > from ? end : (state.wordAt(from)?.to ?? from);
    const canFix = !state.readOnly && edits.length > 0 && edits.every((edit) => isShown(edit.range.start));
    // The edits hold only for the text that was compiled.
    const apply = (view: EditorView): void =>
      void (view.state.doc.eq(state.doc) && applyFix(view, numbering, diagnostic));
    const renderMessage = (): Node =>
      h(
        'div',
        h('strong', message),
        ...notes.map((note) => h('p', note.message)),
        explanation && h('p.tabcc-quiet', explanation),
      );
    const actions = canFix ? [{ name: describeFix(diagnostic), apply }] : [];
    return [{ from, to, severity: severity === 'warning' ? 'warning' : 'error', message, renderMessage, actions }];
  });
}
