// The toolchain's options and its calls on files, in Node. What needs a network is in bundlers.test.js.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createToolchain } from '../dist/node/index.js';
import { hello, targets } from './support.js';

async function build(toolchain, source, ...flags) {
  await toolchain.writeFile('a.c', source);
  const { exitCode, stderr } = await toolchain.exec(['cc', 'a.c', ...flags]);
  assert.equal(exitCode, 0, stderr);
}

test("a toolchain's limits hold for each command, unless it has its own", async () => {
  const toolchain = await createToolchain({ limits: { instructions: 100_000, memory: 8 << 20 } });
  await build(
    toolchain,
    '#include <stdlib.h>\nint main(void) { for (int i = 0; i < 1e5; i++); return !malloc(1 << 24); }',
  );
  assert.match((await toolchain.exec(['./a.out'])).report, /instruction/);
  assert.equal((await toolchain.exec(['./a.out'], { limits: { instructions: 1e9 } })).exitCode, 1);
  assert.equal((await toolchain.exec(['./a.out'], { limits: { instructions: 1e9, memory: 1 << 26 } })).exitCode, 0);
});

test('a seed repeats a run, with its count of instructions', async () => {
  const toolchain = await createToolchain({ seed: 3 });
  const line = 'od -An -N8 -tx8 /dev/urandom';
  const [first, second, other] = await Promise.all([{}, {}, { seed: 4 }].map((given) => toolchain.shell(line, given)));
  assert.ok(first.instructions > 1000);
  assert.deepEqual(first, second);
  assert.notEqual(first.stdout, other.stdout);
});

test('make sees changes in order, though each seeded command starts its clock afresh', async () => {
  const toolchain = await createToolchain({ seed: 1 });
  await toolchain.writeFile('a.c', 'int main(void) { return 1; }');
  assert.match((await toolchain.shell('make -s a; make a')).stdout, /up to date/);
  assert.equal((await toolchain.shell('echo "int main(void) { return 2; }" > a.c; make a; ./a')).exitCode, 2);
  assert.match((await toolchain.shell('touch a.c; make a')).stdout, /^cc /);
});

test("a course's headers and libraries are found as the system's are, and a corrected header is seen", async () => {
  const [builder, libraries] = [await createToolchain(), {}];
  await builder.writeFile('course.c', 'int twice(int n) { return 2 * n; }');
  for (const target of targets) {
    await builder.shell(`rm -f *.a; cc --target=${target} -c course.c && ar rcs libcourse.a course.o`);
    libraries[`${target}-linux`] = { 'libcourse.a': await builder.readFile('libcourse.a') };
  }
  const toolchain = await createToolchain({ headers: { 'course.h': 'int twice(int);\n#define N 21' }, libraries });
  const source = '#include <course.h>\nint main(void) { return twice(N); }';
  for (const target of targets) {
    await build(toolchain, source, `--target=${target}`, '-lcourse');
    assert.equal((await toolchain.exec(['./a.out'])).exitCode, 42);
  }
  await toolchain.writeFile('/usr/local/include/course.h', 'int twice(int);\n#define N 22');
  await build(toolchain, source, '--target=aarch64', '-lcourse');
  assert.equal((await toolchain.exec(['./a.out'])).exitCode, 44);
  await builder.writeFile('a.c', source);
  assert.match((await builder.exec(['cc', '--target=aarch64', 'a.c'])).stderr, /course\.h: No such file/);
});

test('siblings share no files, run at once, and outlive each other', async () => {
  const first = await createToolchain();
  const second = await first.createSibling();
  await build(first, '#include <stdio.h>\nint main(void) { return getchar(); }');
  await build(second, hello);
  const waiting = first.spawn(['./a.out']);
  assert.equal((await second.exec(['./a.out'])).stdout, 'Hello\n');
  waiting.write('A');
  assert.equal((await waiting.exited).exitCode, 65);
  const abandoned = first.spawn(['./a.out']);
  // Nothing waits for this one, and its end must not be an unhandled rejection.
  first.spawn(['./a.out']);
  await new Promise((resolve) => setTimeout(resolve, 20));
  first.dispose();
  await assert.rejects(abandoned.exited, /disposed/);
  await assert.rejects(first.listFiles(), /disposed/);
  assert.equal((await second.exec(['./a.out'])).stdout, 'Hello\n');
});

test('trees are written, listed and removed, and what commands change is reported', async () => {
  const [toolchain, reports] = [await createToolchain(), []];
  const stop = toolchain.watch((paths) => reports.push(paths.toSorted()));
  await toolchain.writeFiles({ 'src/a.c': 'a', 'src/deep/b.c': 'b', 'src.txt': 'c', 'empty/': '' });
  const listed = await toolchain.listFiles('.', { recursive: true });
  assert.deepEqual(listed.toSorted(), ['empty/', 'src.txt', 'src/', 'src/a.c', 'src/deep/', 'src/deep/b.c']);
  await toolchain.shell('cat src.txt');
  await toolchain.shell('echo z > src/a.c; rm -r src/deep; echo > /tmp/note');
  assert.deepEqual(reports, [['/tmp/note', 'src/a.c', 'src/deep', 'src/deep/b.c']]);
  stop();
  await toolchain.shell('touch src/new');
  await assert.rejects(toolchain.removeFile('src'), /src: Directory not empty/);
  await toolchain.removeFile('src', { recursive: true });
  assert.deepEqual([await toolchain.listFiles(), reports.length], [['empty', 'src.txt'], 1]);
});

test('a terminal has the size that it is given', async () => {
  const toolchain = await createToolchain();
  const show = 'ioctl(0, TIOCGWINSZ, &w); printf("%dx%d ", w.ws_col, w.ws_row);';
  await build(
    toolchain,
    `#include <stdio.h>\n#include <sys/ioctl.h>\nint main(void) { struct winsize w; ${show} getchar(); ${show} }`,
  );
  let shown = '';
  const process = toolchain.spawn(['./a.out'], {
    terminal: { columns: 100, rows: 30 },
    onOutput: (_, bytes) => (shown += Buffer.from(bytes)),
    onWaitingForInput() {
      process.resize({ columns: 40, rows: 10 });
      process.end();
    },
  });
  await process.exited;
  assert.equal(shown, '100x30 40x10 ');
});

test('wrong arguments are named', async () => {
  const toolchain = await createToolchain();
  for (const [attempt, message] of [
    [() => createToolchain({ preload: 'riscv' }), /preload must be 'x86_64-linux' or 'aarch64-linux'/],
    [() => createToolchain({ limit: {} }), /no 'limit' among the options, which are .*limits/],
    [() => createToolchain(null), /options must be a plain object/],
    [() => createToolchain({ libraries: { 'libm.a': {} } }), /a key of libraries must be/],
    [() => toolchain.exec(['ls'], { input: 'x' }), /no 'input' among the options, which are .*stdin/],
    [() => toolchain.exec(['ls'], { seed: -1 }), /seed must be a whole number/],
    [() => toolchain.exec(['ls'], { limits: { memory: 2 ** 40 } }), /the memory limit: the most is/],
    [() => toolchain.exec(['ls'], { signal: new AbortController() }), /signal must be an AbortSignal/],
    [() => toolchain.exec(['ls', 1]), /each word of a command must be a string/],
    [() => toolchain.writeFile('a', 5), /contents must be a string or a Uint8Array/],
    [() => toolchain.removeFile('', { recursive: true }), /a path must be the name of/],
    [() => toolchain.writeFiles(new Map()), /files must be a plain object/],
    [() => toolchain.shell(['ls']), /a command line must be a string/],
  ]) {
    await assert.rejects(attempt, message);
  }
});
