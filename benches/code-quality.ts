/** How fast our optimised code runs, beside gcc's. */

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

export async function codeQuality(): Promise<void> {
  heading('Run time at -O2 on x86-64', 'gcc ms', 'tabcc ms', 'tabcc/gcc');
  const ratios: number[] = [];
  for (const program of chosenPrograms) {
    const files = [
      build(['gcc', '-O2', '-static'], program, 'gcc'),
      build([settings.native, 'cc', '-O2'], program, 'x86_64-O2'),
    ];
    const outputs: string[] = [];
    const [gcc = NaN, ours = NaN] = await fastest(files.map((file) => () => outputs.push(run([file]).stdout)));
    expectSame(program.name, outputs);
    row(program.name, gcc, ours, ours / gcc);
    ratios.push(ours / gcc);
  }
  row('geometric mean', '', '', geometricMean(ratios));
}

/** Our emulator counts exactly, and runs gcc's programs as it does ours. */
export function instructionCounts(): void {
  heading('Instructions at -O2 on AArch64', 'gcc M', 'tabcc M', 'tabcc/gcc');
  const compilers = {
    gcc: ['aarch64-linux-gnu-gcc', '-O2', '-static', '-ffp-contract=off'],
    tabcc: [settings.native, 'cc', '--target=aarch64', '-O2'],
  };
  const ratios = chosenPrograms.map((program) => {
    const runs = Object.entries(compilers).map(([name, compiler]) =>
      run([...nodeCommand, 'run', '--count', build(compiler, program, `aarch64-${name}`)]),
    );
    expectSame(
      program.name,
      runs.map(({ stdout }) => stdout),
    );
    const [gcc = NaN, ours = NaN] = runs.map(({ stderr }) => Number(/(\d+) instructions/.exec(stderr)?.[1]) / 1e6);
    row(program.name, gcc, ours, ours / gcc);
    return ours / gcc;
  });
  row('geometric mean', '', '', geometricMean(ratios));
}
