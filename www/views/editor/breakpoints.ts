/** Breakpoints in the margin, which move with their lines. A click or F9 sets and clears one. */

import { type EditorState, type Extension, RangeSet, StateEffect, StateField } from '@codemirror/state';
import { EditorView, GutterMarker, gutter, keymap } from '@codemirror/view';
import { h } from '../dom.ts';

const toggle = StateEffect.define<{ from: number }>();

const dot = new (class extends GutterMarker {
  override toDOM(): HTMLElement {
    return h('span.breakpoint');
  }
})();

const field = StateField.define<RangeSet<GutterMarker>>({
  create: () => RangeSet.empty,
  update(old, { changes, effects, newDoc }) {
    const starts = new Set<number>();
    for (const marker = old.iter(); marker.value; marker.next()) {
      starts.add(newDoc.lineAt(changes.mapPos(marker.from, 1)).from);
    }
    for (const effect of effects) {
      if (effect.is(toggle) && !starts.delete(effect.value.from)) starts.add(effect.value.from);
    }
    return RangeSet.of(
      [...starts].map((from) => dot.range(from)),
      true,
    );
  },
});

export function breakpointLines(state: EditorState): number[] {
  const lines = [];
  for (const marker = (state.field(field, false) ?? RangeSet.empty).iter(); marker.value; marker.next()) {
    lines.push(state.doc.lineAt(marker.from).number);
  }
  return lines;
}

export function toggleBreakpoint(view: EditorView, at: number): boolean {
  const line = view.state.doc.lineAt(at);
  const verb = breakpointLines(view.state).includes(line.number) ? 'cleared' : 'set';
  view.dispatch({ effects: [toggle.of(line), EditorView.announce.of(`Breakpoint ${verb} on line ${line.number}`)] });
  return true;
}

export function breakpointGutter(onToggle: () => void): Extension {
  return [
    field,
    gutter({
      class: 'breakpoints',
      renderEmptyElements: true,
      markers: (view) => view.state.field(field),
      domEventHandlers: { click: (view, line) => toggleBreakpoint(view, line.from) },
    }),
    keymap.of([{ key: 'F9', run: (view) => toggleBreakpoint(view, view.state.selection.main.head) }]),
    EditorView.updateListener.of(({ transactions }) => {
      if (transactions.some(({ effects }) => effects.some((effect) => effect.is(toggle)))) onToggle();
    }),
  ];
}
