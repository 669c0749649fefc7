/** `npm run bench -- [SECTION...] [--only PATTERN] [--rounds N]`: every figure, beside its peer's. */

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

console.log(`${cpus().length} cores of ${cpus()[0]?.model ?? 'an unknown processor'}, Node ${process.version}`);
for (const name of sections.length > 0 ? sections : Object.keys(all)) {
  const section = all[name];
  if (!section) throw new Error(`the sections are ${Object.keys(all).join(', ')}`);
  await section();
}
