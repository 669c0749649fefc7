// The packed tarball in other people's builds and pages.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import * as vite from 'vite';
import webpack from 'webpack';
import { launch, serve } from '../benches/browser.ts';
import { root } from '../benches/programs.ts';
import { hello, installPackage, scratchFolder, writeTree } from './support.js';

const { folder, tarball } = installPackage();
const installed = join(folder, 'node_modules/tabcc');
const browser = await launch();
const CORS = { 'Access-Control-Allow-Origin': '*' };
const [site, cdn] = await Promise.all([serve(folder), serve(installed, CORS)]);
after(() => Promise.all([browser, site, cdn].map((open) => open.close())));

/** `-O2` needs a part of the code that is fetched in the middle of a call. */
const mainJob = (specifier, options = '') => `
  import { createToolchain } from '${specifier}';
  globalThis.result = createToolchain(${options}).then(async (toolchain) => {
    await toolchain.writeFile('a.c', ${JSON.stringify(hello)});
    await toolchain.exec(['cc', '-O2', '--target=aarch64-linux', 'a.c', '-o', 'a']);
    return (await toolchain.exec(['./a'])).stdout;
  });`;
const example = `<tabcc-example><pre>${hello.replace('<', '&lt;')}</pre></tabcc-example>`;
const html = (script) =>
  `<!doctype html><link rel="icon" href="data:,"><script type="module" src="${script}"></script>${example}`;
writeTree(folder, { 'main.js': `import 'tabcc/element';${mainJob('tabcc')}`, 'index.html': html('./main.js') });

async function expectGreetings(url, hasElement = true) {
  const page = await browser.newPage();
  await page.goto(url);
  await page.waitForFunction(() => globalThis.result);
  assert.equal(await page.evaluate(() => globalThis.result), 'Hello\n');
  if (hasElement) {
    await page.getByRole('button', { name: 'Run' }).click();
    await page.getByRole('log').getByText('Hello').waitFor();
  }
  await page.close();
}

test('a Vite build runs under a sub-path', async () => {
  await vite.build({ root: folder, base: './', logLevel: 'error', build: { outDir: 'vite' } });
  await expectGreetings(`${site.url}/vite/`);
});

test("Vite's dev server runs it", async (context) => {
  const server = await vite.createServer({ root: folder, logLevel: 'error', server: { host: '127.0.0.1', port: 0 } });
  context.after(() => server.close());
  await server.listen();
  await expectGreetings(server.resolvedUrls.local[0]);
});

test('a webpack build runs under a sub-path', async () => {
  const output = { path: join(folder, 'webpack') };
  const settings = { mode: 'production', context: folder, entry: './main.js', output, performance: false };
  const stats = await promisify(webpack)({ ...settings, optimization: { minimize: false } });
  assert.equal(stats.toString('errors-warnings'), 'webpack compiled successfully');
  writeTree(folder, { 'webpack/index.html': html('main.js').replace('type="module"', 'defer') });
  await expectGreetings(`${site.url}/webpack/`);
});

test('script tags run it from a second origin', async () => {
  const embed = `<script src="${cdn.url}/dist/embed.js"></script>`;
  writeTree(folder, { 'bare.js': mainJob(`${cdn.url}/dist/index.js`), 'bare.html': embed + html('bare.js') });
  await expectGreetings(`${site.url}/bare.html`);
});

test('a worker of the page runs it', async () => {
  writeTree(folder, {
    'worker.js': `${mainJob('./node_modules/tabcc/dist/index.js')} result.then(postMessage);`,
    'starter.js': `globalThis.result = new Promise((done) => (new Worker('worker.js', { type: 'module' }).onmessage = (e) => done(e.data)));`,
    'worker.html': html('starter.js'),
  });
  await expectGreetings(`${site.url}/worker.html`, false);
});

test('assets come from a base URL with progress, and a fault restarts the toolchain with its files', async (context) => {
  const copy = scratchFolder();
  cpSync(join(installed, 'dist/assets'), join(copy, 'v1'), { recursive: true });
  const optimizer = `v1/${readdirSync(join(copy, 'v1')).find((name) => name.startsWith('code-optimize'))}`;
  const optimizerBytes = readFileSync(join(copy, optimizer));
  rmSync(join(copy, optimizer));
  const [assets, page] = await Promise.all([serve(copy, CORS), browser.newPage()]);
  context.after(() => assets.close());
  await page.goto(`${site.url}/package.json`);
  const before = site.requests.length;
  const first = await page.evaluate(
    async ({ baseUrl, hello }) => {
      const { createToolchain } = await import('/node_modules/tabcc/dist/index.js');
      const absent = await createToolchain({ baseUrl: `${baseUrl}0` }).catch((error) => error.message);
      const progress = [];
      const toolchain = await createToolchain({ baseUrl, onProgress: (step) => progress.push(step) });
      await toolchain.writeFile('a.c', hello);
      await toolchain.shell('mkdir out && cc a.c -o out/a && ln -s out/a link');
      const bystander = (await toolchain.createSibling()).spawn(['cat']).exited.catch((error) => error.message);
      const fault = await toolchain.exec(['cc', '-O2', 'a.c']).catch((error) => error.message);
      globalThis.toolchain = toolchain;
      return { absent, progress, fault, bystander: await bystander, kept: await toolchain.exec(['./link']) };
    },
    { baseUrl: `${assets.url}/v1`, hello },
  );
  assert.match(first.absent, /the worker failed/);
  assert.ok(first.progress.some(({ loaded, total }) => loaded > 0 && loaded < total));
  assert.equal(first.progress.at(-1).loaded, first.progress.at(-1).total);
  assert.match(first.fault, /restarted, with its files.*code-optimize.* could not be fetched \(404\)/);
  assert.deepEqual([first.bystander, first.kept.stdout], [first.fault, 'Hello\n']);
  assert.ok(!site.requests.slice(before).some((path) => path.includes('/assets/')));
  writeTree(copy, { [optimizer]: optimizerBytes });
  assert.equal((await page.evaluate(() => globalThis.toolchain.shell('cc -O2 a.c && ./a.out'))).stdout, 'Hello\n');
});

test('importing any entry in Node touches no DOM, and npx runs the command', () => {
  const script = `await import('tabcc'); await import('tabcc/element'); await import('${installed}/dist/index.js');`;
  execFileSync(process.execPath, ['--input-type=module', '--eval', script], { cwd: folder });
  writeTree(folder, { 'a.c': hello });
  assert.equal(
    execFileSync('npx', ['tabcc', 'sh', '-c', 'cc a.c && ./a.out'], { cwd: folder, encoding: 'utf8' }),
    'Hello\n',
  );
});

test('the tarball has no dependency or install script, and publint and attw find nothing', () => {
  const { dependencies, scripts } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
  assert.deepEqual([dependencies, Object.keys(scripts).filter((name) => name.endsWith('install'))], [undefined, []]);
  const run = (tool, ...args) => execFileSync(join(root, 'node_modules/.bin', tool), args, { encoding: 'utf8' });
  assert.match(run('publint', '--strict', tarball), /All good/);
  run('attw', '--profile', 'esm-only', tarball);
});
