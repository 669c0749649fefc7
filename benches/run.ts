/** `npm run bench -- [SECTION...] [--only PATTERN] [--rounds N]`: every figure, beside its peer's. */

import { cpus } from 'node:os';
import { checker } from './checker.js';
import { codeQuality, instructionCounts } from './code-quality.js';
import { coldStart, editAndBuild, sqlite } from './compiling.js';
import { backwardSteps } from './debugging.js';
import { emulation } from './emulation.js';
import { grading } from './grading.js';
import { sections } from './measure.js';
import { binaryTools } from './tools.js';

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
};

console.log(`${cpus().length} cores of ${cpus()[0]?.model ?? 'an unknown processor'}, Node ${process.version}`);
for (const name of sections.length > 0 ? sections : Object.keys(all)) {
  const section = all[name];
  if (!section) throw new Error(`the sections are ${Object.keys(all).join(', ')}`);
  await section();
}
