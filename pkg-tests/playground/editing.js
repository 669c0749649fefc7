// Files, errors as you type, uploads and the command line.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { strToU8, unzipSync, zipSync } from 'fflate';
import { scratchFolder } from '../support.js';
import { eventually, paste, playground, texts } from './support.js';

test('an error is explained as it is typed, the strip shows its stage, and one click fixes it', async () => {
  const { page, editor, press, shows, sees, run } = await playground();
  const failed = () =>
    page
      .getByRole('tab', { name: /failed/ })
      .locator('.name')
      .allTextContents();
  await editor.write('#include <stdio.h>\nint main(void) {\n    /* é🙂 */ puts("fixed")\n}\n');
  await shows('listitem', /expected ';'.*ends with a semicolon/);
  assert.deepEqual(await failed(), ['Assembly']);
  await press('Insert ;');
  await shows('textbox', '/* é🙂 */ puts("fixed");');
  await run('fixed');

  await editor.write('#include <nowhere.h>\n');
  await eventually(failed, ['Preprocessed']);
  await editor.write('int main(void) { asm("nonsense"); }\n');
  await eventually(failed, ['Object']);
  await editor.write('int area(void);\nint main(void) { return area(); }\n');
  await eventually(failed, ['Executable']);
  await sees("undefined reference to `area'");
  assert.deepEqual(await texts(page.locator('.cm-lintRange-error')), ['area']);
});

test('files in folders are made, built together, renamed and deleted, and their names stay text', async () => {
  const files = {
    'main.c': '#include <stdio.h>\nint twice(int);\nint main(void) { printf("<i>%d</i>", twice(21)); }\n',
  };
  const { page, editor, press, shows, sees, run } = await playground({ files });
  const name = async (text) => {
    await page.getByRole('textbox', { name: 'Name' }).fill(text);
    await page.keyboard.press('Enter');
  };
  const path = "lib/<img src=x> l'été.c";
  await press('New file');
  await name('../outside.c');
  await sees('cannot be the name of a file');
  await name(path);
  await page.getByLabel(`Source of ${path}`).fill('int twice(int n) { return 2 * n; }');
  await run('<i>42</i>');
  assert.equal(await page.locator('main img, main i:has-text("42")').count(), 0);

  await page.getByRole('button', { name: 'lib', exact: true }).hover();
  await page.getByRole('button', { name: 'Rename lib', exact: true }).click();
  await name('util');
  await eventually(
    () => page.getByLabel('Build command').inputValue(),
    /main\.c 'util\/<img src=x> l'\\''été\.c' -o main$/,
  );
  await shows('textbox', 'return 2 * n');
  await page.getByRole('button', { name: 'util', exact: true }).hover();
  await page.getByRole('button', { name: 'Delete util', exact: true }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
  await run("undefined reference to `twice'");
  assert.match(await editor.textContent(), /twice\(21\)/);
});

test('the command lines can be edited, and the switches follow them', async () => {
  const source = '#include <stdio.h>\nint main(int c, char **v) { printf("%d %s %d\\n", N, v[1], (char)-1); }\n';
  const { page, open, press, run, shows } = await playground({ files: { 'main.c': source } });
  const build = page.getByLabel('Build command');
  assert.equal(await build.inputValue(), 'cc --target=x86_64-linux -O0 -g -Wall main.c -o main');
  await build.fill('gcc -O2 -DN=7 main.c -o seven');
  assert.equal(await page.getByLabel('Optimisation level').inputValue(), '-O2');
  assert.equal(await page.getByLabel('Start command').inputValue(), './seven');
  await page.getByLabel('Start command').fill("./seven 'a b' | tr a-z A-Z");
  await run('7 A B -1');
  await page.getByLabel('Target').selectOption('aarch64-linux');
  await run('7 A B 255');
  await build.fill('cc -DN=12345 /home/user/main.c');
  await open('Assembly');
  await shows('option', '12345');
  await build.fill('cc --target=aarch64-linux -O2');
  await press('usual way to build');
  assert.equal(await build.inputValue(), 'cc --target=aarch64-linux -O2 -g -Wall main.c -o main');
});

test('Check memory holds for a start command of your own, and pasted input keeps its lines', async () => {
  const source = `#include <stdio.h>
    #include <stdlib.h>
    int main(void) { char *line = malloc(9); while (fgets(line, 9, stdin)) printf("<%c>", *line); free(line); free(line); }`;
  const settings = { run: './main 1' };
  const { page, press, shows } = await playground({ files: { 'main.c': source, Makefile: 'main:\n' }, settings });
  await page.getByLabel('Check memory').check();
  assert.match(await page.getByLabel('Start command').inputValue(), /^valgrind .* \.\/main 1$/);
  // The first of these is stopped by the second, whose program must still count as built.
  await page.getByRole('button', { name: /^Run/ }).evaluate((button) => (button.click(), button.click()));
  await shows('status', 'Waiting for input');
  await page.getByTitle('main was built, and is not saved').waitFor({ state: 'attached' });
  await paste(page.getByLabel('Program input'), 'a\r\nb\r\n');
  await shows('log', '<a><b>');
  await press('End input');
  await shows('alert', /free/);
});

test('a zipped handout is built by its Makefile for either target, and exports again', async () => {
  const handout = {
    Makefile: 'CFLAGS = -DWHO=\'"élève"\'\r\nlab: lab.o\r\n',
    'lab.c': '\ufeff#include <stdio.h>\r\nint main(void) { printf("%s %d\\n", WHO, (char)-1); }',
  };
  const entries = Object.entries(handout).map(([name, text]) => [`lab 1/${name}`, strToU8(text)]);
  const { page, press, upload, run, saved, sees } = await playground();
  await upload({ 'lab 1.zip': zipSync(Object.fromEntries([...entries, ['__MACOSX/lab 1/._lab.c', strToU8('x')]])) });
  await eventually(
    () => texts(page.getByRole('navigation', { name: 'Files' }).getByRole('listitem')),
    ['lab.c', 'Makefile'],
  );
  await run('élève -1');
  await eventually(() => page.locator('#problem-count').textContent(), '');
  await page.getByLabel('Target').selectOption('aarch64-linux');
  await run('élève 255');

  await press('Projects');
  const { name, bytes } = await saved(() => press('Export zip'));
  assert.equal(name, 'lab 1.zip');
  assert.deepEqual(
    { ...unzipSync(bytes) },
    { Makefile: strToU8(handout.Makefile), 'lab.c': strToU8(handout['lab.c']) },
  );
  await upload({ 'notes.zip': 'not a zip' });
  await sees('notes.zip was not opened. It is damaged');
});

test("a dropped source joins the project, and gcc's executable can be inspected and run", async () => {
  const scratch = scratchFolder();
  const input = 'void _start(void) { asm("syscall" :: "a"(60), "D"(7)); }';
  execFileSync('gcc', ['-xc', '-', '-static', '-nostdlib', '-o', 'bomb'], { cwd: scratch, input });
  const { page, editor, open, press, shows, sees, upload } = await playground();
  await editor.evaluate((target) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(['\t.text\nspare:\tret\n'], 'spare.s'));
    target.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
  });
  await page.getByLabel('Source of spare.s').locator('.tabcc-keyword', { hasText: 'ret' }).waitFor();

  await upload({ bomb: readFileSync(join(scratch, 'bomb')) });
  await sees('x86-64 static executable');
  await open('Disassembly');
  await shows('option', 'syscall');
  await press(/^Run/);
  await shows('status', 'Exited with status 7');
  await upload({ broken: readFileSync(join(scratch, 'bomb')).subarray(0, 200) });
  await sees('truncated or damaged');
});

test('a file that is dropped on the splash screen joins the project once that is open', async () => {
  const before = () =>
    addEventListener('DOMContentLoaded', () => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File(['int early;\n'], 'early.c'));
      window.wasStarting = document.body.classList.contains('starting');
      document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
    });
  const { page } = await playground({ before });
  assert.ok(await page.evaluate(() => window.wasStarting));
  await eventually(
    () => texts(page.getByRole('navigation', { name: 'Files' }).getByRole('listitem')),
    ['early.c', 'main.c'],
  );
});

test('pointing at a struct shows its layout and padding', async () => {
  const files = {
    'main.c': 'typedef struct { char tag; double x; unsigned flag : 1; } Item;\nItem item;\nint main(void) {}\n',
  };
  const { page, at, sees } = await playground({ files });
  await at('Item', 'move');
  await sees('24 bytes, aligned to 8');
  const rows = await texts(page.locator('.layout tr:has(td)'));
  assert.deepEqual(rows, [
    '0tagchar1 byte',
    '1padding7 bytes',
    '8xdouble8 bytes',
    '16flagunsigned int1 bit',
    '16.1padding63 bits',
  ]);
});
