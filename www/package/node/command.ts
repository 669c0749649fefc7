#!/usr/bin/env node
/** `npx tabcc`: the native command line, on the WebAssembly build. */

import { startCommand } from '../generated/core.js';
import { Runner } from '../runner.js';
import { computer } from './computer.js';
import { runtime } from './runtime.js';

const SIGPIPE = 13;

if (process.argv[2] === 'check-docs') {
  // It is a script of its own, since it reads pages with the element's code.
  const { checkDocs } = await import(new URL('check-docs.js', import.meta.url).href);
  process.exit(await (checkDocs as (args: string[]) => Promise<number>)(process.argv.slice(3)));
}

const load = (name: string): Uint8Array<ArrayBuffer> => runtime.unpackNow(name);
runtime.instantiate(load('code'));
let isReading = false;

const runner: Runner = new Runner(startCommand(process.argv.slice(2), computer, load('index'), { load }), {
  async output(chunks) {
    for (const [stream, bytes] of chunks) {
      if (process[stream].listenerCount('error') === 0) {
        process[stream].on('error', () => runner.control({ kind: 'kill', signal: SIGPIPE }));
      }
      await new Promise((resolve) => process[stream].write(bytes, resolve));
    }
  },
  // Standard input is read only on demand, so a program that ignores it leaves it for the next command.
  wantsInput() {
    if (!isReading) {
      process.stdin.on('end', () => runner.control({ kind: 'endInput' }));
      process.stdin.on('data', (bytes: Buffer) => {
        process.stdin.pause();
        runner.control({ kind: 'input', bytes });
      });
    }
    isReading = true;
    process.stdin.resume();
  },
  loaded: () => Promise.resolve(),
});

const { exitCode, report } = await runner.run();
if (report !== undefined) console.error(report);
process.exit(exitCode);
