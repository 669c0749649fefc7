// Work is never lost: saving, two tabs, a store that fails, share links, and the saved samples of both formats.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { test } from 'node:test';
import { address, eventually, linkTo, newContext, playground, server, texts } from './support.js';

const samples = new URL('samples/', import.meta.url);
const program = (word) => `#include <stdio.h>\nint main(void) { puts("${word}"); }\n`;

/** The name of each stored project, and the text of its first file. */
function stored(page) {
  return page.evaluate(async () => {
    const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await done(indexedDB.open('tabcc:/www/dist/'));
    const records = await done(database.transaction('projects').objectStore('projects').getAll());
    database.close();
    return Object.fromEntries(records.map(({ name, files }) => [name, files[0][1]]));
  });
}

/** Puts a record in the database as version 1 of the page made it, before the page has ever been opened. */
async function plant(context, record) {
  const page = await context.newPage();
  await page.goto(`${server.url}/benches/blank.html`);
  await page.evaluate(async (record) => {
    const request = indexedDB.open('tabcc:/www/dist/', 1);
    request.onupgradeneeded = () => {
      const store = request.result.createObjectStore('projects', { keyPath: 'id' });
      store.createIndex('modified', 'modified');
      store.put({
        ...record,
        files: record.files.map(([path, data]) => [path, data.map ? Uint8Array.from(data) : data]),
      });
    };
    await new Promise((resolve) => (request.onsuccess = resolve));
  }, record);
  await page.close();
}

async function expectSample({ page, press, run }) {
  await run('Grüße 3 from AArch64 with args');
  assert.equal(await page.title(), 'Sample · tabcc');
  assert.equal(await page.getByLabel('Optimisation level').inputValue(), '-O2');
  await press('usual way to build');
  assert.equal(await page.getByLabel('Check memory').isChecked(), true);
  await page.getByLabel('Source of lib/grüße.h').waitFor();
}

for (const name of readdirSync(samples)) {
  test(`the sample ${name} opens whole`, async () => {
    const [text, context] = [readFileSync(new URL(name, samples), 'utf8'), await newContext()];
    if (name.startsWith('stored')) await plant(context, JSON.parse(text));
    await expectSample(await playground({ context, url: address + (name.startsWith('link') ? text.trim() : '') }));
  });
}

test('a project from a newer version is refused, and left as it is', async () => {
  const context = await newContext();
  await plant(context, { version: 2, id: 'a', revision: 1, modified: 1, name: 'Future', files: [['a.c', 'kept']] });
  const { page, editor, sees } = await playground({ context });
  await sees('“Future” was saved by a newer version');
  await editor.write('new');
  await eventually(() => stored(page), { Future: 'kept', Hello: 'new' });
});

test('typing is saved, a second tab follows it, and tabs that both change keep both versions', async () => {
  const context = await newContext();
  const first = await playground({ context });
  await first.editor.write('one');
  await first.page.getByLabel('Target').selectOption('aarch64-linux');
  await first.sees('Saved in this browser');
  await first.page.reload();
  await first.shows('textbox', 'one');
  assert.equal(await first.page.getByLabel('Target').inputValue(), 'aarch64-linux');

  const second = await playground({ context });
  // A tab that the browser has frozen hears nothing from the others.
  const frozen = await playground({
    context,
    before: () => Object.defineProperty(BroadcastChannel.prototype, 'onmessage', { set() {} }),
  });
  await frozen.shows('textbox', 'one');
  await first.editor.write('two');
  await second.shows('textbox', 'two');
  await frozen.editor.write('three');
  await frozen.sees('Both versions are kept');
  await eventually(() => stored(first.page), { Hello: 'two', 'Hello (copy)': 'three' });

  await first.press('Projects');
  await first.press(/^Hello \(copy\)/);
  await first.shows('textbox', 'three');
  await first.press('Projects');
  await first.press('Delete Hello (copy)');
  await first.page.getByRole('dialog', { name: 'Delete' }).getByRole('button', { name: 'Delete' }).click();
  await first.shows('textbox', 'two');
  assert.deepEqual(await stored(first.page), { Hello: 'two' });
});

test('a full store is reported, and saving goes on once there is room', async () => {
  const { page, editor, sees } = await playground();
  const session = await page.context().newCDPSession(page);
  await session.send('Storage.overrideQuotaForOrigin', { origin: server.url, quotaSize: 1 });
  await editor.write('too much');
  await sees('storage for the site is full');
  await session.send('Storage.overrideQuotaForOrigin', { origin: server.url });
  await editor.write('room again');
  await eventually(() => stored(page), { Hello: 'room again' });
  await page.getByRole('alert').waitFor({ state: 'detached' });
});

test('a refused store is reported, and the page still works and exports', async () => {
  const before = () => {
    indexedDB.open = () => {
      throw new DOMException('denied', 'SecurityError');
    };
  };
  const { press, run, saved, sees } = await playground({ before });
  await sees('This browser refuses to store it');
  await run('Hello');
  assert.equal((await saved(() => press('Export zip'))).name, 'Hello.zip');
});

test('a share link opens beside local work and runs nothing, and a damaged one says so', async () => {
  const { page, editor, press, run, sees, shows } = await playground();
  await editor.write(program('mine'));
  await press('Share');
  const link = await page.getByRole('textbox', { name: 'Link' }).inputValue();
  await (await playground({ url: link })).run('mine');
  await page.keyboard.press('Escape');

  const settings = { name: 'Hello', build: 'echo ran > ran.txt; cc main.c -o main' };
  await page.goto(
    address + (await linkTo({ 'main.c': program('theirs'), Makefile: '$(shell touch made.txt)' }, settings)),
  );
  await shows('textbox', 'theirs');
  await sees('Nothing has been run');
  await page.getByRole('tab', { name: /^Object.*done/ }).waitFor();
  assert.deepEqual(await texts(page.getByRole('navigation', { name: 'Files' }).getByRole('listitem')), [
    'main.c',
    'Makefile',
  ]);
  assert.equal(await page.getByRole('log').textContent(), '');
  assert.deepEqual(await stored(page), { Hello: program('mine') });

  await page.goto('about:blank');
  await page.goto(link.slice(0, -9));
  await sees('This link is damaged');
  await run('mine');
});
