/** The WebAssembly emulator beside native qemu-user, on the same ELF files, with start-up included. */

import type { Page } from 'playwright-core';
import { launch, serve } from './browser.ts';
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
import { root } from './programs.ts';

/** Includes starting the worker and loading the module, as Node's figure includes starting Node. */
async function runInPage(page: Page, file: string): Promise<string> {
  return page.evaluate<string>(`(async () => {
    const toolchain = await (await import('/dist/index.js')).createToolchain();
    await toolchain.writeFile('a', new Uint8Array(await (await fetch('/target/bench/${file}')).arrayBuffer()));
    const { stdout } = await toolchain.exec(['./a']);
    toolchain.dispose();
    return stdout;
  })()`);
}

export async function emulation(): Promise<void> {
  // Where this is set, every start of Node reads the certificates that it names.
  delete process.env.NODE_EXTRA_CA_CERTS;
  const [browser, server] = await Promise.all([launch(), serve(root)]);
  for (const level of settings.levels.split(',')) {
    // Unoptimised code takes twice as long, and both hosts have the same engine.
    const hosts = level === '-O0' ? ['Node'] : ['Node', 'Chromium'];
    for (const target of settings.targets.split(',')) {
      heading(`Emulation, ${target} ${level}`, 'qemu ms', ...hosts.flatMap((host) => [`${host} ms`, 'as fast']));
      const ratios: number[][] = [];
      for (const program of chosenPrograms) {
        const file = build([settings.native, 'cc', `--target=${target}`, level], program, target + level);
        const outputs: string[] = [];
        const page = hosts.includes('Chromium') ? await browser.newPage() : undefined;
        await page?.goto(`${server.url}/benches/blank.html`);
        const [qemu = NaN, ...ours] = await fastest([
          (): unknown => outputs.push(run([`qemu-${target}`, file]).stdout),
          (): unknown => outputs.push(run([...nodeCommand, 'run', file]).stdout),
          ...(page ? [async (): Promise<unknown> => outputs.push(await runInPage(page, file))] : []),
        ]);
        await page?.close();
        expectSame(program.name, outputs);
        row(program.name, qemu, ...ours.flatMap((time) => [time, qemu / time]));
        ratios.push(ours.map((time) => qemu / time));
      }
      const means = hosts.map((_, host) => geometricMean(ratios.map((each) => each[host] ?? NaN)));
      row('geometric mean', '', ...means.flatMap((mean) => ['', mean]));
    }
  }
  await Promise.all([browser.close(), server.close()]);
}
