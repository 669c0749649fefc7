/** Where the views of an ELF file get it from. */

import type { Binary, Elf } from 'tabcc';
import type { Loaded, StageHost } from './stage.ts';

/** The file in question's object, the program that it is linked into, or any file. */
export type BinarySource = 'object' | 'executable' | (() => Promise<Binary>);

export interface Inspected extends Binary {
  elf: Elf;
}

export async function loadBinary(
  host: StageHost,
  source: BinarySource,
  syntax: 'att' | 'intel' = 'att',
): Promise<Loaded<Inspected>> {
  const compilation = typeof source === 'string' ? await host.compile([source, 'map']) : undefined;
  const made = source === 'object' ? compilation?.units[0]?.object : compilation?.executable;
  const binary = typeof source === 'string' ? made : await source();
  if (!binary || !host.inspect) return { failedStage: compilation?.failedStage ?? null };
  const elf = await host.inspect(binary.bytes, { syntax });
  return { data: { ...binary, elf }, isCut: elf.isCut };
}
