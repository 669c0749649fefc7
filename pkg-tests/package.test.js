// The packed tarball, installed outside the checkout: the API in Node, and the command.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { lua, root } from '../benches/programs.ts';
import { hello, installPackage, native, runForReal, targets } from './support.js';

const { folder: cwd } = installPackage();
writeFileSync(join(cwd, 'entry.mjs'), "export * from 'tabcc';");
const { createToolchain } = await import(join(cwd, 'entry.mjs'));
const commands = { native, wasm: join(cwd, 'node_modules/.bin/tabcc') };

async function built(source, target = 'x86_64') {
  const toolchain = await createToolchain();
  await toolchain.writeFile('a.c', source);
  assert.deepEqual(await toolchain.exec(['cc', `--target=${target}-linux`, 'a.c', '-o', 'a']), {
    exitCode: 0,
    stdout: '',
    stderr: '',
  });
  return toolchain;
}

for (const target of targets) {
  test(`${target}: the API builds a program that runs here and on Linux`, async () => {
    const source =
      '#include <stdio.h>\nint main(void) { int n; scanf("%d", &n); printf("%d é\\n", n * n); fputs("note", stderr); return 3; }';
    const toolchain = await built(source, target);
    assert.deepEqual(await toolchain.exec(['./a'], { stdin: '12\n' }), {
      exitCode: 3,
      stdout: '144 é\n',
      stderr: 'note',
    });
    await (
      await built(hello, target)
    )
      .readFile('a')
      .then((elf) => writeFileSync(join(cwd, target), elf, { mode: 0o755 }));
    assert.equal(runForReal(target, join(cwd, target)), 'Hello\n');
  });

  for (const flags of [['-O0', '-g'], ['-O2'], ['-O2', '-S']]) {
    test(`${target}: the native and wasm builds write the same bytes with ${flags.join(' ')}`, () => {
      const sources = flags.includes('-S') ? lua.sources.filter((path) => path.endsWith('lvm.c')) : lua.sources;
      const [first, second] = Object.entries(commands).map(([name, command]) => {
        execFileSync(command, ['cc', `--target=${target}`, ...flags, ...lua.flags, ...sources, '-o', name], { cwd });
        return readFileSync(join(cwd, name));
      });
      assert.ok(first.length > 50_000 && first.equals(second));
    });
  }
}

test('files can be written, listed, read by a program and removed', async () => {
  const toolchain = await built('#include <stdio.h>\nint main(void) { return fgetc(fopen("my data/é.txt", "r")); }');
  await toolchain.writeFile('my data/é.txt', 'A');
  assert.deepEqual(await toolchain.listFiles(), ['a', 'a.c', 'my data']);
  assert.equal((await toolchain.exec(['./a'])).exitCode, 65);
  await toolchain.removeFile('my data/é.txt');
  await assert.rejects(toolchain.readFile('my data/é.txt'), /No such file or directory/);
  assert.match(
    new TextDecoder().decode(await toolchain.readFile('/usr/lib/tabcc/aarch64-linux/include/stdio.h')),
    /printf/,
  );
});

test('a spawned program holds a dialogue', async () => {
  const toolchain = await built(
    '#include <stdio.h>\nint main(void) { int n; printf("Age: "); scanf("%d", &n); return n; }',
  );
  let shown = '';
  const process = toolchain.spawn(['./a'], {
    terminal: true,
    onOutput: (_, bytes) => (shown += new TextDecoder().decode(bytes)),
    onWaitingForInput: () => process.write(shown === 'Age: ' ? '7\n' : '0\n'),
  });
  assert.deepEqual(await process.exited, { exitCode: 7 });
});

test('crashes, aborts and missing programs are results, and misuse is an exception', async () => {
  const toolchain = await built('int main(int count, char **words) { while (count > 1); return *words[count]; }');
  const crash = await toolchain.exec(['./a']);
  assert.deepEqual([crash.exitCode, crash.signal, crash.stderr], [139, 11, '']);
  assert.match(crash.report, /Segmentation fault/);
  const stopper = new AbortController();
  setTimeout(() => stopper.abort(), 50);
  assert.equal((await toolchain.exec(['./a', 'loop'], { signal: stopper.signal })).exitCode, 137);
  assert.equal((await toolchain.exec(['./missing'])).exitCode, 127);
  await assert.rejects(toolchain.exec('cc a.c'), TypeError);
  toolchain.dispose();
  await assert.rejects(toolchain.exec(['./a']), /disposed/);
});

for (const [name, command] of Object.entries(commands)) {
  const tabcc = (args, input) => spawnSync(command, args, { cwd, encoding: 'utf8', input });

  test(`${name} command: run passes the streams and the status through`, () => {
    writeFileSync(
      join(cwd, 'echo.c'),
      '#include <stdio.h>\nint main(int n, char **v) { for (int c; (c = getchar()) != EOF;) putchar(c + 1); fputs(v[1], stderr); return 5; }',
    );
    assert.equal(tabcc(['cc', 'echo.c', '-o', 'echo']).status, 0);
    const { status, stdout, stderr } = tabcc(['run', './echo', 'two words'], 'HAL');
    assert.deepEqual({ status, stdout, stderr }, { status: 5, stdout: 'IBM', stderr: 'two words' });
  });

  test(`${name} command: bad input gets a message, status 1 and no output file`, () => {
    for (const [file, text, message] of [
      ['bad.c', 'int main(void) { return 1 }', /^bad\.c:1:\d+: error: expected ';'/m],
      ['bad.c', '#include "absent.h"', /^bad\.c:1:10: fatal error: absent\.h: No such file/m],
      ['bad.c', 'int f(void); int main(void) { return f(); }', /undefined reference to .f./],
      ['bad.o', 'not an object', /bad\.o: file format not recognized/],
    ]) {
      writeFileSync(join(cwd, file), text);
      const { status, stderr } = tabcc(['cc', file, '-o', 'never']);
      assert.match(stderr, message);
      assert.equal(status, 1);
      assert.ok(!existsSync(join(cwd, 'never')));
    }
    const { status, stderr } = tabcc(['run', 'bad.o']);
    assert.match(stderr, /error: .*bad\.o/);
    assert.equal(status, 1);
  });
}

test("the reference's examples print what their comments say", () => {
  const examples = [...readFileSync(join(root, 'docs/package.md'), 'utf8').matchAll(/^```js\n([^]*?)^```/gm)];
  assert.ok(examples.length >= 3);
  for (const [, script] of examples) {
    const printed = execFileSync(process.execPath, ['--input-type=module'], { cwd, input: script, encoding: 'utf8' });
    const stated = [...script.matchAll(/\/\/ prints (.*)/g)].map((match) => match[1]);
    assert.deepEqual(printed.trimEnd().split(/ *\n/), stated);
  }
});
