/** The list of errors and warnings under the editor. */

import type { Diagnostic, Place } from 'tabcc';
import { fill, h } from '../views/dom.ts';
import { describeFix } from '../views/editor/diagnostics.ts';
import { count } from '../views/format.ts';
import { icon } from '../views/icons.ts';
import { element } from './page.ts';

const MOST_LISTED = 50;

export interface ProblemActions {
  /** Whether a place is in one of the project's files. */
  has(place: Place): boolean;
  goTo(place: Place): void;
  fix(diagnostic: Diagnostic): void;
}

export function showProblems(diagnostics: Diagnostic[], actions: ProblemActions): void {
  function item(diagnostic: Diagnostic): HTMLElement {
    const { severity, message, explanation, range, notes, edits } = diagnostic;
    const [kind, start] = [severity === 'warning' ? 'warning' : 'error', range?.start] as const;
    const place = start && `${start.file}:${start.line}`;
    const canFix =
      edits.length > 0 &&
      edits.every((edit) => actions.has(edit.range.start) && edit.range.start.file === edits[0]?.range.start.file);
    return h(
      `li.${kind}`,
      icon(kind),
      h(
        'div',
        h('p', h('span.tabcc-unseen', `${kind}: `), message),
        ...notes
          .slice(0, 3)
          .map((note) =>
            h('p.tabcc-quiet', note.message, note.range && ` (${note.range.start.file}:${note.range.start.line})`),
          ),
        explanation && h('p.tabcc-quiet', explanation),
      ),
      h(
        'div.actions',
        canFix && h('button.fix', { onclick: () => actions.fix(diagnostic) }, describeFix(diagnostic)),
        start &&
          (actions.has(start)
            ? h('button.link', { onclick: () => actions.goTo(start) }, place)
            : h('span.tabcc-quiet', place)),
      ),
    );
  }

  const errors = diagnostics.filter(({ severity }) => severity !== 'warning');
  const warnings = diagnostics.filter(({ severity }) => severity === 'warning');
  const summary = [
    errors.length > 0 && count(errors.length, 'error'),
    warnings.length > 0 && count(warnings.length, 'warning'),
  ];
  const [list, status, text] = [element('problems'), element('problem-count'), summary.filter(Boolean).join(', ')];
  list.hidden = diagnostics.length === 0;
  fill(list, ...[...errors, ...warnings].slice(0, MOST_LISTED).map(item));
  status.className = errors.length > 0 ? 'failed' : 'warned';
  if (status.textContent !== text) status.textContent = text;
}
