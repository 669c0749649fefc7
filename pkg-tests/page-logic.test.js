// The playground's and the views' reasoning that needs no browser.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { printedFlags, usualBuild, withFile, withValgrind, withoutValgrind } from '../www/playground/commands.ts';
import { newProject } from '../www/playground/project.ts';
import { helpFor } from '../www/views/instruction-help.ts';
import { asShown } from '../www/views/output-text.ts';
import { isSameFile } from '../www/views/selection.ts';

const main = 'int main(void) { return 0; }\n';

function build(files, open, made = []) {
  const project = newProject('Test', new Map(Object.entries(files)));
  return usualBuild(project, { recent: [open], made: new Set(made) }).replace(/.* -Wall /, '');
}

test('only a real definition of main makes a file a program of its own', () => {
  const modules = [
    `// ${main}`,
    `/*\n${main}*/`,
    'char *s = "main() {";',
    `#ifdef TEST\n${main}#endif`,
    `#if 0\n${main}#endif`,
  ];
  for (const text of modules) assert.equal(build({ 'main.c': main, 'b.c': text }, 'b.c'), 'b.c main.c -o main', text);
  const programs = [
    'int main(void) // start\n{}',
    'int main(int n __attribute__((unused)), char **v) {}',
    `char *s = "/*", c = '"';\n${main}`,
    `#ifndef LIBRARY\n${main}#endif`,
    `#ifdef _WIN32\n#else\n${main}#endif`,
  ];
  for (const text of programs) assert.equal(build({ 'main.c': main, 'b.c': text }, 'b.c'), 'b.c -o b', text);
});

test("the usual build writes over no file of the user's", () => {
  const bytes = Uint8Array.of(0);
  assert.equal(build({ 'bomb.c': main, bomb: bytes }, 'bomb.c'), 'bomb.c -o a.out');
  assert.equal(build({ 'bomb.c': main, 'bomb/notes': '', 'a.out': bytes }, 'bomb.c'), 'bomb.c -o a2.out');
  assert.equal(build({ 'bomb.c': main, bomb: bytes }, 'bomb.c', ['bomb']), 'bomb.c -o bomb');
});

test('flags are learnt from the compilations that make prints', () => {
  const printed = 'cc -I lib -D N=1 -include all.h -ansi -c a.c -o a.o\r\ncc a.o -lm -Wl,-s -o a\r\n';
  assert.deepEqual(printedFlags(printed), ['-Ilib', '-DN=1', '-includeall.h', '-ansi', '-lm']);
  assert.equal(printedFlags('cc a.o -o a\n'), undefined);
});

test('command lines are changed by whole words', () => {
  assert.equal(withFile('cc domain.c ./main.c && ls', 'main.c', 'main.s'), 'cc domain.c main.s && ls');
  const line = "echo ./a | './my prog' ./b";
  assert.equal(withValgrind(line), "echo ./a | valgrind -q --leak-check=full './my prog' ./b");
  assert.equal(withoutValgrind(withValgrind(line)), line);
});

test('a file is known by any path that a tool gives it', () => {
  for (const path of ['./include/a.h', 'src/../include/a.h', 'include//a.h', '/home/user/include/a.h'])
    assert.ok(isSameFile(path, 'include/a.h'), path);
  for (const path of ['../include/a.h', '/include/a.h']) assert.ok(!isSameFile(path, 'include/a.h'), path);
});

test('output reads as it would on a terminal', () => {
  for (const [output, shown] of [
    ['Hello World\rBye\r\n', 'Byelo World\n'],
    ['hello\b\bp', 'helpo'],
    ['ab\b\b\b\n', 'ab\n'],
    ['100%\r\x1b[K5%\x1b[?25l\x1b(B', '5%'],
    ['old\n\x1b[2J\x1b[Hnew', 'new'],
  ]) {
    assert.equal(
      asShown(output)
        .map(({ text }) => text)
        .join(''),
      shown,
    );
  }
  assert.deepEqual(
    asShown('\x1b[31m1%\r2\x1b[48;5;1m%\x1b[m!').map(({ text, style }) => [text, style.color]),
    [
      ['2%', 'var(--error)'],
      ['!', undefined],
    ],
  );
});

test("an instruction's help goes by its registers, and not by the names of symbols", () => {
  assert.match(helpFor('\tmovq\t%rax, command(%rip)', 'x86_64-linux').text, /The q means 8 bytes/);
  assert.match(helpFor('\tmovq\t%rax, %xmm0', 'x86_64-linux').text, /vector register/);
});
