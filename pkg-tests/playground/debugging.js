// The debugger, and reports that lead to their lines.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, list, playground, texts } from './support.js';

for (const target of ['x86_64-linux', 'aarch64-linux']) {
  test(`${target}: the debugger stops at a breakpoint, steps both ways, and draws memory`, async () => {
    const { page, open, press, shows } = await playground({ files: { 'main.c': list }, settings: { target } });
    const stopped = () => texts(page.locator('.cm-line.stop'));
    await page.locator('.cm-lineNumbers').getByText('12', { exact: true }).click();
    await press(/^Debug/);
    await shows('status', 'Breakpoint at line 12 of main');
    await eventually(stopped, ['head = push(head, 20);']);
    await eventually(() => page.locator('.tabcc-picture g').count(), 1);
    await press('Step into');
    await shows('status', 'line 5 of push');
    await press('Step out');
    await shows('status', 'line 12 of main');
    await page.keyboard.press('F10');
    await shows('status', 'line 13 of main');
    await eventually(() => page.locator('.tabcc-picture g').count(), 2);
    assert.match((await texts(page.locator('.tabcc-picture'))).join(), /value10nextNULL.*value20next●/);

    await open('Variables');
    await page.getByLabel('Watch an expression').fill('head->value + 1');
    await page.keyboard.press('Enter');
    await page.getByText('head->value + 1 = 21').waitFor();
    await press('Continue backwards');
    await page.getByText('head->value + 1 = 11').waitFor();

    await page.getByLabel('By instruction').check();
    const current = () =>
      texts(page.getByRole('listbox', { name: 'Instructions' }).getByRole('option', { selected: true }));
    await shows('option', target === 'x86_64-linux' ? /^rax/ : /^x0/);
    const before = await current();
    await press('Step over');
    await eventually(async () => (await current())[0] !== before[0], true);
    await press('Step back');
    await eventually(current, before);
    await page.getByRole('button', { name: 'Continue', exact: true }).click();
    await shows('log', 'first 20');
    await shows('status', 'Exited with status');
    await press('Stop debugging');
    await eventually(stopped, []);
  });
}

test('a file that is renamed keeps its breakpoints and its undo history', async () => {
  const { page, editor, press, shows } = await playground({ files: { 'main.c': list, 'notes.txt': '' } });
  await page.locator('.cm-lineNumbers').getByText('12', { exact: true }).click();
  await editor.press('Control+End');
  await page.keyboard.insertText('int spare;');
  await page.getByRole('button', { name: 'main.c', exact: true }).hover();
  await press('Rename main.c');
  await page.getByRole('textbox', { name: 'Name' }).fill('list.c');
  await page.keyboard.press('Enter');
  await page.getByLabel('Source of list.c').getByText('spare').waitFor();
  await editor.press('Control+z');
  await editor.getByText('spare').waitFor({ state: 'detached' });
  await press(/^Debug/);
  await shows('status', 'Breakpoint at line 12 of main');
});

test('a step waits for input, and the keys still step afterwards', async () => {
  const source = '#include <stdio.h>\nint main(void) {\n  int n; scanf("%d", &n);\n  printf("ab\\b\\b%d\\n", n);\n}\n';
  const { page, press, shows } = await playground({ files: { 'main.c': source } });
  await press(/^Debug/);
  await shows('status', 'line 3 of main');
  await page.keyboard.press('F10');
  await shows('status', 'Waiting for input');
  await page.keyboard.type('7\n');
  await shows('status', 'line 4 of main');
  await page.keyboard.press('F10');
  await eventually(() => page.getByRole('log').textContent(), '7\n7b\n');
});

test('a crash jumps to its line, in whichever file that is', async () => {
  const files = {
    'main.c': 'void set(int *);\nint main(void) { set(0); }\n',
    'set.c': 'void set(int *p) {\n    *p = 1;\n}\n',
  };
  const { page, press, run } = await playground({ files });
  await run('Segmentation fault');
  await eventually(() => texts(page.locator('.cm-line.crash')), ['*p = 1;']);
  await press('main.c:2');
  await page.getByLabel('Source of main.c').waitFor();
});

test("the checker's report jumps to its line, and the debugger goes back to the free", async () => {
  const { page, press, run, shows } = await playground({ files: { 'main.c': list } });
  await page.getByLabel('Check memory').check();
  await run('heap-use-after-free');
  await eventually(() => texts(page.locator('.cm-line.crash')), ['return head->value;']);
  await eventually(() => page.locator('#output pre').textContent(), /first 20\n$/);
  await press(/^Debug/);
  await shows('status', 'line 11 of main');
  await page.keyboard.press('F5');
  await press('Go back to the free');
  await eventually(() => texts(page.locator('.cm-line.stop')), ['free(head);']);
});
