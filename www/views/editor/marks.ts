/** What the page draws over the text: the shared selection, each line's tint, and where a program stopped. */

import { type Extension, StateEffect, StateField } from '@codemirror/state';
import { Decoration, type DecorationSet, EditorView } from '@codemirror/view';
import { hueOf } from '../theme.ts';

/** Each kind that is given replaces all of that kind. */
interface Marks {
  lit?: { from: number; to: number }[];
  tints?: { from: number; line: number }[];
  stop?: { from: number; kind: string }[];
}

export const setMarks = StateEffect.define<Marks>();

function layer(decorate: (marks: Marks) => Parameters<typeof Decoration.set>[0] | undefined): Extension {
  return StateField.define<DecorationSet>({
    create: () => Decoration.none,
    update(old, { effects, changes }) {
      const given = effects
        .map((effect) => (effect.is(setMarks) ? decorate(effect.value) : undefined))
        .findLast(Boolean);
      return given ? Decoration.set(given, true) : old.map(changes);
    },
    provide: (field) => EditorView.decorations.from(field),
  });
}

const litText = Decoration.mark({ class: 'tabcc-mark' });

export const marks: Extension = [
  layer(({ lit }) => lit?.filter(({ from, to }) => from < to).map(({ from, to }) => litText.range(from, to))),
  layer(({ tints }) =>
    tints?.map(({ from, line }) => Decoration.line({ class: `tabcc-band hue-${hueOf(line)}` }).range(from)),
  ),
  layer(({ stop }) => stop?.map(({ from, kind }) => Decoration.line({ class: kind }).range(from))),
];
