// The terminal, and the lessons that type in it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, paste, playground, texts } from './support.js';

const screenOf = (page) => async () => (await texts(page.locator('.xterm-rows > div'))).join('\n').trim();

test("the terminal shares the editor's files, and has history, completion and job control", async () => {
  const { page, editor, open, shows } = await playground();
  const screen = screenOf(page);
  const enter = async (line, expected) => {
    await page.keyboard.type(line);
    await page.keyboard.press('Enter');
    await eventually(screen, expected);
  };
  await editor.write(
    '#include <stdio.h>\nint main(void) { int n; printf("n? "); scanf("%d", &n); printf("%d\\n", n * 2); }\n',
  );
  await open('Terminal');
  await eventually(screen, '~ $');
  await page.keyboard.type('cc ma');
  await page.keyboard.press('Tab');
  await eventually(screen, '~ $ cc main.c');
  await enter('&& ./a.out', /n\?$/);
  await enter('21', /^~ \$ cc main\.c && \.\/a\.out\nn\? 21\n42\n~ \$$/);
  await page.keyboard.press('ArrowUp');
  await enter('', /42\n~ \$ cc main\.c && \.\/a\.out\nn\?$/);
  await page.keyboard.press('Control+z');
  await eventually(screen, /Stopped.*\n~ \$$/);
  await enter('kill -9 %1; X=kept; mkdir sub; cd sub', /~\/sub \$$/);
  await page.keyboard.type('never');
  await page.keyboard.press('Control+c');
  await eventually(screen, /never\^C\n(.*Killed.*\n)?~\/sub \$$/);
  await enter('echo "$X" > note.txt; sed -i s/2/3/ ../main.c', /main\.c\n(.*Killed.*\n)?~\/sub \$$/);
  await shows('textbox', 'n * 3');
  await page.getByRole('button', { name: 'note.txt', exact: true }).click();
  assert.equal(await editor.textContent(), 'kept');

  await page.locator('.xterm-screen').click();
  await enter('rm -r ../sub; cd; yes', /y\ny\ny/);
  await page.keyboard.press('Control+c');
  await eventually(screen, /~ \$$/);
  await page.getByRole('button', { name: 'note.txt', exact: true }).waitFor({ state: 'detached' });
  await page.keyboard.press('Escape');
  await page.keyboard.press('Tab');
  assert.equal(await page.evaluate(() => document.activeElement.closest('.xterm')), null);
});

test('the command that runs is the one on the screen, whatever was typed ahead or pasted', async () => {
  const source = `#include <termios.h>
    int main(void) { struct termios t; tcgetattr(0, &t); t.c_lflag &= ~ECHO; tcsetattr(0, TCSANOW, &t); }`;
  const { page, open } = await playground({ files: { 'mute.c': source } });
  const after = async (keys, expected) => {
    await page.keyboard.type(keys);
    await eventually(screenOf(page), expected);
  };
  await open('Terminal');
  await after('', '~ $');
  await after('sleep 0.5\nech', /\n~ \$ ech$/);
  await after('o ahead\n', /~ \$ echo ahead\nahead\n~ \$$/);
  await paste(page.locator('.xterm textarea'), 'head -n 1 | rev\nabc\necho next\n');
  await after('', /rev\nabc\ncba\n~ \$ echo next\nnext\n~ \$$/);
  await after('cc mute.c && ./a.out\n', /a\.out\n~ \$$/);
  await after('true\n', /~ \$ true\n~ \$$/);
  await after('echo unseen\n', /echo unseen\nunseen\n~ \$$/);
});

test("what commands leave behind takes no file from the project, and is in no new file's way", async () => {
  const { page, editor, open, press, shows } = await playground();
  await open('Terminal');
  await eventually(screenOf(page), '~ $');
  await page.keyboard.type('chmod 0 main.c; mkdir -p notes/old; echo done\n');
  await eventually(screenOf(page), /done\n~ \$$/);
  await shows('textbox', 'Hello, world');
  await editor.write('#include "notes"\nint main(void) { return N; }');
  await press('New file');
  await page.getByRole('textbox', { name: 'Name' }).pressSequentially('notes\n');
  await page.getByLabel('Source of notes').fill('#define N 7\n');
  await press(/^Run/);
  await shows('status', 'Exited with status 7');
});

test('gdb has a history of its own in the terminal, and shares it with a program that reads', async () => {
  const source =
    '#include <stdio.h>\nint main(void) {\n  int n;\n  printf("n? ");\n  scanf("%d", &n);\n  return n;\n}\n';
  const { page, open } = await playground({ files: { 'main.c': source } });
  const after = async (keys, expected) => {
    await page.keyboard.type(keys);
    await eventually(screenOf(page), expected);
  };
  await open('Terminal');
  await after('', '~ $');
  await after('cc -g main.c && gdb -q -ex "break 6" a.out\n', /line 6\.\n\(gdb\)$/);
  await after('run\n', /\(gdb\) run\nStarting.*\nn\?$/);
  await after('21\n', /return n;\n\(gdb\)$/);
  await after('print n\n', /\(gdb\) print n\n\$1 = 21\n\(gdb\)$/);
  await page.keyboard.press('ArrowUp');
  await after(' * 2\n', /21\n\(gdb\) print n \* 2\n\$2 = 42\n\(gdb\)$/);
  await page.keyboard.press('Control+c');
  await after('', /\^C\n(Quit\n)?\(gdb\)$/);
  await after('quit\n', /\(gdb\) quit\n~ \$$/);
  await after('echo é🙂\n', /echo é🙂 ?\né🙂 ?\n~ \$$/);
});

test("a lesson's steps type commands for the chosen target, and open views", async () => {
  const { page, press, sees, shows } = await playground();
  await page.getByLabel('Target').selectOption('aarch64-linux');
  await press('Lessons');
  await press('The four stages');
  const commands = page.getByRole('region', { name: 'Lesson' }).locator('.command');
  await commands.first().waitFor();
  for (const command of await commands.all()) await command.click();
  await eventually(screenOf(page), /bl printf[^]*U printf[^]*Hello, world!\n~ \$$/);
  await press('Show Source');
  await sees('R_AARCH64_CALL26 printf');
  await press('Next: Macros');
  await page.getByRole('button', { name: 'Show Preprocessed › Macros' }).last().click();
  await shows('group', '((n++) > (3) ? (n++) : (3))');
});
