/** What each stage of a build makes, as data. Lines count from 1, and columns count bytes of UTF-8 from 1. */

import type { Contents, Target } from './types.ts';

export interface Place {
  file: string;
  line: number;
  column: number;
}

/** From `start` up to, but not including, `end`. */
export interface Range {
  start: Place;
  end: Place;
}

/** `map` adds the source of everything to whichever other products are asked for. */
export type Product =
  | 'phases'
  | 'macros'
  | 'preprocessed'
  | 'tree'
  | 'layouts'
  | 'ir'
  | 'assembly'
  | 'object'
  | 'link'
  | 'executable'
  | 'map';

export interface CompileOptions {
  /** Files that hide the toolchain's own of the same names, for this call only. */
  files?: Record<string, Contents>;
  target?: Target;
  /** The arguments of `cc`. If they name no input, every C and assembly file in `files` is one. */
  flags?: readonly string[];
  /** By default `preprocessed`, `assembly`, `object`, `executable` and `map`. With none, there are only diagnostics. */
  products?: readonly Product[];
  /** The one source file whose products are wanted. The others are compiled only if there is a link. */
  only?: string;
  cwd?: string;
}

export interface Diagnostic {
  severity: 'warning' | 'error' | 'fatal error';
  /** Such as `missing-semicolon` or `unused-variable`; from the other tools, `command`, `assembly` or `link`. */
  kind: string;
  /** The `-W` option that controls it. */
  option: string | null;
  message: string;
  /** The rule behind it, in plain words. It may be empty. */
  explanation: string;
  range: Range | null;
  /** The operands involved. */
  related: Range[];
  notes: { message: string; range: Range | null }[];
  /** One suggested fix, whose edits apply together. */
  edits: { range: Range; text: string }[];
}

/** A stage is named for what it makes. */
export type Stage = 'command' | 'preprocessed' | 'assembly' | 'object' | 'executable';

export interface Compilation {
  /** `null` if the command line was wrong. */
  target: Target | null;
  /** The earliest stage that failed. What came before it is still given. */
  failedStage: Stage | null;
  /** What `cc` would have printed. */
  messages: string;
  diagnostics: Diagnostic[];
  /** One for each source file. */
  units: Unit[];
  executable?: Binary;
  /** A link that failed still has its files and their needs. */
  link?: LinkStory;
}

export interface Unit {
  path: string;
  /** Whether a list stopped at its limit: 200,000 tokens or nodes, or 8 MB of IR. */
  isCut: boolean;
  /** With `map`: every call of a function and use of a macro. */
  calls: Range[];
  phases?: Phases;
  macros?: MacroUse[];
  preprocessed?: Preprocessed;
  /** In the order of the source, each before its children. The kinds have clang's names. */
  tree?: { depth: number; kind: string; detail: string; range: Range | null }[];
  layouts?: Layout[];
  /** Each function as it was lowered, and after each pass that changed it. `map` gives each line's source. */
  ir?: { function: string; pass: string; text: string; sources: (Place | null)[] }[];
  assembly?: Assembly;
  object?: Binary;
}

export interface Phases {
  /** The file after translation phases 1, 2 and 3. */
  characters: string;
  splices: string;
  comments: string;
  /** For each line of those three, the line of the file on which it starts. */
  origins: [number[], number[], number[]];
  /** The first 500, with their bytes after phase 5. A run of strings is `joined`, and terminated, by phase 6. */
  literals: { source: Place | null; parts: { text: string; bytes: number[] }[]; joined: number[] | null }[];
}

export interface MacroUse {
  range: Range;
  /** Each turns `before + old + after` into `before + new + after`. A built-in macro has no `definition`. */
  steps: { name: string; definition: string | null; before: string; old: string; new: string; after: string }[];
  /** Whether there were over 100 steps, or 1,000 tokens in one. */
  isCut: boolean;
}

export interface Token {
  kind: 'identifier' | 'number' | 'character' | 'string' | 'punctuator' | 'pragma' | 'other';
  text: string;
  /** Its place in `Preprocessed.text`. */
  line: number;
  column: number;
  /** For a token of a macro's body, where the macro was used. */
  source: Place | null;
  isFromMacro: boolean;
}

export interface Preprocessed {
  name: string;
  text: string;
  /** The lines that each `#include` of the main file brought. */
  includes: { header: string; first: number; last: number }[];
  /** With `map`: those from outside the system headers. */
  tokens: Token[];
}

export interface Layout {
  keyword: 'struct' | 'union';
  tag: string;
  typedefs: string[];
  range: Range | null;
  size: number;
  alignment: number;
  /** In order, with the padding between them. */
  members: { name: string; type: string; bitOffset: number; bits: number; isPadding: boolean }[];
}

export interface Assembly {
  name: string;
  text: string;
  /** With `map`: runs of lines, in order, and where each came from. */
  map: { first: number; last: number; source: Place }[];
  /** The first and last lines of each run of directives, debug information and unused labels. */
  housekeeping: [number, number][];
}

/** The bytes of an ELF file that one line of assembly made. */
export interface Piece {
  offset: number;
  size: number;
  assemblyLine: number | null;
  source: Place | null;
}

export interface Binary {
  name: string;
  bytes: Uint8Array<ArrayBuffer>;
  /** With `map`: in the order of their offsets. */
  map: Piece[];
}

export interface LinkedFile {
  name: string;
  /** The archive that it is a member of. */
  archive: string | null;
  /** Whether it comes with the toolchain. */
  isBundled: boolean;
  /** Why a member was taken. Files are given by their indices in `LinkStory.files`. */
  reason: { symbol: string; neededBy: number | null } | null;
  /** What it uses and does not define. The linker defines a few symbols itself, and a weak one is optional. */
  needs: { symbol: string; supplier: number | null; status: 'supplied' | 'linker' | 'optional' | 'missing' }[];
  /** The bytes that it adds to the program in memory. */
  size: number;
}

/** A relocation that the linker applied. */
export interface Patch {
  file: number;
  section: string;
  address: number;
  /** In the executable. */
  offset: number | null;
  type: string;
  symbol: string;
  symbolAddress: number;
  addend: number;
  before: number[];
  after: number[];
  source: Place | null;
}

export interface LinkStory {
  command: string[];
  files: LinkedFile[];
  patches: Patch[];
}

export interface ElfSection {
  name: string;
  /** These two are spelt as readelf spells them. */
  type: string;
  flags: string;
  address: number;
  offset: number;
  size: number;
  /** 0 for a section of zeros, such as `.bss`. */
  fileSize: number;
  alignment: number;
}

export interface ElfSegment {
  type: string;
  /** Such as `r-x`. */
  permissions: string;
  address: number;
  offset: number;
  fileSize: number;
  memorySize: number;
  sections: number[];
}

export interface ElfSymbol {
  name: string;
  /** As nm gives it. */
  letter: string;
  kind: 'function' | 'variable' | 'label';
  binding: 'local' | 'global' | 'weak';
  section: number | null;
  value: number;
  size: number;
  offset: number | null;
}

export interface ElfRelocation {
  /** In an object, the section that `address` is an offset in. */
  section: number | null;
  address: number;
  offset: number | null;
  size: number;
  type: string;
  symbol: string;
  addend: number;
}

export interface ElfInstruction {
  address: number;
  offset: number;
  size: number;
  text: string;
}

/** Every `offset` is from the start of the file, and every section is given by its index in `sections`. */
export interface Elf {
  target: Target;
  kind: 'object' | 'executable' | 'library';
  entry: number;
  interpreter: string | null;
  libraries: string[];
  /** The ELF header, and the tables of segments and of sections. */
  headers: { name: string; offset: number; size: number }[];
  sections: ElfSection[];
  segments: ElfSegment[];
  symbols: ElfSymbol[];
  relocations: ElfRelocation[];
  code: { section: number; label: string; instructions: ElfInstruction[] }[];
  /** Whether a list stopped at its limit of 200,000. */
  isCut: boolean;
}

export interface InspectOptions {
  /** For x86-64. The default is `att`. */
  syntax?: 'att' | 'intel';
}

export interface StageMethods {
  /** Builds as `cc` would, and gives what each stage made. It writes no file. A failed build is a result. */
  compile(options?: CompileOptions): Promise<Compilation>;
  /** Describes an ELF file, given its path or its bytes. It rejects a file of any other kind. */
  inspect(file: string | Uint8Array, options?: InspectOptions): Promise<Elf>;
}
