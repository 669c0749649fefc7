#!/usr/bin/env node
/** `npx tabcc`: the native command line, on the WebAssembly build. */

import { Batch, startCommand } from '../generated/core.js';
import { computer } from './computer.ts';
import { gradeBatch } from './grade.ts';
import { runToExit } from './run.ts';
import { runtime } from './runtime.ts';

if (process.argv[2] === 'check-docs') {
  // It is a script of its own, since it reads pages with the element's code.
  const { checkDocs } = await import(new URL('check-docs.js', import.meta.url).href);
  process.exit(await (checkDocs as (args: string[]) => Promise<number>)(process.argv.slice(3)));
}

const load = (name: string): Uint8Array<ArrayBuffer> => runtime.unpackNow(name);
const assets = { load, hasCompiler: (): boolean => true };
runtime.instantiate(load('code'));
const args = process.argv.slice(2);

if (args[0] === 'grade' && !args.includes('--help')) {
  await gradeBatch(() => new Batch(args.slice(1), computer, load('index'), assets), new URL(import.meta.url));
} else {
  await runToExit(startCommand(args, computer, load('index'), assets));
}
