/** An ELF file's disassembly, symbols and relocations. */

import type { ElfInstruction, ElfRelocation, ElfSymbol, Range } from 'tabcc';
import { type BinarySource, type Inspected, loadBinary } from './binary.ts';
import { type Child, checkbox, fill, h, select } from './dom.ts';
import { hex, hexBytes, withAddend } from './format.ts';
import { highlight } from './highlight.ts';
import { helpFor } from './instruction-help.ts';
import { Rows, addHeading } from './rows.ts';
import { holds, itemAt, sourceAt } from './selection.ts';
import { type StageHost, type StageView, stageView } from './stage.ts';
import { mount } from './theme.ts';

type CodeRow = { offset: number | null } & (
  { label: string } | { instruction: ElfInstruction } | { relocation: ElfRelocation }
);

/** A list of things that each have a place in the file, and so in the source. */
function table<T extends { offset: number | null }>(
  element: HTMLElement,
  host: StageHost,
  parts: {
    label: string;
    load: () => ReturnType<typeof loadBinary>;
    items(file: Inspected): T[];
    draw(item: T, file: Inspected): Child[];
    explain(item: T | undefined, file: Inspected): Child[];
    whenEmpty(file: Inspected): string;
  },
): StageView & { rows: Rows<T>; redraw(): void } {
  let file: Inspected | undefined;
  let selection: Range | undefined;
  let chosen: T | undefined;
  const explain = (item: T | undefined): void => file && fill(caption, ...parts.explain(item, file));
  const rows = new Rows<T>(element, {
    label: parts.label,
    draw: (item) => (file ? parts.draw(item, file) : []),
    isLit: (item) => holds(selection, sourceAt(file?.map ?? [], item.offset)),
    onHover: (item) => explain(item ?? chosen),
    onChoose(item) {
      explain((chosen = item));
      const place = sourceAt(file?.map ?? [], item.offset);
      if (place) host.onSelect?.(place);
    },
  });
  const caption = element.appendChild(h('p.tabcc-caption', { ariaLive: 'polite' }));

  function draw(latest: Inspected): void {
    file = latest;
    rows.show(parts.items(file), parts.whenEmpty(file));
    explain((chosen = undefined));
  }

  const light = (range: Range | undefined): void => ((selection = range), rows.light());
  return { ...stageView(element, { load: parts.load, draw, light }), rows, redraw: () => file && draw(file) };
}

function codeRows({ elf, map }: Inspected, isAll: boolean): CodeRow[] {
  const relocations = new Map(elf.relocations.map((relocation) => [relocation.offset, relocation]));
  const isOwn = ({ instructions: [first] }: (typeof elf.code)[number]): boolean => {
    const piece = first && itemAt(map, first.offset);
    return Boolean(piece && first.offset < piece.offset + piece.size);
  };
  return elf.code
    .filter((code) => isAll || map.length === 0 || isOwn(code))
    .flatMap(({ label, instructions }) => [
      { label, offset: null },
      ...instructions.flatMap((instruction): CodeRow[] => {
        const { offset, size } = instruction;
        const inside = Array.from({ length: size }, (_, byte) => relocations.get(offset + byte) ?? []).flat();
        return [{ instruction, offset }, ...inside.map((relocation) => ({ relocation, offset }))];
      }),
    ]);
}

export function createDisassemblyView(parent: ParentNode, host: StageHost, source: BinarySource): StageView {
  const element = mount(parent, 'tabcc-disassembly');
  let isAll = false;
  const syntaxes = select('Syntax', { att: 'AT&T', intel: 'Intel' }, () => void view.refresh());
  const library = checkbox('Library code too', isAll, (checked) => ((isAll = checked), view.redraw()));
  const bar = element.appendChild(h('div.tabcc-bar', syntaxes, source === 'executable' && library));
  const view = table<CodeRow>(element, host, {
    label: 'Disassembly',
    load: () => loadBinary(host, source, syntaxes.value === 'intel' ? 'intel' : 'att'),
    items(file) {
      syntaxes.hidden = file.elf.target !== 'x86_64-linux';
      bar.hidden = syntaxes.hidden && source !== 'executable';
      return codeRows(file, isAll);
    },
    draw(row, { bytes, elf }) {
      const [digits, room] = [elf.kind === 'object' ? 4 : 6, elf.target === 'x86_64-linux' ? 22 : 13];
      if ('label' in row) return [h('span.tabcc-label', `${row.label}:`)];
      if ('relocation' in row) {
        const { type, symbol, addend } = row.relocation;
        return [
          ' '.repeat(digits + 2),
          h('span', { style: { color: 'var(--error)' } }, `↳ ${type} ${withAddend(symbol, addend)}`),
        ];
      }
      const { address, offset, size, text } = row.instruction;
      return [
        h('span.tabcc-quiet', `${hex(address).padStart(digits)}  `),
        `${hexBytes(bytes.subarray(offset, offset + size))} `.padEnd(room),
        ...highlight(
          text.replace(/^(\S+)\t/, (_, name: string) => name.padEnd(6) + ' '),
          'assembly',
        ),
      ];
    },
    explain(row, { elf }) {
      if (row && 'relocation' in row) return explainRelocation(row.relocation);
      const help = row && 'instruction' in row && helpFor(row.instruction.text, elf.target);
      return help ? [h('code', help.name), help.text] : ['The machine code, read back as instructions.'];
    },
    whenEmpty: () => 'This file holds no code.',
  });
  return view;
}

const LETTERS: Partial<Record<string, string>> = {
  t: 'code',
  d: 'a variable with an initial value',
  b: 'a variable that starts as zero',
  r: 'a constant',
  c: 'a variable that the linker will make room for',
  a: 'a plain number',
  n: 'debug information',
};

function explainSymbol({ letter, binding, section }: ElfSymbol): string {
  const meaning = LETTERS[letter.toLowerCase()];
  if (!meaning && section === null)
    return `is used here, and ${binding === 'weak' ? 'may' : 'must'} be defined by another file.`;
  const reach = { local: 'only this file can use', global: 'other files can use', weak: 'another file may replace' };
  return `is ${meaning ?? 'a definition'}, which ${reach[binding]}.`;
}

export function createSymbolsView(parent: ParentNode, host: StageHost, source: BinarySource): StageView {
  const element = mount(parent, 'tabcc-symbols');
  const line = (...cells: string[]): string[] =>
    cells.map((cell, index) => `${cell.padEnd([2, 22, 9, 6, 8][index] ?? 0)} `);
  const view = table<ElfSymbol>(element, host, {
    label: 'Symbols',
    load: () => loadBinary(host, source),
    items: ({ elf }) => elf.symbols.toSorted((a, b) => (a.section ?? -1) - (b.section ?? -1) || a.value - b.value),
    draw({ name, letter, binding, section, value, size }, { elf }) {
      const place = elf.sections[section ?? -1]?.name ?? (/[Uwv]/.test(letter) ? 'undefined' : '');
      const [kind, title, address, ...rest] = line(
        letter,
        name,
        place === 'undefined' ? '' : `0x${hex(value)}`,
        size ? String(size) : '',
        binding,
        place,
      );
      return [h('span.tabcc-keyword', kind), title, h('span.tabcc-number', address), h('span.tabcc-quiet', ...rest)];
    },
    explain: (symbol) =>
      symbol
        ? [h('code', symbol.name), explainSymbol(symbol)]
        : ['The names that this file defines or needs, with the letters that nm gives them.'],
    whenEmpty: () => 'This file has no symbols. It may have been stripped.',
  });
  addHeading(view.rows).textContent = line('', 'Name', 'Value', 'Size', 'Binding', 'Section').join('');
  return view;
}

const RELOCATION_KINDS: [RegExp, string][] = [
  [/JUMP_SLOT|GLOB_DAT/, 'The loader stores the address of % here.'],
  [/RELATIVE/, 'The loader adds the address that the file was loaded at.'],
  [/COPY/, 'The loader copies the initial value of % here.'],
  [/TLS|TPOFF/, "This needs the position of % in each thread's own storage."],
  [/GOT/, 'This needs the place of a table entry that holds the address of %.'],
  [/PLT32|CALL26|JUMP26/, 'This call or jump needs the distance from here to %.'],
  [/PG_HI21/, 'This needs the distance, in 4 kB pages, from here to the page of %.'],
  [/LO12/, 'This needs the low 12 bits of the address of %.'],
  [/PC|PREL|BR/, 'This needs the distance from here to %.'],
  [/./, 'This needs the address of %.'],
];

export function explainRelocation({ type, symbol }: { type: string; symbol: string }): Child[] {
  const text = RELOCATION_KINDS.find(([pattern]) => pattern.test(type))?.[1] ?? '';
  return [h('code', type), text.split('%').join(symbol)];
}

export function createRelocationsView(parent: ParentNode, host: StageHost, source: BinarySource): StageView {
  const element = mount(parent, 'tabcc-relocations');
  let isAll = false;
  const debugging = checkbox('In debug information too', isAll, (checked) => ((isAll = checked), view.redraw()));
  const bar = element.appendChild(h('div.tabcc-bar', { hidden: true }, debugging));
  const view = table<ElfRelocation>(element, host, {
    label: 'Relocations',
    load: () => loadBinary(host, source),
    items({ elf }) {
      const main = elf.relocations.filter(
        ({ section }) => !/^\.(debug|eh_frame)/.test(elf.sections[section ?? -1]?.name ?? ''),
      );
      bar.hidden = main.length === elf.relocations.length;
      return isAll ? elf.relocations : main;
    },
    draw: ({ section, address, type, symbol, addend }, { elf }) => [
      h(
        'span.tabcc-quiet',
        `${section === null ? '' : `${elf.sections[section]?.name ?? ''}+`}0x${hex(address)} `.padEnd(14),
      ),
      `${withAddend(symbol, addend)} `.padEnd(18),
      h('span.tabcc-keyword', type),
    ],
    explain: (relocation) =>
      relocation
        ? explainRelocation(relocation)
        : ['Each is a gap in the bytes, to be filled once an address is known.'],
    whenEmpty: ({ elf }) =>
      elf.kind === 'object'
        ? 'Nothing here refers to an address that is still unknown.'
        : 'None are left: the linker has filled in every address.',
  });
  addHeading(view.rows).textContent = `${'Place'.padEnd(14)}${'Symbol'.padEnd(18)}Type`;
  return view;
}
