/** `npm run bench -- [SECTION...] [--only PATTERN] [--rounds N]`: every figure, beside its peer's. */

import { execFileSync } from 'node:child_process';
import { cpus } from 'node:os';
import { checker } from './checker.ts';
import { codeQuality, instructionCounts } from './code-quality.ts';
import { coldStart, editAndBuild, sqlite } from './compiling.ts';
import { backwardSteps } from './debugging.ts';
import { emulation } from './emulation.ts';
import { grading } from './grading.ts';
import { sections } from './measure.ts';
import { playgroundKeys, playgroundViews } from './playground.ts';
import { sweep } from './sweep.ts';
import { binaryTools } from './tools.ts';

const all: Record<string, (() => unknown) | undefined> = {
  edit: editAndBuild,
  cold: coldStart,
  sqlite,
  code: codeQuality,
  instructions: instructionCounts,
  emulation,
  checker,
  tools: binaryTools,
  backward: backwardSteps,
  grading,
  keys: playgroundKeys,
  views: playgroundViews,
  sweep,
};

const unknown = sections.find((name) => !all[name]);
if (unknown !== undefined) throw new Error(`there is no section '${unknown}', only ${Object.keys(all).join(', ')}`);

const own = all[process.env.TABCC_SECTION ?? ''];
if (own) {
  await own();
  process.exit();
}
console.log(`${cpus().length} cores of ${cpus()[0]?.model ?? 'an unknown processor'}, Node ${process.version}`);
// Each section has a process, since one that has grown large takes longer to start the commands that it times.
for (const name of sections.length > 0 ? sections : Object.keys(all)) {
  execFileSync(process.execPath, process.argv.slice(1), {
    stdio: 'inherit',
    env: { ...process.env, TABCC_SECTION: name },
  });
}
