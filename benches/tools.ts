/** The native assembler, linker and disassembler beside GNU's, on gcc's output for SQLite. */

import { join } from 'node:path';
import { expectSame, fastest, heading, row, run, settings } from './measure.ts';
import { folders, root } from './programs.ts';

export async function binaryTools(): Promise<void> {
  heading("gcc's -O2 output for SQLite", 'GNU ms', 'tabcc ms', 'GNU/tabcc');
  for (const target of settings.targets.split(',')) {
    const gnu = (tool: string): string => `${target}-linux-gnu-${tool}`;
    const compare = async (tool: string, args: string[], ownArgs: string[] = []): Promise<void> => {
      // Output goes nowhere, so that the time is not that of a pipe. A link is so short that starting it from Node
      // would count for much, so the shell repeats it.
      const times = tool === 'ld' ? 20 : 1;
      const script = `for round in ${'again '.repeat(times)}; do "$@" >/dev/null || exit; done`;
      const quietly = (command: string[]) => () => run(['sh', '-c', script, 'sh', ...command]);
      const commands = [
        [gnu(tool), ...args],
        [settings.native, tool, ...ownArgs, ...args],
      ];
      const [theirs = NaN, ours = NaN] = await fastest(commands.map(quietly), 3 * Number(settings.rounds));
      row(`${target} ${tool}`, theirs / times, ours / times, theirs / ours);
    };
    run([gnu('gcc'), '-O2', '-S', join(folders.sqlite, 'sqlite3.c'), '-o', 'gcc-sqlite.s']);
    const main = join(root, 'benches/workloads/sqlite.c');
    run([settings.native, 'cc', `--target=${target}`, `-I${folders.sqlite}`, '-c', main, '-o', 'main.o']);

    await compare('as', ['gcc-sqlite.s', '-o', 'ours.o'], [`--target=${target}`]);
    run([gnu('as'), 'gcc-sqlite.s', '-o', 'theirs.o']);
    const listing = (command: string[]): string => run(command).stdout.replace(/^.*file format.*$/m, '');
    expectSame(`${target} disassembly`, [
      listing([gnu('objdump'), '-dr', 'theirs.o']),
      listing([settings.native, 'objdump', '-dr', 'ours.o']),
    ]);

    // Both linkers read the same files, which the build of the C library left on disk.
    const built = (name: string): string => join(root, `target/sysroot.build/${target}-linux`, name);
    const library = ['libc.a', 'libgcc.a', 'crtn.o'].map(built);
    await compare('ld', ['-static', built('crt1.o'), built('crti.o'), 'main.o', 'ours.o', ...library, '-o', 'linked']);
    await compare('objdump', ['-d', 'linked']);
  }
}
