/** The WebAssembly emulator beside native qemu-user, on the same ELF files, with start-up included. */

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

export async function emulation(): Promise<void> {
  const [browser, server] = await Promise.all([launch(), serve(root)]);
  for (const level of settings.levels.split(',')) {
    for (const target of settings.targets.split(',')) {
      heading(`Emulation, ${target} ${level}`, 'qemu ms', 'Node ms', 'Chromium ms', 'qemu/Node', 'qemu/Chrom.');
      const ratios: [number[], number[]] = [[], []];
      for (const program of chosenPrograms) {
        const file = build([settings.native, 'cc', `--target=${target}`, level], program, target + level);
        const outputs: string[] = [];
        const page = await browser.newPage();
        await page.goto(`${server.url}/benches/blank.html`);
        const inBrowser = `(async () => {
          const toolchain = await (await import('/dist/index.js')).createToolchain();
          await toolchain.writeFile('a', new Uint8Array(await (await fetch('/target/bench/${file}')).arrayBuffer()));
          const { stdout } = await toolchain.exec(['./a']);
          toolchain.dispose();
          return stdout;
        })()`;
        const [qemu = NaN, node = NaN, chromium = NaN] = await fastest([
          () => outputs.push(run([`qemu-${target}`, file]).stdout),
          () => outputs.push(run([...nodeCommand, 'run', file]).stdout),
          async () => outputs.push(await page.evaluate<string>(inBrowser)),
        ]);
        await page.close();
        expectSame(program.name, outputs);
        row(program.name, qemu, node, chromium, qemu / node, qemu / chromium);
        ratios[0].push(qemu / node);
        ratios[1].push(qemu / chromium);
      }
      row('geometric mean', '', '', '', ...ratios.map(geometricMean));
    }
  }
  await Promise.all([browser.close(), server.close()]);
}
