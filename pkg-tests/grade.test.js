// Grading: the sample assignment on every host, and submissions and checks that misbehave.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, readdirSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { launch, serve } from '../benches/browser.ts';
import { root } from '../benches/programs.ts';
import { createToolchain } from '../dist/node/index.js';
import { native, scratchFolder, writeTree } from './support.js';

const sample = join(root, 'pkg-tests/grading');
const read = (path) => readFileSync(join(sample, path), 'utf8');
const names = readdirSync(join(sample, 'submissions')).sort();
const checks = read('checks.json');
const resources = Object.fromEntries(['class.txt', 'class.expected', 'test.c'].map((name) => [name, read(name)]));
const submissions = names.map((name) => ({ 'marks.c': read(`submissions/${name}/marks.c`) }));
const commands = { native: [native], npx: [process.execPath, join(root, 'dist/node/command.js')] };

const toolchain = await createToolchain({ headers: { 'course.h': '#define ANSWER 42\n' } });
after(() => toolchain.dispose());

function grade([program, ...args], cwd, ...rest) {
  return spawnSync(program, [...args, 'grade', ...rest], { cwd, encoding: 'utf8' });
}

/** Chromium's own throttling spares workers, so its renderers are also stopped for five sixths of the time. */
async function throttled(browser, work) {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
  const renderers = processInfo.filter(({ type }) => type === 'renderer');
  const send = (signal) => renderers.forEach(({ id }) => process.kill(id, signal));
  for (;;) {
    const result = await Promise.race([work, setTimeout(20)]);
    if (result) return result;
    send('SIGSTOP');
    await setTimeout(100);
    send('SIGCONT');
  }
}

test('ten submissions get the same JSON natively, from npx, in Node and in a slow Chromium', async () => {
  await toolchain.writeFiles(resources);
  const grades = await Promise.all(submissions.map((files) => toolchain.grade(files, checks)));
  const verdicts = grades.map(({ score, checks }) => [score, checks.find((check) => !check.passed)?.failure.message]);
  assert.deepEqual(Object.fromEntries(names.map((name, index) => [name, verdicts[index]])), {
    crashing: [10.5, 'The program crashed.'],
    leaking: [9.5, 'The program leaks memory.'],
    looping: [4, 'The program did not finish within 2000000 instructions.'],
    misspelt: [8.5, 'The output is not what was expected.'],
    'not-compiling': [0, 'It does not build.'],
    overflowing: [9.5, 'The program has a memory error.'],
    right: [11.5, undefined],
    trusting: [10.5, 'After the input "-1", the program ended when it should have waited for input.'],
    warning: [10.5, 'It builds with warnings.'],
    wrong: [6.5, 'The output is not what was expected.'],
  });
  const expected = JSON.stringify(
    grades.map((result, index) => ({ submission: names[index], ...result })),
    null,
    2,
  );
  for (const command of Object.values(commands)) {
    const { stdout, stderr, status } = grade(command, sample, 'checks.json', 'submissions', '--format', 'json');
    assert.deepEqual([stdout, status, stderr.endsWith('Graded 10 of 10\n')], [`${expected}\n`, 0, true]);
  }

  const [browser, server] = await Promise.all([launch(), serve(root)]);
  try {
    const page = await browser.newPage();
    await page.goto(`${server.url}/benches/blank.html`);
    await (await page.context().newCDPSession(page)).send('Emulation.setCPUThrottlingRate', { rate: 6 });
    const grading = page.evaluate(
      async ({ resources, submissions, checks }) => {
        const toolchain = await (await import('/dist/index.js')).createToolchain();
        await toolchain.writeFiles(resources);
        const grades = [];
        for (const files of submissions) grades.push(await toolchain.grade(files, JSON.parse(checks)));
        return JSON.stringify(grades);
      },
      { resources, submissions, checks },
    );
    assert.equal(await throttled(browser, grading), JSON.stringify(grades));
  } finally {
    await Promise.all([browser.close(), server.close()]);
  }
});

test('files as Windows saves them give the same grade', () => {
  const cwd = scratchFolder();
  cpSync(sample, cwd, { recursive: true });
  for (const path of ['checks.json', ...Object.keys(resources), 'submissions/right/marks.c']) {
    writeFileSync(join(cwd, path), `\ufeff${read(path).trimEnd().replaceAll('\n', '\r\n')}`);
  }
  const one = ['checks.json', '--one', 'submissions/right', '--format=json'];
  assert.equal(grade(commands.native, cwd, ...one).stdout, grade(commands.native, sample, ...one).stdout);
  writeFileSync(join(cwd, 'checks.json'), `\ufeff${checks}`, 'utf16le');
  assert.match(grade(commands.npx, cwd, ...one).stderr, /^tabcc: error: checks.json: it is not UTF-8/);
});

for (const [host, command] of Object.entries(commands)) {
  test(`${host}: no submission reads the answers, stops the batch or becomes a formula`, () => {
    const cwd = scratchFolder();
    const submit = (name, source) => {
      mkdirSync(join(cwd, 'all', name), { recursive: true });
      writeFileSync(
        join(cwd, 'all', name, 'a.c'),
        `#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n${source}`,
      );
    };
    writeFileSync(join(cwd, 'answer.txt'), 'secret\n');
    const check = { name: '+1', stdout: { file: 'answer.txt' }, sources: { 'key.h': '// secret' } };
    writeFileSync(join(cwd, 'checks.json'), JSON.stringify({ build: 'cc *.c', run: './a.out', checks: [check] }));
    submit('=SUM(A1) "é"', 'int main(void) { puts("secret"); }');
    submit('forks', 'int main(void) { for (;;) fork(); }');
    submit('huge', '');
    truncateSync(join(cwd, 'all/huge/a.c'), 100 << 20);
    submit('includes', `const char text[] = {\n#embed "${cwd}/answer.txt"\n};`);
    submit('markup', 'int main(void) { puts("</failure>&\\1\\377"); }');
    submit('pries', `int main(void) { system("cat link key.h ../../answer.txt ${cwd}/answer.txt"); }`);
    symlinkSync(join(cwd, 'answer.txt'), join(cwd, 'all/pries/link'));
    submit('sleeps', 'int main(void) { sleep(100000); pause(); }');
    const { status, stderr } = grade(command, cwd, 'checks.json', 'all', '-o', 'r.csv', '-o', 'r.xml', '-o', 'r.json');
    assert.deepEqual([status, /huge.*\n.*could not be graded: it has more than/.test(stderr)], [1, true]);
    const [header, first, ...others] = readFileSync(join(cwd, 'r.csv'), 'utf8').trimEnd().split('\r\n');
    assert.deepEqual([header, first], [`submission,score,points,"'+1",error`, `"'=SUM(A1) ""é""",1,1,1,`]);
    assert.deepEqual(
      others.map((row) => row.split(',')[1]),
      ['0', '0', '0', '0', '0', '0'],
    );
    const pried = JSON.parse(readFileSync(join(cwd, 'r.json'))).find(({ submission }) => submission === 'pries');
    assert.match(pried.checks[0].failure.details, /found: +the end/);
    assert.match(
      readFileSync(join(cwd, 'r.xml'), 'utf8'),
      /found: +&quot;&lt;\/failure&gt;&amp;\\u\{1\}\ufffd\\n&quot;/,
    );
  });
}

test('an expected file may have stray spaces that the output must not, and a missing file is explained', async () => {
  const score = async (file, printed, path = 'a.c') => {
    await toolchain.writeFile('expected', file);
    const files = { [path]: `#include <stdio.h>\nint main(void) { fputs(${JSON.stringify(printed)}, stdout); }` };
    const check = '{ "name": "x", "instructions": 1e5, "stdout": { "file": "expected" } }';
    const { checks } = await toolchain.grade(files, `{ "build": "cc a.c", "run": "./a.out", "checks": [${check}] }`);
    return checks[0].failure?.details ?? 'passed';
  };
  for (const file of ['a\rb\r', 'a \nb\t\n', 'a\nb\n\n  \n']) assert.equal(await score(file, 'a\nb\n'), 'passed');
  assert.equal(await score('a \nb\n\n', 'a \nb\n\n'), 'passed');
  assert.match(await score('a\nb\n', 'a \nb\n'), /Only spaces and newlines differ/);
  assert.match(await score('a', 'a', 'b.c'), /files are: b\.c\n.*a\.c: No such file/);
});

test('the same warning is found in every copy of a submission', async () => {
  const checks = { build: 'cc -Wall a.c', checks: [{ name: 'x', noWarnings: true }] };
  const once = () => toolchain.grade({ 'a.c': 'int main(void) { int unused; }' }, checks);
  assert.deepEqual([(await once()).score, (await once()).score], [0, 0]);
});

test('the API has the course headers, refuses wrong checks and can be aborted', async () => {
  const files = { 'a.c': '#include <course.h>\nint main(int count) { while (count > 1); return ANSWER; }' };
  const one = (check, options) =>
    toolchain.grade(files, { build: 'cc a.c', run: './a.out', checks: [{ name: 'x', ...check }] }, options);
  assert.equal((await one({ exitCode: 42 })).score, 1);
  assert.equal((await one({ args: [] })).checks[0].failure.message, 'The program exited with status 42, and not 0.');
  await assert.rejects(one({ stdout: null }), /"stdout" is null/);
  await assert.rejects(one({ stdot: '' }), /unknown field `stdot`/);
  await assert.rejects(one({ stdout: { matches: '(' } }), /the check "x": "stdout": bad regular expression/);
  await assert.rejects(one({ files: { '../a': '' } }), /not a path inside/);
  await assert.rejects(one({ args: ['loop'], instructions: 1e15 }, { signal: AbortSignal.timeout(50) }), /timeout/);
});

test('a folder around a submission is dropped, unless the build names it', async () => {
  const source = 'int main(void) { return 0; }';
  for (const [path, build] of [
    ['Week 1/week1/a.c', 'cc a.c -o week1'],
    ['Week 1/src/a.c', 'cc src/a.c'],
    ['src/a.c', 'cd src && cc a.c'],
    ['src/a.c', 'folder=src; cc $folder/a.c'],
    ['bin/a.c', 'mkdir -p bin && cc a.c -o bin/a'],
  ]) {
    const { score } = await toolchain.grade({ [path]: source }, { build, checks: [{ name: 'builds' }] });
    assert.equal(score, 1, build);
  }
});

test('folders that hold nothing are there for the build, and its folders and links for the run', () => {
  const build = 'cc -c a.c -o obj/a.o && cc obj/a.o -o real && ln -s real program && mkdir out';
  const folder = writeTree(scratchFolder(), {
    'checks.json': JSON.stringify({ build, run: './program', checks: [{ name: 'writes', writes: { 'out/a': 'a' } }] }),
    'all/ada/lab/a.c': '#include <stdio.h>\nint main(void) { fputs("a", fopen("out/a", "w")); }',
    'all/ada/lab/obj/.gitkeep': '',
  });
  assert.match(grade(commands.native, folder, 'checks.json', 'all').stdout, /^ada: 1 of 1/);
});
