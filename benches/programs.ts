/** The workloads, and the real programs that some of them are built from. Tests use these too. */

import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export interface Program {
  name: string;
  sources: string[];
  flags: string[];
}

export const root = fileURLToPath(new URL('..', import.meta.url));

interface Metadata {
  packages: { name: string; manifest_path: string }[];
}

const metadata = JSON.parse(
  execFileSync('cargo', ['metadata', '--format-version=1', '--locked', '--quiet'], {
    cwd: join(root, 'benches/programs'),
    encoding: 'utf8',
    maxBuffer: 1 << 26,
  }),
) as Metadata;

function inCrate(crate: string, folder: string): string {
  const found = metadata.packages.find(({ name }) => name === crate);
  if (!found) throw new Error(`benches/programs does not pin ${crate}`);
  return join(dirname(found.manifest_path), folder);
}

export const folders = {
  lua: inCrate('lua-src', 'lua-5.4.9'),
  sqlite: inCrate('libsqlite3-sys', 'sqlite3'),
  zlib: inCrate('libz-sys', 'src/zlib'),
  zstd: inCrate('zstd-sys', 'zstd/lib'),
  bzip2: inCrate('bzip2-sys', 'bzip2-1.0.8'),
};

function sourcesIn(folder: string, wanted = /./): string[] {
  const names = readdirSync(folder).filter((name) => name.endsWith('.c') && wanted.test(name));
  return names.sort().map((name) => join(folder, name));
}

function workload(name: string, library?: string, sources: string[] = [], flags: string[] = []): Program {
  return {
    name,
    sources: [join(root, 'benches/workloads', `${name}.c`), ...sources],
    flags: library === undefined ? flags : [`-I${library}`, ...flags],
  };
}

const kernels = ['calls', 'integers', 'floats', 'matrices', 'pointers', 'malloc', 'interpreter', 'strings', 'sorting'];
const zstdSources = ['common', 'compress', 'decompress'].flatMap((part) => sourcesIn(join(folders.zstd, part)));

export const lua = workload('lua', folders.lua, sourcesIn(folders.lua));
export const programs: Program[] = [
  ...kernels.map((name) => workload(name)),
  lua,
  workload('sqlite', folders.sqlite, sourcesIn(folders.sqlite, /^sqlite3\.c$/)),
  workload('zlib', folders.zlib, sourcesIn(folders.zlib, /^(?!gz)/)),
  // The portable C alone, so that every compiler builds the same code.
  workload('zstd', folders.zstd, zstdSources, ['-DZSTD_DISABLE_ASM', '-DZSTD_NO_INTRINSICS', '-DDYNAMIC_BMI2=0']),
  workload(
    'bzip2',
    folders.bzip2,
    sourcesIn(folders.bzip2, /^(blocksort|bzlib|compress|crctable|decompress|huffman|randtable)\.c$/),
  ),
];
