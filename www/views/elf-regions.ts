/** The parts of an ELF file in the order of their bytes, each with its purpose. */

import type { Elf, ElfSection } from 'tabcc';

const COLOURS = {
  header: '#935ad8',
  code: '#5a95d8',
  constants: '#3fbf7f',
  variables: '#e07f4f',
  linking: '#d85a99',
  debugging: '#8f98a8',
};

const PURPOSES: [RegExp, string][] = [
  [/^ELF header/, 'says what kind of file this is, for which processor, and where its tables are'],
  [/^Program headers/, 'tell the kernel which parts to map into memory, and with what permissions'],
  [/^Section headers/, 'list the sections, for the linker and other tools'],
  [/^\.text/, 'machine code'],
  [/^\.(init|fini)$/, 'code that runs before or after main'],
  [/^\.(pre)?(init|fini)_array/, 'pointers to functions that run before or after main'],
  [/^\.rodata/, 'constants and string literals'],
  [/^\.data\.rel\.ro/, 'constants that hold addresses'],
  [/^\.data/, 'variables that have initial values'],
  [/^\.bss/, 'variables that start as zero, and so take no room in the file'],
  [/^\.t(data|bss)/, "each thread's own variables"],
  [/^\.(dyn|sym)(sym|tab)$/, 'the symbol table: names, with their sections and values'],
  [/^\.(dynstr|strtab)/, 'the text of the names of symbols'],
  [/^\.shstrtab/, 'the text of the names of sections'],
  [/^\.rela/, 'relocations: the places that still need an address filled in'],
  [/^\.eh_frame/, 'how to unwind the stack, for backtraces'],
  [/^\.debug/, 'debug information, which -g adds'],
  [/^\.got/, 'the global offset table: addresses that are filled in late'],
  [/^\.plt/, 'stubs that jump to functions in shared libraries'],
  [/^\.interp/, 'the path of the loader that starts this program'],
  [/^\.dynamic/, 'the libraries and tables that the loader needs'],
  [/^\.(gnu\.)?hash/, 'a hash table for finding symbols quickly'],
  [/^\.note\.GNU-stack/, 'says that the stack need not be executable'],
];

export interface Region {
  name: string;
  purpose: string;
  colour: string;
  offset: number;
  /** In the file. */
  size: number;
  section?: ElfSection;
  /** The index of the segment that loads it. */
  segment?: number;
}

function colourOf({ name, flags, type }: ElfSection): string {
  if (flags.includes('X')) return COLOURS.code;
  if (name.startsWith('.debug') || name.startsWith('.rela.debug') || name.includes('.eh_frame'))
    return COLOURS.debugging;
  if (!flags.includes('A') || /SYM|STRTAB|RELA|HASH|DYNAMIC|VER/.test(type)) return COLOURS.linking;
  return flags.includes('W') ? COLOURS.variables : COLOURS.constants;
}

export function regionsOf({ headers, sections, segments }: Elf): Region[] {
  const loads = segments.map((segment, index) => ({ ...segment, index })).filter(({ type }) => type === 'LOAD');
  const purpose = (name: string): string => PURPOSES.find(([pattern]) => pattern.test(name))?.[1] ?? '';
  const tables = headers.map((table): Region => {
    const load = loads.find(({ offset, fileSize }) => offset <= table.offset && table.offset < offset + fileSize);
    return { ...table, purpose: purpose(table.name), colour: COLOURS.header, segment: load?.index };
  });
  const contents = sections.flatMap((section, index): Region[] => {
    const { name, offset, fileSize, size } = section;
    const segment = loads.find((load) => load.sections.includes(index))?.index;
    return size === 0
      ? []
      : [{ name, purpose: purpose(name), colour: colourOf(section), offset, size: fileSize, section, segment }];
  });
  return [...tables, ...contents].sort((a, b) => a.offset - b.offset || a.size - b.size);
}
