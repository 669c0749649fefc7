// The playground and the package in Chromium, served from a sub-path with no special headers.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { after, afterEach, test } from 'node:test';
import { launch, serve } from '../benches/browser.ts';
import { folders, lua, root } from '../benches/programs.ts';
import { runForReal, scratchFolder, targets } from './support.js';

const [browser, server] = await Promise.all([launch(), serve(root)]);
const scratch = scratchFolder();
after(() => Promise.all([browser.close(), server.close()]));
afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));

async function playground(source, target = 'x86_64') {
  const page = await browser.newPage({ serviceWorkers: 'block' });
  await page.goto(`${server.url}/www/dist/`);
  assert.equal(await page.evaluate(() => crossOriginIsolated), false);
  await page.getByLabel('Target').selectOption(`${target}-linux`);
  if (source) {
    await page.getByLabel('Source of main.c').press('Control+a');
    await page.keyboard.insertText(source);
  }
  const press = (name) => page.getByRole('button', { name }).click();
  const shows = (role, text) => page.getByRole(role).filter({ hasText: text }).waitFor();
  return { page, press, shows };
}

async function saveDownload(page, start, name) {
  const [download] = await Promise.all([page.waitForEvent('download'), start()]);
  await download.saveAs(join(scratch, name));
  chmodSync(join(scratch, name), 0o755);
  return join(scratch, name);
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
    const { page } = await playground();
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
    const file = await saveDownload(page, () => page.evaluate(() => globalThis.link.click()), `lua-${target}`);
    assert.equal(runForReal(target, file, ['script.lua'], { cwd: scratch }), expected);
  });

  test(`${target}: the first program runs, and Download gives a real executable`, async () => {
    const { page, press, shows } = await playground(undefined, target);
    await press('Run');
    await shows('log', 'Hello, world!');
    const file = await saveDownload(page, () => press('Download'), `hello-${target}`);
    assert.equal(runForReal(target, file), 'Hello, world!\n');
  });

  test(`${target}: a prompt shows, and the program waits for its answer`, async () => {
    const source =
      '#include <stdio.h>\nint main(void) { int n; printf("Age: "); scanf("%d", &n); printf("<b>%d</b>\\n", n + 1); }';
    const { page, press, shows } = await playground(source, target);
    await press('Run');
    await shows('status', 'Waiting for input');
    await shows('log', 'Age:');
    await page.keyboard.type('41\n');
    await shows('log', '<b>42</b>');
    assert.equal(await page.getByRole('log').textContent(), 'Age: 41\n<b>42</b>\n');
  });

  for (const [name, body] of [
    ['silent', ';'],
    ['printing', 'puts("again");'],
  ]) {
    test(`${target}: Stop ends an endless ${name} loop within 200 ms`, async () => {
      const { page, press, shows } = await playground(
        `#include <stdio.h>\nint main(void) { puts("go"); for (;;) ${body} }`,
        target,
      );
      await press('Run');
      await shows('log', /go|again/);
      await page.waitForTimeout(300);
      const elapsed = await page.evaluate(async () => {
        const start = performance.now();
        const changed = new Promise((resolve) =>
          new MutationObserver(resolve).observe(document.getElementById('status'), { childList: true }),
        );
        document.getElementById('stop').click();
        await changed;
        return performance.now() - start;
      });
      await shows('status', 'Stopped');
      assert.ok(elapsed < 200, `it took ${elapsed} ms`);
      await page.close();
    });
  }

  test(`${target}: a null dereference is a segmentation fault`, async () => {
    const { press, shows } = await playground('int main(void) { int *p = 0; return *p; }', target);
    await press('Run');
    await shows('log', 'Segmentation fault');
    await shows('status', '139');
  });
}

test('an error is shown with its place, and the source survives a reload', async () => {
  const { page, press, shows } = await playground('int main(void) { return missing; }');
  await press('Run');
  await shows('log', "main.c:1:25: error: 'missing' undeclared");
  await page.reload();
  await shows('textbox', 'return missing');
});
