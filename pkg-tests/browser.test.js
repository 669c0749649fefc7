// The main job in Chromium, through the package and through the playground, with no special headers.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { folders, lua } from '../benches/programs.ts';
import { playground, server } from './playground/support.js';
import { runForReal, scratchFolder, targets } from './support.js';

const scratch = scratchFolder();

function runDownload(target, { name, bytes }, args) {
  writeFileSync(join(scratch, name), bytes, { mode: 0o755 });
  return runForReal(target, join(scratch, name), args, { cwd: scratch });
}

/** Runs in the page. */
async function timeStop() {
  const start = performance.now();
  const changed = new Promise((resolve) =>
    new MutationObserver(resolve).observe(document.getElementById('status'), { childList: true }),
  );
  document.getElementById('stop').click();
  await changed;
  return performance.now() - start;
}

const script = `
local squares = {}
for i = 1, 2000 do squares[i] = i * i % 97 end
table.sort(squares)
local counter = coroutine.wrap(function() for i = 1, 3 do coroutine.yield(i / 7) end end)
print(_VERSION, squares[1500], counter(), counter(), select(2, pcall(error, 'caught')))
print(('%5.2f %s'):format(math.pi ^ 2, ('tab'):rep(2):gsub('a', 'A')), math.maxinteger + 1, 7 // -2, tostring(0.1))
`;
writeFileSync(join(scratch, 'script.lua'), script);
execFileSync('gcc', ['-w', ...lua.flags, ...lua.sources, '-o', 'lua-gcc', '-lm'], { cwd: scratch });
const expected = runForReal('x86_64', './lua-gcc', ['script.lua'], { cwd: scratch });

for (const target of targets) {
  test(`${target}: Lua compiles, runs and downloads, and agrees with gcc's build`, async () => {
    const { page, saved } = await playground({ url: `${server.url}/benches/blank.html` });
    const headers = readdirSync(folders.lua).filter((name) => name.endsWith('.h'));
    const paths = [...lua.sources, ...headers.map((name) => join(folders.lua, name))];
    const files = paths.map((path) => [basename(path), readFileSync(path, 'utf8')]);
    const result = await page.evaluate(
      async ({ files, target }) => {
        const toolchain = await (await import('/dist/index.js')).createToolchain();
        for (const [name, text] of files) await toolchain.writeFile(name, text);
        const sources = files.map(([name]) => name).filter((name) => name.endsWith('.c'));
        const built = await toolchain.exec(['cc', `--target=${target}-linux`, ...sources, '-o', 'lua', '-lm']);
        if (built.exitCode !== 0) return built;
        const href = URL.createObjectURL(new Blob([await toolchain.readFile('lua')]));
        globalThis.link = Object.assign(document.createElement('a'), { href, download: 'lua' });
        return toolchain.exec(['./lua', 'script.lua']);
      },
      { files: [...files, ['script.lua', script]], target },
    );
    assert.match(expected, /^Lua 5\.4\t/);
    assert.deepEqual(result, { exitCode: 0, stdout: expected, stderr: '' });
    const file = await saved(() => page.evaluate(() => globalThis.link.click()));
    assert.equal(runDownload(target, file, ['script.lua']), expected);
  });

  test(`${target}: a program runs, downloads, waits for input, stops, crashes and fails to build`, async () => {
    const { page, editor, press, run, saved, shows } = await playground();
    const write = (body) => editor.write(`#include <stdio.h>\nint main(void) { ${body} }`);
    assert.equal(await page.evaluate(() => crossOriginIsolated), false);
    await page.getByLabel('Target').selectOption(`${target}-linux`);
    await run('Hello, world!');
    assert.equal(runDownload(target, await saved(() => press(/^Download/))), 'Hello, world!\n');

    await write('int n; printf("Age: "); scanf("%d", &n); printf("<b>%d</b>\\n", n + 1);');
    await run('Age:');
    await shows('status', 'Waiting for input');
    await page.keyboard.type('41\n');
    await shows('log', '<b>42</b>');
    assert.equal(await page.getByRole('log').textContent(), 'Age: 41\n<b>42</b>\n');

    for (const [body, printed] of [
      ['puts("go"); for (;;);', 'go'],
      ['for (;;) puts("again");', 'again'],
    ]) {
      await write(body);
      await run(printed);
      await page.waitForTimeout(300);
      const elapsed = await page.evaluate(timeStop);
      await shows('status', 'Stopped');
      assert.ok(elapsed < 200, `Stop took ${elapsed} ms`);
    }

    await write('int *p = 0; return *p;');
    await run('Segmentation fault');
    await shows('status', '139');

    await write('return missing;');
    await run("main.c:2:25: error: 'missing' undeclared");
    await page.reload();
    await shows('textbox', 'return missing');
  });
}

test('in a worker, a command starts with its input, and one that is aborted already does nothing', async () => {
  const { page } = await playground({ url: `${server.url}/benches/blank.html` });
  const source = '#include <poll.h>\nint main(void) { return poll(&(struct pollfd){0, POLLIN}, 1, 0); }';
  const result = await page.evaluate(async (source) => {
    const toolchain = await (await import('/dist/index.js')).createToolchain();
    await toolchain.writeFile('a.c', source);
    await toolchain.exec(['cc', 'a.c']);
    const { signal } = await toolchain.exec(['cc', 'a.c', '-o', 'b'], { signal: AbortSignal.abort() });
    return [(await toolchain.exec(['./a.out'], { stdin: 'x' })).exitCode, signal, await toolchain.listFiles()];
  }, source);
  assert.deepEqual(result, [1, 9, ['a.c', 'a.out']]);
});
