// What a page fetches to compile, link and run hello must stay within its budget.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { brotliSize, launch, serve } from '../benches/browser.ts';
import { root } from '../benches/programs.ts';
import { hello, targets } from './support.js';

const BUDGET = 1_000_000;

const [browser, server] = await Promise.all([launch(), serve(root)]);
after(() => Promise.all([browser.close(), server.close()]));

for (const target of targets) {
  test(`${target}: hello fetches at most 1 MB of brotli`, async (context) => {
    const page = await browser.newPage();
    await page.goto(`${server.url}/benches/blank.html`);
    const start = server.requests.length;
    const result = await page.evaluate(
      async ({ hello, target }) => {
        const toolchain = await (await import('/dist/index.js')).createToolchain();
        await toolchain.writeFile('a.c', hello);
        await toolchain.exec(['cc', `--target=${target}-linux`, 'a.c']);
        return toolchain.exec(['./a.out']);
      },
      { hello, target },
    );
    assert.equal(result.stdout, 'Hello\n');
    const fetched = server.requests.slice(start).filter((path) => path.startsWith('/dist/'));
    const size = brotliSize(root, fetched, 11);
    context.diagnostic(`${size} bytes, in ${fetched.join(' ')}`);
    assert.ok(fetched.some((path) => path.includes('/code-')));
    assert.ok(!fetched.some((path) => path.includes('/code-float-')), 'hello has no floating point');
    assert.ok(size <= BUDGET, `${size} bytes, in ${fetched.join(' ')}`);
  });
}
