// What the page fetches, how it shows that, and how it works with no network.
import assert from 'node:assert/strict';
import { cpSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { brotliSize, serve } from '../../benches/browser.ts';
import { root } from '../../benches/programs.ts';
import { scratchFolder } from '../support.js';
import { eventually, newContext, playground, server, texts } from './support.js';

const BUDGET = 1_300_000;

test('at most 1.3 MB of brotli is fetched up to the first run', async (context) => {
  const start = server.requests.length;
  const { page, run } = await playground();
  // A visitor who reads the program first has had its errors checked too.
  await page.getByRole('tab', { name: /^Executable.*done/ }).waitFor();
  await run('Hello');
  const fetched = server.requests.slice(start).map((path) => path.replace(/\/$/, '/index.html'));
  // A server's best compression gives less, and takes far longer.
  const size = brotliSize(root, fetched, 9);
  context.diagnostic(`${size} bytes`);
  assert.ok(size <= BUDGET, `${size} bytes, in ${fetched.join(' ')}`);
});

test('a slow load shows its progress, and one that fails can be tried again', async () => {
  const context = await newContext();
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await context.route(/x86_64-linux-[^/]*\.pack/, (route) => released.then(() => route.abort()));
  const { page, press, run, sees, shows } = await playground({ context });
  await press(/^Run/);
  await page.getByRole('progressbar').waitFor();
  await sees(/Loading .* of .*B/);
  release();
  await shows('status', 'Something went wrong');
  await context.unrouteAll();
  await run('Hello');
  await page.getByRole('progressbar').waitFor({ state: 'hidden' });
});

/** Makes a copy of the site into a later version, in which the main script has another name and a mark. */
function republish(site) {
  const entry = readdirSync(join(site, 'assets')).find((name) => /^index-.*\.js$/.test(name));
  const renamed = entry.replace(/.\.js$/, '~.js');
  renameSync(join(site, 'assets', entry), join(site, 'assets', renamed));
  const edit = (path, change) => writeFileSync(join(site, path), change(readFileSync(join(site, path), 'utf8')));
  const scripts = readdirSync(site, { recursive: true }).filter((path) => /\.(js|html)$/.test(path));
  for (const path of scripts) edit(path, (text) => text.replaceAll(entry, renamed));
  edit('index.html', (text) => text.replace('<body', '<body data-version="2"'));
  edit('service-worker.js', (text) => text.replace('"version":"', '"version":"2'));
  // A chunk that imports the main script is another file now, so a real build would rename it too.
  for (const path of scripts.filter((path) => path.startsWith('assets/') && !path.endsWith(renamed))) {
    if (!readFileSync(join(site, path), 'utf8').includes(renamed)) continue;
    const [old, next] = [path, path.replace(/.\.js$/, '~.js')].map((name) => name.slice('assets/'.length));
    renameSync(join(site, 'assets', old), join(site, 'assets', next));
    scripts[scripts.indexOf(path)] = `assets/${next}`;
    for (const other of scripts) edit(other, (text) => text.replaceAll(old, next));
  }
}

test('after one visit it works with the server stopped, and an update is offered and never mixed in', async () => {
  const folder = scratchFolder();
  const site = join(folder, 'course/tabcc');
  cpSync(join(root, 'www/dist'), site, { recursive: true });
  const host = await serve(folder);
  const [url, context] = [`${host.url}/course/tabcc/`, await newContext({ serviceWorkers: 'allow' })];
  const version = (page) => page.locator('body').getAttribute('data-version');
  try {
    const old = await playground({ context, url });
    await old.run('Hello');
    await old.sees('Ready offline');
    const session = await context.newCDPSession(old.page);
    assert.deepEqual((await session.send('Page.getAppManifest')).errors, []);
    const { installabilityErrors } = await session.send('Page.getInstallabilityErrors');
    assert.deepEqual(
      installabilityErrors.filter(({ errorId }) => errorId !== 'in-incognito'),
      [],
    );

    republish(site);
    const { page, editor, open, press, run, sees, shows } = await playground({ context, url });
    await sees('A new version of tabcc is ready');
    assert.equal(await version(page), null);
    await editor.write(
      '#include <stdio.h>\n#include <math.h>\nint main(int n, char **v) { printf("%.2f %d\\n", cbrt(n + 7), (char)-1); }',
    );
    // An update must not wait for the service worker to be idle.
    await old.page.evaluate(() => {
      const fetchUntilStopped = async () => {
        while (!window.isStopped) await (await fetch('./')).text();
      };
      window.fetching = Promise.all(Array.from({ length: 8 }, fetchUntilStopped));
    });
    await press('Update');
    await eventually(() => version(page), '2');
    await page.locator('body:not(.starting)').waitFor();
    await run('2.00 -1');
    await sees('Ready offline');
    await setTimeout(500);
    assert.equal(await page.getByText('A new version').count(), 0);
    await old.page.evaluate(() => ((window.isStopped = true), window.fetching));
    rmSync(site, { recursive: true });
    await host.close();
    await old.open('Object');
    await old.sees('relocatable object');
    assert.equal(await version(old.page), null);

    await page.reload();
    await sees('Ready offline');
    await run('2.00 -1');
    await page.getByLabel('Target').selectOption('aarch64-linux');
    await page.getByLabel('Optimisation level').selectOption('-O2');
    await run('2.00 255');
    await open('Assembly');
    await shows('option', /bl\s+printf/);
    await open('Terminal');
    const screen = async () => (await texts(page.locator('.xterm-rows > div'))).join('\n');
    await eventually(screen, /~ \$/);
    await page.keyboard.type(
      'rm main; make main LDFLAGS=-pie && valgrind -q ./main && gdb --version && nm main | grep -c " main"\n',
    );
    await eventually(screen, /2\.00 -1\n[^]*\n1\n~ \$/);

    // Once every tab has closed, the new worker takes over and the old version is dropped.
    const outsider = await context.newPage();
    await outsider.route('**/elsewhere', (route) => route.fulfill({ contentType: 'text/html', body: '' }));
    await outsider.goto(`${host.url}/elsewhere`);
    await Promise.all([page.close(), old.page.close()]);
    const workers = async (url) => {
      const { active, waiting } = await navigator.serviceWorker.getRegistration(url);
      return [active?.state, waiting?.state];
    };
    await eventually(() => outsider.evaluate(workers, url), ['activated', undefined]);
    assert.equal(await version((await playground({ context, url })).page), '2');
    await eventually(() => outsider.evaluate(async () => (await caches.keys()).length), 1);
  } finally {
    await host.close().catch(() => {});
  }
});
