/** Checked runs in the WebAssembly emulator, beside native valgrind on gcc's build of the same C. All at `-O0`. */

import {
  build,
  chosenPrograms,
  expectSame,
  fastest,
  geometricMean,
  heading,
  nodeCommand,
  row,
  run,
  settings,
} from './measure.ts';

export async function checker(): Promise<void> {
  const targets = settings.targets.split(',');
  const ways = targets.flatMap((target) => [
    { name: `${target} valgrind`, target, flags: [], tool: ['valgrind', '-q'] },
    { name: `${target} -fsanitize`, target, flags: ['-fsanitize=address,undefined'], tool: ['run'] },
  ]);
  heading(`Times as fast as native valgrind: ${ways.map(({ name }) => name).join(', ')}`);
  const ratios: number[][] = [];
  for (const program of chosenPrograms) {
    const commands = [
      ['valgrind', '-q', build(['gcc', '-g', '-O0'], program, 'gcc-O0')],
      ...ways.map(({ target, flags, tool }, index) => {
        const file = build([settings.native, 'cc', `--target=${target}`, '-g', ...flags], program, `checked${index}`);
        return [...nodeCommand, ...tool, file];
      }),
    ];
    const outputs: string[] = [];
    // One round is enough for runs that take seconds.
    const [peer = NaN, ...ours] = await fastest(
      commands.map((command) => () => outputs.push(run(command).stdout)),
      1,
    );
    expectSame(program.name, outputs);
    ratios.push(ours.map((time) => peer / time));
    row(`${program.name} (${peer.toFixed(0)} ms)`, ...ours.map((time) => peer / time));
  }
  row('geometric mean', ...ways.map((_, index) => geometricMean(ratios.map((each) => each[index] ?? NaN))));
}
