// The command lines of compilation tutorials, inside `toolchain.shell` in Chromium.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { launch, serve } from '../benches/browser.ts';
import { root } from '../benches/programs.ts';
import { hello, targets } from './support.js';

const [browser, server] = await Promise.all([launch(), serve(root)]);
after(() => Promise.all([browser.close(), server.close()]));

const files = {
  'hello.c': hello,
  'prog.c':
    '#include <stdio.h>\nint twice(int);\nint main(void) { int n; scanf("%d", &n); printf("%d\\n", twice(n)); }\n',
  'twice.c': 'int calls;\nint twice(int n) { calls++; return n * 2; }\n',
  'in.txt': '21\n',
  Makefile: 'prog: prog.o twice.o\n',
};

for (const target of targets) {
  test(`${target}: pipes, utilities, make and shared libraries work in the shell`, async () => {
    const gcc = `gcc --target=${target}-linux`;
    const expected = [
      [`${gcc} -E hello.c | wc -l`, /^\d{2,}\n$/],
      [`${gcc} -c twice.c -o a.o && nm a.o | sort`, /^0+ B calls\n0+ T twice\n$/],
      [`${gcc} -S twice.c -o a.s; sed s/twice/double/ a.s > b.s; diff a.s b.s`, /^> double:$/m],
      [`make CC='${gcc}' && ./prog < in.txt`, /-o prog\n42\n$/],
      ['make', /^make: 'prog' is up to date\.\n$/],
      ['touch twice.c; make -n', /^cc +-c -o twice\.o twice\.c\ncc /],
      [`${gcc} -shared -fPIC twice.c -o libtwice.so && ${gcc} prog.c ./libtwice.so && echo 4 | ./a.out`, /^8\n$/],
    ];
    const page = await browser.newPage();
    await page.goto(`${server.url}/benches/blank.html`);
    const results = await page.evaluate(
      async ({ files, lines }) => {
        const toolchain = await (await import('/dist/index.js')).createToolchain();
        for (const [name, text] of Object.entries(files)) await toolchain.writeFile(name, text);
        const results = [];
        for (const line of lines) results.push(await toolchain.shell(line));
        return results;
      },
      { files, lines: expected.map(([line]) => line) },
    );
    for (const [index, [line, pattern]] of expected.entries()) {
      assert.equal(results[index].stderr, '', line);
      assert.match(results[index].stdout, pattern, line);
    }
  });
}
