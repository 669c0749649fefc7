/** `npx tabcc grade` on every core. Each worker is a thread, so that a fault in one costs only its submission. */

import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker, parentPort } from 'node:worker_threads';
import type { Batch } from '../generated/core.js';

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

/** `script` is the command itself, which calls this again in each worker. Gives the exit status. */
export async function gradeBatch(batch: Batch, script: URL): Promise<number> {
  if (parentPort) {
    parentPort.on('message', (index: number) => parentPort?.postMessage(batch.grade(index)));
    return 0;
  }
  const indexes = Array.from({ length: batch.count() }).keys();
  await Promise.all(Array.from({ length: batch.workerCount(availableParallelism()) }, () => share(batch, script, indexes)));
  const [stdout = '', stderr = ''] = batch.finish();
  process.stdout.write(stdout);
  process.stderr.write(stderr);
  return stderr === '' ? 0 : 1;
}
