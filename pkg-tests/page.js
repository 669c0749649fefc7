// A blank page in Chromium that has a `toolchain`.
import { after } from 'node:test';
import { launch, serve } from '../benches/browser.ts';
import { root } from '../benches/programs.ts';

export const [browser, server] = await Promise.all([launch(), serve(root)]);
after(() => Promise.all([browser.close(), server.close()]));

export async function openPage() {
  const page = await browser.newPage();
  await page.goto(`${server.url}/benches/blank.html`);
  await page.evaluate(async () => (globalThis.toolchain = await (await import('/dist/index.js')).createToolchain()));
  return page;
}
