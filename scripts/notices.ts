/** Gathers the licence of everything that is compiled into the package, as `dist/THIRD-PARTY.txt`. */

import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

interface Crate {
  name: string;
  version: string;
  license: string;
  source: string | null;
  manifest_path: string;
}

const cargo = (args: string): string =>
  execFileSync('cargo', args.split(' '), { encoding: 'utf8', maxBuffer: 1 << 26 });
const target = 'wasm32-unknown-unknown';
const linked = cargo(`tree --package tabcc-wasm --target ${target} --edges normal,no-proc-macro --prefix none`);
const { packages } = JSON.parse(cargo(`metadata --format-version 1 --filter-platform ${target}`)) as {
  packages: Crate[];
};

const parts: [title: string, folder: string][] = [
  ['musl', 'target/sysroot.build/musl'],
  ['dash', 'target/sysroot.build/x86_64-linux/dash-source'],
  ['toybox', 'target/sysroot.build/x86_64-linux/toybox-source'],
  ...packages
    .filter(
      ({ name, version, source }) =>
        source !== null && new RegExp(`^${name} v${version.split('+')[0] ?? ''}`, 'm').test(linked),
    )
    .map((crate): [string, string] => [
      `${crate.name} ${crate.version} (${crate.license})`,
      dirname(crate.manifest_path),
    ]),
  ...(JSON.parse(readFileSync('target/bundled-packages.json', 'utf8')) as string[]).map((folder): [string, string] => [
    folder.replace(/.*node_modules\//, ''),
    folder,
  ]),
];

const sections = parts.map(([title, folder]) => {
  const texts = readdirSync(folder)
    .filter((name) => /^(COPYING|COPYRIGHT|LICEN[CS]E)/i.test(name))
    .sort();
  if (texts.length === 0) throw new Error(`${title} has no licence file in ${folder}`);
  return `==== ${title} ====\n\n${texts.map((name) => readFileSync(join(folder, name), 'utf8')).join('\n')}`;
});
writeFileSync('dist/THIRD-PARTY.txt', sections.join('\n'));
