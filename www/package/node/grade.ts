/** `npx tabcc grade` on every core. Each worker is a thread, so that a fault in one costs only its submission. */

import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker, parentPort } from 'node:worker_threads';
import type { Batch } from '../generated/core.js';
import { messageOf } from '../runtime.ts';

async function share(batch: Batch, script: URL, indexes: Iterator<number>): Promise<void> {
  let worker: Worker | undefined;
  for (let next = indexes.next(); !next.done; next = indexes.next()) {
    worker ??= new Worker(script, { argv: process.argv.slice(2) });
    worker.postMessage(next.value);
    const [answer] = (await once(worker, 'message').catch(() => [''])) as [string];
    if (answer === '') worker = undefined;
    process.stderr.write(batch.record(next.value, answer, process.stderr.isTTY));
  }
  await worker?.terminate();
}

/** `script` is the command itself, which calls this again in each worker. */
export async function gradeBatch(open: () => Batch, script: URL): Promise<void> {
  let batch: Batch;
  try {
    batch = open();
  } catch (error) {
    console.error(`tabcc: error: ${messageOf(error)}`);
    process.exit(1);
  }
  if (parentPort) {
    parentPort.on('message', (index: number) => parentPort?.postMessage(batch.grade(index)));
    return;
  }
  const indexes = Array.from({ length: batch.count() }).keys();
  await Promise.all(
    Array.from({ length: batch.workerCount(availableParallelism()) }, () => share(batch, script, indexes)),
  );
  const [stdout = '', stderr = ''] = batch.finish();
  process.stdout.write(stdout);
  process.stderr.write(stderr);
  process.exitCode = stderr === '' ? 0 : 1;
}
