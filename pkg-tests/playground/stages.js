// The views of the stages, and the selection that they share.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually, playground, texts } from './support.js';

const files = {
  'main.c': `#include <stdio.h>
#define SIDE 3
#define SQUARE(x) ((x) * (x))
int helper(int);
int main(void) { /* gone */
    puts("a" "b\\n"); return helper(SQUARE(SIDE));
}
`,
  'helper.c': 'int helper(int n) { return n - 9; }\n',
};

const litRows = (page) => texts(page.locator('#stage').getByRole('listbox').getByRole('option', { selected: true }));
const rows = async (page) => (await texts(page.locator('#stage').getByRole('listbox').getByRole('option'))).join('\n');
const litSource = async (page) => (await page.locator('.cm-content .tabcc-mark').allTextContents()).join('');

test('the preprocessor: folded headers, steps of a macro, the phases, tokens, the tree and the IR', async () => {
  const { page, open, shows, sees } = await playground({ files });
  await open('Preprocessed');
  await shows('option', 'helper(((3) * (3)))');
  assert.doesNotMatch(await rows(page), /typedef/);
  await page.getByRole('option', { name: /stdio\.h \d+ lines/ }).click();
  await shows('option', 'typedef');

  await open('Macros');
  await eventually(() => texts(page.locator('.tabcc-macros pre')), ['SQUARE(SIDE)', 'SQUARE(3)', '((3) * (3))']);
  await sees('#define SQUARE(x) ((x) * (x))');
  await open('Phases');
  await eventually(() => page.getByRole('tablist', { name: 'Translation phases' }).getByRole('tab').count(), 8);
  await open('3 Comments');
  await eventually(() => texts(page.locator('#stage .changed')), ['5int main(void) {']);
  await open('6 Strings');
  await shows('option', '61 62 0a 00');
  await open('8 Link');
  await shows('option', 'libc.a(puts.o)');
  await open('Tokens');
  await shows('option', /4:5\s+identifier\s+helper/);
  await open('Tree');
  await shows('option', 'CallExpr');
  await open('IR');
  await shows('option', /call.*helper/);
});

test('the phases and the IR follow the selection', async () => {
  const source = '/* two\n lines */ int one(void) {\n  return 1;\n}\nint two(int n) {\n  return n * 22;\n}\n';
  const { page, at, open } = await playground({ files: { 'main.c': `${source}int main(void) {}\n` } });
  await open('Preprocessed', 'Phases', '3 Comments');
  await at('22');
  await eventually(() => litRows(page), ['5 return n * 22;']);
  await open('4 Directives');
  await eventually(() => litRows(page), ['return n * 22;']);
  await open('7 Translate');
  await eventually(async () => (await litRows(page)).join(), /\$22/);
  await open('IR');
  await eventually(async () => (await litRows(page)).join(), /multiply v\d+, 22/);
  await page.getByRole('option', { name: /multiply/ }).click();
  await eventually(() => litSource(page), /return n \* 22;/);
});

test('assembly: colours, the filter, help, Intel syntax, and two builds side by side', async () => {
  const { page, editor, open, shows, sees } = await playground({ files });
  await open('Assembly');
  const call = page.getByRole('option', { name: /call\s+helper/ });
  await call.hover();
  await sees('Pushes the address of the next instruction');
  const colour = (locator) => locator.evaluate((element) => getComputedStyle(element).backgroundColor);
  await page.getByRole('option', { name: /main:/ }).hover();
  assert.equal(await colour(call), await colour(page.locator('.cm-line', { hasText: 'return helper' })));
  assert.notEqual(await colour(call), await colour(page.getByRole('option', { name: /pushq/ })));

  assert.doesNotMatch(await rows(page), /\.cfi|\.loc|\.globl/);
  await page.getByLabel('Directives').check();
  await shows('option', '.cfi_startproc');
  await page.getByLabel('Directives').uncheck();
  await page.getByLabel('Syntax').selectOption('Intel');
  await shows('option', /push\s+rbp/);
  await page.getByLabel('Compare with').selectOption('AArch64');
  await page
    .getByRole('listbox', { name: 'Assembly to compare' })
    .getByRole('option', { name: /bl\s+helper/ })
    .waitFor();
  await page.getByLabel('Compare with').selectOption('-O2');
  await page
    .getByRole('listbox', { name: 'Assembly to compare' })
    .getByRole('option', { name: /jmp\s+helper/ })
    .waitFor();

  await editor.write('int main(void) { return 12345; }');
  await shows('option', '12345');
  await editor.write('int main(void) { return 12345 }');
  await sees('Out of date: the compiler stopped at an error');
});

test('a call in the source lights its expansion, instructions, relocation and bytes, and the reverse', async () => {
  const { page, open, at, sees, shows } = await playground({ files });
  const call = 'helper(SQUARE(SIDE))';
  await open('Preprocessed');
  await shows('option', 'helper');
  await at('helper');
  await eventually(async () => (await texts(page.locator('#stage .tabcc-mark'))).join(''), 'helper(((3)*(3)))');
  await open('Assembly');
  await eventually(
    async () => (await litRows(page)).map((row) => row.replace(/^\d+ /, '')),
    ['movl $9, %edi', 'call helper@PLT'],
  );
  await open('Object');
  const litBytes = async () => (await texts(page.locator('#stage .byte.lit').filter({ visible: true }))).join(' ');
  await eventually(litBytes, 'bf 09 00 00 00 e8 00 00 00 00');
  await open('Relocations');
  await eventually(async () => (await litRows(page)).join(), /^\.text\+0x\w+ helper-0x4 R_X86_64_PLT32$/);
  await open('Executable');
  await eventually(() => texts(page.locator('.symbol.lit')), ['helper']);
  await page.getByRole('button', { name: 'helper: needed by main.o, from helper.o' }).waitFor();
  await shows('listitem', /puts\.o libc\.afor puts/);
  await open('Patches');
  await eventually(async () => (await litRows(page)).join(), /^\w+ 00 00 00 00 → (\w\w ){4}helper-0x4 R_X86_64_PLT32$/);
  const patched = /→ ((?:\w\w ){3}\w\w)/.exec((await litRows(page))[0])[1];
  await open('Map');
  await eventually(litBytes, `bf 09 00 00 00 e8 ${patched}`);
  await sees('LOAD r-x');
  await open('Source');
  await sees('It comes from helper.o');

  await open('Executable', 'Patches');
  await page.getByRole('option', { name: /puts/ }).click();
  await eventually(() => litSource(page), 'puts("a" "b\\n")');
  await open('Object', 'Disassembly');
  await page.getByRole('option', { name: /R_X86_64_PLT32 helper/ }).click();
  await eventually(() => litSource(page), call);
  await open('Symbols');
  await shows('option', /U\s+puts\s+global\s+undefined/);
  await open('Map');
  await page.getByRole('button', { name: /^\.rodata/ }).click();
  await sees('constants and string literals');
  await eventually(() => texts(page.locator('#stage .byte.chosen').filter({ visible: true })), ['61']);
});

test("each stage's file can be saved, and edited assembly is carried on from", async () => {
  const { page, open, press, saved, run, shows } = await playground();
  const expected = {
    Source: ['main.c', /^#include <stdio\.h>/],
    Preprocessed: ['main.i', /^# 1 "main\.c"/],
    Assembly: ['main.s', /call\tprintf/],
    Object: ['main.o', /^.ELF/],
    Executable: ['main', /^.ELF/],
  };
  for (const [stage, [name, start]] of Object.entries(expected)) {
    await open(stage);
    const file = await saved(() => press(`Save the ${stage} file`));
    assert.equal(file.name, name);
    assert.match(file.bytes.toString('latin1'), start);
  }
  await open('Assembly');
  await press('Edit');
  const assembly = page.getByLabel('Source of main.s');
  await assembly.getByText('Hello, world').click();
  await page.keyboard.press('End');
  await page.keyboard.press('Shift+Home');
  await page.keyboard.type('.string "By hand\\n"');
  await run('By hand');
  await shows('option', 'R_X86_64_PLT32 printf');
  await page.getByRole('button', { name: 'main.c', exact: true }).click();
  await run('Hello, world!');
});

test('a link that fails is still drawn, with what is missing', async () => {
  const { page, open } = await playground({ files: { 'main.c': files['main.c'] } });
  await open('Executable');
  await page.getByRole('button', { name: 'helper: needed by main.o, from nothing defines it' }).waitFor();
});
