// The guide for docs authors, as a page of real MkDocs Material and mdBook sites and under `check-docs`.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { launch, serve } from '../benches/browser.ts';
import { root } from '../benches/programs.ts';
import { hello, scratchFolder, writeTree } from './support.js';

const guide = readFileSync(join(root, 'docs/embedding.md'), 'utf8');
const quoted = (language) =>
  [...guide.matchAll(new RegExp(`^(\`{3,})${language}\n([^]*?)^\\1$`, 'gm'))].map((match) => match[2]);
const fenced = (language, text) => `\`\`\`${language}\n${text}\`\`\`\n`;
const examples = quoted('markdown').join('\n');
const lesson = `# Lesson\n\n${examples}\nA plain block:\n\n${fenced('c', hello.replace('Hello', 'Upgraded'))}\nAnd a fragment:\n\n${fenced('c', 'int n;\n')}`;

const folder = scratchFolder();
const [browser, server] = await Promise.all([launch(), serve(folder)]);
after(() => Promise.all([browser.close(), server.close()]));

async function runLesson(path) {
  const page = await browser.newPage();
  // The themes ask for fonts from elsewhere.
  await page.route(
    (url) => url.origin !== server.url,
    (route) => route.abort(),
  );
  await page.goto(`${server.url}/${path}`);
  await page.getByRole('main').getByRole('link', { name: 'the lesson' }).click();
  const all = page.locator('tabcc-example');
  await all.getByText('Upgraded').waitFor();
  assert.equal(await all.count(), examples.match(/<tabcc-example/g).length + 1);
  for (const [element, text] of [
    [all.first(), '144'],
    [all.last(), 'Upgraded'],
  ]) {
    await element.getByRole('button', { name: 'Run' }).click();
    await element.getByRole('log').getByText(text).waitFor();
  }
  // Both themes take "s" for their search.
  await all.last().getByRole('button', { name: 'Edit' }).click();
  await all.last().getByRole('textbox').pressSequentially('// s');
  assert.match(await all.last().getByRole('textbox').textContent(), /^\/\/ s#include <stdio\.h>/);
  await page.close();
}

test('MkDocs Material runs the examples under a sub-path, after instant navigation', async () => {
  const theme = 'theme:\n  name: material\n  features: [navigation.instant]\n';
  const extensions = 'markdown_extensions: [pymdownx.highlight, pymdownx.superfences]\n';
  const cwd = writeTree(scratchFolder(), {
    'mkdocs.yml': `site_name: Course\nsite_url: ${server.url}/mkdocs/course/\n${theme}${extensions}${quoted('yaml')[0]}`,
    'docs/index.md': 'Read [the lesson](lesson.md).',
    'docs/lesson.md': lesson,
  });
  cpSync(join(root, 'dist'), join(cwd, 'docs/tabcc'), { recursive: true });
  execFileSync(join(root, '.cache/mkdocs/bin/mkdocs'), ['build', '-q', '-d', join(folder, 'mkdocs/course')], {
    cwd,
    stdio: 'pipe',
  });
  await runLesson('mkdocs/course/');
});

test('mdBook runs the examples under a sub-path', async () => {
  const cwd = writeTree(scratchFolder(), {
    'book.toml': '[book]\ntitle = "Course"\n',
    'theme/head.hbs': quoted('handlebars')[0],
    'src/SUMMARY.md': '- [Start](index.md)\n- [Lesson](lesson.md)\n',
    'src/index.md': 'Read [the lesson](lesson.md).',
    'src/lesson.md': lesson,
  });
  cpSync(join(root, 'dist'), join(cwd, 'src/tabcc'), { recursive: true });
  execFileSync(join(root, '.cache/mdbook/bin/mdbook'), ['build', '-d', join(folder, 'mdbook/course')], {
    cwd,
    stdio: 'pipe',
  });
  await runLesson('mdbook/course/');
});

function checkDocs(files, ...args) {
  const cwd = writeTree(scratchFolder(), files);
  return spawnSync(join(root, 'dist/node/command.js'), ['check-docs', ...args], { cwd, encoding: 'utf8' });
}

test("check-docs passes the guide's examples, as Markdown, as Windows saves it, and as each site's HTML", () => {
  const count = examples.match(/<tabcc-example/g).length + 1;
  const files = { 'a.md': lesson, 'é b.md': `\uFEFF${lesson.replaceAll('\n', '\r\n').trimEnd()}` };
  const pages = ['mkdocs/course/lesson/index.html', 'mdbook/course/lesson.html'].map((path) => join(folder, path));
  const { status, stdout, stderr } = checkDocs(files, '--upgrade', '.', ...pages);
  assert.deepEqual({ status, stdout, stderr }, { status: 0, stdout: `${4 * count} passed, 0 failed\n`, stderr: '' });
});

test('check-docs leaves code as it is, and keeps what commands did to the files of a group', () => {
  const wrap = (attributes, ...blocks) =>
    `<tabcc-example ${attributes}>\n\n${blocks.map((text) => fenced('', text)).join('\n')}\n</tabcc-example>\n\n`;
  const page = [
    wrap('', hello.replace('Hello', '<pre>'), '<pre>\n'),
    wrap('group="g" terminal files="note"', 'old\n', '$ echo new > note\n'),
    wrap('group="g" terminal', '$ cat note\nnew\n'),
  ];
  assert.equal(checkDocs({ 'a.md': page.join('') }, 'a.md').stdout, '3 passed, 0 failed\n');
});

test('check-docs names stale output, a failed build, a crash and a page with nothing to check', () => {
  const wrap = (attributes, ...blocks) => `<tabcc-example${attributes}>\n\n${blocks.join('\n')}\n</tabcc-example>\n\n`;
  const page = [
    wrap('', fenced('c', hello), fenced('', 'Goodbye\n')),
    wrap('', fenced('c', 'int main(void) { return x; }\n')),
    wrap('', fenced('c', 'int main(void) { return *(int *)0; }\n')),
    wrap(' terminal', fenced('', '$ false\n$ echo $?\n0\n$ echo a b c\na ... c\n')),
  ];
  const { status, stdout, stderr } = checkDocs({ 'a.md': page.join('') }, 'a.md');
  assert.deepEqual([status, stdout], [1, '0 passed, 4 failed\n']);
  assert.match(
    stderr,
    /^a\.md:1: error: the stated output .*\n- Goodbye\n\+ Hello\na\.md:14: error: it does not build/,
  );
  assert.match(
    stderr,
    /a\.md:22: error: main\.c:1: Segmentation fault[^]*a\.md:30: error: \$ echo \$\?: .*\n- 0\n\+ 1\n$/,
  );
  assert.match(checkDocs({ 'a.md': fenced('c', hello) }, 'a.md').stderr, /no examples .* --upgrade/);
});
