// The keyboard, screen readers, a phone's width, and both themes.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import axe from 'axe-core';
import { eventually, list, newContext, playground, texts } from './support.js';

const VIEWS = [
  ['Source', 'It comes from'],
  ['Preprocessed', 'printf'],
  ['Macros', 'Step 1'],
  ['Phases', 'trigraphs'],
  ['Tokens', 'punctuator'],
  ['Tree', 'CallExpr'],
  ['IR', 'each value is set once'],
  ['Assembly', 'printf'],
  ['Object', 'relocatable object'],
  ['Disassembly', 'printf'],
  ['Symbols', 'undefined'],
  ['Relocations', 'R_X86_64'],
  ['Executable', 'Who supplies'],
  ['Patches', 'R_X86_64'],
  ['Map', 'LOAD'],
];

for (const [colorScheme, width] of [
  ['light', 1440],
  ['dark', 390],
]) {
  test(`${colorScheme}, ${width} pixels: axe finds no serious fault in any view, and nothing overflows`, async () => {
    const context = await newContext({ colorScheme, viewport: { width, height: 900 } });
    const files = { 'main.c': list.replace('free(head);', 'int unused; head = NULL;'), 'lib/notes.txt': '' };
    const { page, at, open, press, run, sees, shows } = await playground({
      context,
      files,
      settings: { lesson: 'stages' },
    });
    await page.evaluate(axe.source);
    const faults = [];
    const check = async (view, part = 'html') => {
      const { violations } = await page.evaluate(
        (part) => globalThis.axe.run(part, { resultTypes: ['violations'] }),
        part,
      );
      const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
      faults.push(...serious.map(({ id, nodes }) => `${view}: ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`));
      if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth))
        faults.push(`${view} overflows`);
    };

    await press('Dismiss');
    await run('Segmentation fault');
    await sees('1 warning');
    await check('the first screen');
    await page.locator('.cm-line', { hasText: 'printf' }).scrollIntoViewIfNeeded();
    await at('printf');
    for (const [view, text] of VIEWS) {
      await open(view);
      await page.locator('#stage').getByText(text).filter({ visible: true }).first().waitFor();
      await check(view, view === 'Assembly' ? 'main' : '#stage');
    }
    await press(/^Debug/);
    await shows('status', 'line 11 of main');
    for (const [view, text] of [
      ['Memory', 'Heap'],
      ['Variables', 'head'],
      ['Registers', 'rax'],
    ]) {
      await open(view);
      await page.locator('#debugger').getByText(text).filter({ visible: true }).first().waitFor();
      await check(view, '#debugger');
    }
    await open('Terminal');
    await page.locator('.xterm-accessibility', { hasText: '~ $' }).waitFor({ state: 'attached' });
    await check('the terminal', '#console');
    for (const dialog of ['Projects', 'Lessons', 'Share', 'New file']) {
      await page.getByRole('button', { name: dialog }).first().click();
      await page.getByRole('dialog').waitFor();
      await check(dialog, 'dialog');
      await page.keyboard.press('Escape');
    }
    assert.deepEqual(faults, []);
  });
}

test('the keyboard alone edits, runs, leaves the editor and follows an instruction to its source', async () => {
  const { page, editor, shows } = await playground();
  const keys = async (...names) => {
    for (const name of names) await page.keyboard.press(name);
  };
  const tabTo = async (locator) => {
    for (let presses = 0; !(await locator.evaluate((element) => element === document.activeElement)); presses++) {
      assert.ok(presses < 30, 'Tab never reached it');
      await keys('Tab');
    }
  };
  await tabTo(editor);
  await keys('ArrowDown', 'ArrowDown', 'End', 'Enter');
  await page.keyboard.type('puts("keys");');
  await keys('Control+Enter');
  await shows('log', 'keys');
  await keys('Escape');
  await tabTo(page.getByRole('tab', { name: /^Run/ }));
  await keys('Home', 'ArrowRight', 'ArrowRight');
  await tabTo(page.getByRole('listbox', { name: 'Assembly', exact: true }));
  await keys('Home', 'ArrowDown', 'ArrowDown', 'ArrowDown');
  await eventually(async () => (await texts(page.locator('.cm-content .tabcc-mark'))).join(''), 'puts("keys")');

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.getByRole('button', { name: 'light and dark' }).press('Enter');
  await page.reload();
  await editor.waitFor();
  assert.notEqual(await background(), light);
});
