/** The eight translation phases of the C standard (5.1.1.2), each shown on the user's own file. */

import type { Compilation, Place, Range, Unit } from 'tabcc';
import { assemblyLines } from './assembly-lines.ts';
import { type Child, fill, h } from './dom.ts';
import { byteSize, count, hexBytes } from './format.ts';
import { highlight } from './highlight.ts';
import { Rows, gutter } from './rows.ts';
import { holds, isSameFile } from './selection.ts';
import { type StageHost, type StageView, loaded, stageView } from './stage.ts';
import { createTabs } from './tabs.ts';
import { css, mount } from './theme.ts';

const STYLES = css`
  .tabcc-phases {
    > .tabcc-tabs {
      display: grid;
      flex: none;
      grid-template-columns: repeat(4, 1fr);
      gap: 4px;
      padding: 10px 12px 0;
    }
    > .tabcc-tabs .tabcc-tab {
      padding: 0 8px;
      border-color: var(--border);
      @container (width < 460px) {
        gap: 4px;
        padding: 0 4px;
        font-size: 12px;
      }
      &[aria-selected='true'] {
        border-color: var(--accent);
        background: color-mix(in srgb, var(--accent) 10%, var(--background));
      }
    }
    .about {
      flex: none;
      padding: 10px 12px;
      border-bottom: 1px solid var(--border);
    }
  }
`;

interface Row {
  number?: number;
  parts(): Child[];
  isChanged?: boolean;
  /** What it came from: some places, or every line from the first place up to `endLine`. */
  sources?: (Place | null | undefined)[];
  endLine?: number;
}

interface Phase {
  name: string;
  about: string;
  rows(compilation: Compilation): Row[];
  whenEmpty?: string;
}

function isSelected({ sources = [], endLine }: Row, selection: Range | undefined): boolean {
  const [first] = sources;
  if (!selection || !first || endLine === undefined) return sources.some((source) => holds(selection, source));
  const { file, line } = selection.start;
  return holds(selection, first) || (isSameFile(file, first.file) && first.line <= line && line < endLine);
}

/** The file's lines after one of the first three phases. Those that the phase before lacks are marked. */
function lines(unit: Unit | undefined, phase: 0 | 1 | 2): Row[] {
  if (!unit?.phases) return [];
  const { characters, splices, comments, origins } = unit.phases;
  const texts = [characters, splices, comments] as const;
  const known = new Set(texts[phase - 1]?.split('\n'));
  const row = (line: string, index: number): Row => ({
    number: index + 1,
    parts: () => highlight(line, 'c'),
    isChanged: phase > 0 && !known.has(line),
    sources: [{ file: unit.path, line: origins[phase][index] ?? 0, column: 1 }],
    endLine: origins[phase][index + 1] ?? Infinity,
  });
  return texts[phase].replace(/\n$/, '').split('\n').map(row);
}

function becomes(text: string, result: string): Row['parts'] {
  return () => [h('span.tabcc-string', text), h('span.tabcc-quiet', '  →  '), result];
}

const PHASES: Phase[] = [
  {
    name: 'Characters',
    about:
      "The file's bytes become characters, and each line ending becomes a newline. Under a strict standard before C23, trigraphs such as ??= are replaced.",
    rows: ({ units: [unit] }) => lines(unit, 0),
  },
  {
    name: 'Splices',
    about: 'A backslash at the end of a line joins that line to the next. A + marks a line that changes.',
    rows: ({ units: [unit] }) => lines(unit, 1),
  },
  {
    name: 'Comments',
    about:
      'The text is split into tokens and white space, and each comment becomes one space. A + marks a line that changes.',
    rows: ({ units: [unit] }) => lines(unit, 2),
  },
  {
    name: 'Directives',
    about:
      'Directives are obeyed and macros are expanded. Each #include brings a file through phases 1 to 4, and those lines are left out here.',
    rows({ units: [unit] }) {
      const { text = '', includes = [], tokens = [] } = unit?.preprocessed ?? {};
      const isOwn = (number: number): boolean => !includes.some(({ first, last }) => first <= number && number <= last);
      const byLine = Map.groupBy(tokens, (token) => token.line);
      return text.split('\n').flatMap((line, index) => {
        if (!line.trim() || line.startsWith('# ') || !isOwn(index + 1)) return [];
        return [{ parts: () => highlight(line, 'c'), sources: byLine.get(index + 1)?.map((token) => token.source) }];
      });
    },
    whenEmpty: 'Nothing of this file is left.',
  },
  {
    name: 'Escapes',
    about:
      'In strings and character constants, characters and escapes such as \\n become the bytes that the program will hold.',
    rows: ({ units: [unit] }) =>
      (unit?.phases?.literals ?? []).flatMap(({ source, parts }) =>
        parts.map(({ text, bytes }) => ({
          number: source?.line,
          parts: becomes(text, hexBytes(bytes)),
          sources: [source],
        })),
      ),
    whenEmpty: 'This file has no strings or character constants.',
  },
  {
    name: 'Strings',
    about:
      'String literals that stand next to each other are joined, and a + marks those. Phase 7 then ends each string with a zero, shown here too.',
    rows: ({ units: [unit] }) =>
      (unit?.phases?.literals ?? []).flatMap(({ source, parts, joined }) => {
        const text = parts.map((part) => part.text).join(' ');
        return joined
          ? [
              {
                number: source?.line,
                parts: becomes(text, hexBytes(joined)),
                isChanged: parts.length > 1,
                sources: [source],
              },
            ]
          : [];
      }),
    whenEmpty: 'This file has no strings.',
  },
  {
    name: 'Translate',
    about: 'The tokens are parsed, checked and translated. This is the compiler proper, and then the assembler.',
    rows: ({ units: [unit] }) =>
      (unit?.assembly ? assemblyLines(unit.assembly, false) : []).map(({ text, source }) => ({
        parts: () => highlight(text, 'assembly'),
        sources: [source],
      })),
    whenEmpty: 'No code came out.',
  },
  {
    name: 'Link',
    about:
      'References to functions and variables in other files are resolved, library parts are brought in, and all becomes one program.',
    rows: ({ link }) =>
      (link?.files ?? []).map(({ name, archive, size, needs }) => ({
        parts: () => [
          (archive ? `${archive}(${name})` : name).padEnd(34),
          h('span.tabcc-quiet', `${byteSize(size).padStart(8)}  needs ${count(needs.length, 'symbol')}`),
        ],
      })),
    whenEmpty: 'The build stopped before this phase.',
  },
];

export function createPhasesView(parent: ParentNode, host: StageHost): StageView {
  const element = mount(parent, 'tabcc-phases', STYLES);
  let compilation: Compilation | undefined;
  let selection: Range | undefined;
  let [chosen, last] = [0, 0];

  const labels = PHASES.map(({ name }, index): [string, Child] => [String(index), `${index + 1} ${name}`]);
  const tabs = createTabs(element, 'Translation phases', Object.fromEntries(labels), (index) => {
    choose(Number(index));
    rows.light();
  });
  const about = element.appendChild(h('p.about', { ariaLive: 'polite' }));
  const rows = new Rows<Row>(element, {
    label: 'The file after this phase',
    draw: (row) => [row.number !== undefined && gutter(row.number, last), ...row.parts()],
    isLit: (row) => isSelected(row, selection),
    isChanged: (row) => Boolean(row.isChanged),
    onChoose: ({ sources: [source] = [] }) => source && host.onSelect?.(source),
  });

  function choose(index: number): void {
    const phase = PHASES[(chosen = index)];
    tabs.mark(String(index));
    if (!phase) return;
    if (about.textContent !== phase.about) fill(about, phase.about);
    const shown = compilation ? phase.rows(compilation) : [];
    last = shown.at(-1)?.number ?? 0;
    rows.show(shown, compilation && phase.whenEmpty);
  }

  choose(chosen);
  return stageView(element, {
    async load() {
      const result = await host.compile(['phases', 'preprocessed', 'assembly', 'link', 'map']);
      return loaded(result, result.units[0]?.phases && result);
    },
    draw(result) {
      compilation = result;
      choose(chosen);
    },
    light(range) {
      selection = range;
      rows.light();
    },
  });
}
