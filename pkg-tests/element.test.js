// <tabcc-example> in Chromium, on a page with the strictest policy that it supports.
import assert from 'node:assert/strict';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { brotliSize, launch, serve } from '../benches/browser.ts';
import { root } from '../benches/programs.ts';
import { hello, scratchFolder, writeTree } from './support.js';

const folder = scratchFolder();
symlinkSync(join(root, 'dist'), join(folder, 'tabcc'));
const POLICY = { 'Content-Security-Policy': "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'" };
const [browser, server] = await Promise.all([launch(), serve(folder, POLICY)]);
after(() => Promise.all([browser.close(), server.close()]));

const escape = (text) => text.replace(/[&<"]/g, (letter) => `&#${letter.charCodeAt(0)};`);
const example = (attributes, ...blocks) =>
  `<tabcc-example ${attributes}>${blocks.map((text) => `<pre><code>${escape(text)}</code></pre>`).join('')}</tabcc-example>`;
const publish = (...examples) =>
  writeTree(folder, {
    'index.html': `<!doctype html><html lang="en"><title>A page</title><script src="tabcc/embed.js"></script><main>${examples.join('')}</main>`,
  });

/** Fails the test if the page breaks its policy or throws. */
async function open(context, ...examples) {
  publish(...examples);
  const [page, problems] = [await browser.newPage(), []];
  page.setDefaultTimeout(15_000);
  page.on('pageerror', (error) => problems.push(error.message));
  // The browser's own editing adds a style when a selection is typed over, which no script of ours asked for.
  page.on('console', (message) => {
    const isOurs = message.location().url.includes('/tabcc/');
    if (isOurs && message.text().includes('Content Security Policy')) problems.push(message.text());
  });
  context.after(() => page.close().then(() => assert.deepEqual(problems, [])));
  await page.goto(server.url);
  return [page, ...examples.map((_, index) => page.locator('tabcc-example').nth(index))];
}

const press = (element, name) => element.getByRole('button', { name, exact: true }).click();
async function output(element) {
  await press(element, 'Run');
  await element.getByText(/Exited with status|did not build/).waitFor();
  await element.page().evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50))));
  return element.getByRole('log').textContent();
}
async function retype(element, text) {
  await element.getByRole('textbox', { name: /Source of/ }).fill(text);
}

test('twenty examples fetch little until one is used, then share one worker and keep their files apart', async (context) => {
  const lister = (n) =>
    `#include <stdio.h>\nint main(void) { printf("${n} %s", fopen("mark", "r") ? "shared" : "alone"); fopen("mark", "w"); }`;
  const start = server.requests.length;
  const [page, ...examples] = await open(context, ...Array.from({ length: 20 }, (_, n) => example('', lister(n))));
  await examples[19].getByRole('button', { name: 'Run' }).waitFor();
  const scripts = server.requests.slice(start).filter((path) => path.startsWith('/tabcc/'));
  const size = brotliSize(folder, scripts, 11);
  context.diagnostic(`${size} bytes before first use`);
  assert.ok(size <= 15_000 && scripts.every((path) => !path.includes('/assets/')));
  for (const [n, element] of examples.entries()) assert.equal(await output(element), `${n} alone`);
  const assets = server.requests.slice(start).filter((path) => path.includes('/assets/'));
  assert.deepEqual([page.workers().length, new Set(assets).size], [1, assets.length]);
});

test('attributes choose the target, flags, arguments, input and stages', async (context) => {
  const source = `#include <stdio.h>
    int main(int count, char **words) { int n; scanf("%d", &n); printf("%d %s %d <b>", n * N, words[1], (char)-1 < 0); }`;
  const attributes = `target="aarch64-linux" flags="-O2 -DN=3" args="'two words'" stdin="14" readonly`;
  const [, element] = await open(
    context,
    example(`${attributes} show="assembly preprocessed object executable"`, source),
  );
  assert.equal(await output(element), '42 two words 0 <b>');
  assert.equal(await element.getByRole('button', { name: 'Edit' }).count(), 0);
  await element.getByText(/stp\s+x29, x30/).waitFor();
  for (const [tab, text] of [
    ['Preprocessed', /n \* 3/],
    ['Object', /\.text/],
    ['Executable', /\.rodata/],
  ]) {
    await element.getByRole('tab', { name: tab }).click();
    await element.getByText(text).locator('visible=true').first().waitFor();
  }
});

test('hidden boilerplate keeps line numbers right, input is asked for, and Stop works', async (context) => {
  const attributes = 'before="#include <stdio.h>\nint main(void) {" after="}"';
  const [page, element] = await open(
    context,
    example(attributes, 'int n;\nprintf("Age: ");\nscanf("%d", &n);\nwhile (n);'),
  );
  await page.evaluate(() => addEventListener('keydown', () => (globalThis.tookKey = true)));
  await press(element, 'Run');
  await element.getByRole('log').getByText('Age:').waitFor();
  await element.getByLabel('Program input').pressSequentially('1\n');
  await press(element, 'Stop');
  await element.getByText('Stopped.').waitFor();
  await press(element, 'Edit');
  await retype(element, 'int n;\nm = 1;');
  assert.match(await output(element), /main\.c:4:1: error: 'm' undeclared/);
  assert.deepEqual((await element.locator('.cm-lineNumbers .cm-gutterElement').allTextContents()).slice(1), ['3', '4']);
  await element.locator('.cm-lintRange-error').waitFor();
  assert.equal(await page.evaluate(() => globalThis.tookKey), undefined);
});

test('a group shares its files, edits included, with programs and with a terminal', async (context) => {
  const [, library, program, terminal, broken] = await open(
    context,
    example('group="g" library files="twice.c twice.h"', 'int twice(int n) { return 2 * n; }', 'int twice(int);'),
    example('group="g"', '#include <stdio.h>\n#include "twice.h"\nint main(void) { printf("%d", twice(21)); }'),
    example('group="g" terminal', '$ gcc -c twice.c\n$ nm twice.o\nstated'),
    example('files="a.c b.c"', hello),
  );
  assert.equal(await output(program), '42');
  await press(library, 'Edit');
  await retype(library, 'int twice(int n) { return n; }');
  await library.getByRole('tab', { name: 'twice.h' }).click();
  await library.getByRole('textbox').getByText('int twice(int);').waitFor();
  assert.equal(await output(program), '21');
  await press(terminal, 'Run');
  await terminal.getByText('0000000000000000 T twice').first().waitFor();
  await broken.getByText('it has 1 code blocks, but needs one for each of its 2 files').waitFor();
});

test('examples of a group that run at once each run their own code, whatever commands did to it', async (context) => {
  const [page, first, second, terminal] = await open(
    context,
    example('group="g"', hello.replace('Hello', 'First')),
    example('group="g"', hello.replace('Hello', 'Second')),
    example('group="g" terminal', '$ rev <<END > main.c\n> cba\n> END\n$ cat main.c\nabc'),
  );
  await terminal.getByRole('button', { name: 'Run' }).waitFor();
  await page.locator('.run').evaluateAll(([first, second]) => (first.click(), second.click()));
  await first.getByRole('log').getByText('First').waitFor();
  await second.getByRole('log').getByText('Second').waitFor();
  await press(terminal, 'Run');
  const rows = terminal.locator('.xterm-rows > div');
  await rows.getByText('abc').waitFor();
  assert.deepEqual(
    (await rows.allTextContents()).slice(0, 5).map((row) => row.replace(/\s+/g, ' ').trim()),
    ['~ $ rev <<END > main.c', '> cba', '> END', '~ $ cat main.c', 'abc'],
  );
  assert.equal(await output(second), 'Second\n');
});

test('a second tab follows saved edits', async (context) => {
  const [page, element] = await open(context, example('save="first"', hello));
  const [other] = await Promise.all([page.waitForEvent('popup'), page.evaluate(() => void window.open(location.href))]);
  await press(element, 'Edit');
  await press(other, 'Edit');
  await retype(other, hello.replace('Hello', 'Other'));
  await element.getByRole('textbox').getByText('Other').waitFor();
});

test('edits are saved, outlast a correction by the author, and are reset', async (context) => {
  const [page, element] = await open(context, example('save="first"', hello));
  await press(element, 'Edit');
  await retype(element, hello.replace('Hello', 'Mine'));
  publish(example('save="first"', hello.replace('Hello', 'Corrected')));
  await page.reload();
  await element.getByText('The original has changed').waitFor();
  assert.equal(await output(element), 'Mine\n');
  await page.evaluate(readFileSync(join(root, 'node_modules/axe-core/axe.min.js'), 'utf8'));
  const { violations } = await page.evaluate(() => globalThis.axe.run({ preload: false }));
  assert.deepEqual(
    violations.filter(({ impact }) => ['serious', 'critical'].includes(impact)).map(({ id }) => id),
    [],
  );
  await press(element, 'Reset');
  await page.reload();
  assert.equal(await output(element), 'Corrected\n');
});

test('an example is readable without JavaScript', async () => {
  publish(example('', hello));
  const page = await browser.newPage({ javaScriptEnabled: false });
  await page.goto(server.url);
  assert.ok(await page.getByText('puts("Hello")').isVisible());
});

test('the iframe form takes an example from its URL', async (context) => {
  const fragment = new URLSearchParams({
    code: hello.replace('"Hello"', 'WORD'),
    flags: `'-DWORD="Framed"'`,
    onclick: 'x',
  });
  const [page] = await open(
    context,
    `<iframe title="Example" height="400" src="tabcc/frame.html#${escape(String(fragment))}"></iframe>`,
  );
  const element = page.frameLocator('iframe').locator('tabcc-example');
  assert.equal(await output(element), 'Framed\n');
  assert.equal(await element.getAttribute('onclick'), null);
});
