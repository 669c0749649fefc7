// Opens the playground in Chromium, served from a sub-path with no special headers.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, afterEach } from 'node:test';
import { launch, serve } from '../../benches/browser.ts';
import { root } from '../../benches/programs.ts';
import { newProject } from '../../www/playground/project.ts';
import { toFragment } from '../../www/playground/share-format.ts';

export const [browser, server] = await Promise.all([launch(), serve(root)]);
export const address = `${server.url}/www/dist/`;
after(() => Promise.all([browser.close(), server.close()]));

const uncaught = [];
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  assert.deepEqual(uncaught.splice(0), []);
});

export function newContext(options = {}) {
  return browser.newContext({ viewport: { width: 1440, height: 900 }, serviceWorkers: 'block', ...options });
}

export function linkTo(files, settings = {}) {
  return toFragment({ ...newProject('Test', new Map(Object.entries(files))), ...settings });
}

/** `files` and `settings` are given in a share link. */
export async function playground({ files, settings, context, url = address, before } = {}) {
  const page = await (context ?? (await newContext())).newPage();
  page.setDefaultTimeout(10_000);
  page.on('pageerror', (error) => uncaught.push(error.stack));
  if (before) await page.addInitScript(before);
  await page.goto(url + (files ? await linkTo(files, settings) : ''));
  await page.locator('#splash').waitFor({ state: 'hidden' });
  const editor = page.getByRole('textbox', { name: /^Source of/ });
  editor.write = async (text) => {
    await editor.press('Control+a');
    await page.keyboard.insertText(text);
  };
  // A tab in the background draws only once a second, and a click waits for that.
  const press = (name) => page.bringToFront().then(() => page.getByRole('button', { name }).click());
  const shows = (role, text) => page.getByRole(role).filter({ hasText: text }).first().waitFor();
  return {
    page,
    editor,
    press,
    shows,
    sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    /** Opens tabs in turn, such as a stage and then one of its views. */
    async open(...names) {
      for (const name of names) await page.getByRole('tab', { name: new RegExp(`^${name}`) }).click();
    },
    async run(expected) {
      await press(/^Run/);
      await shows('log', expected);
    },
    async saved(start) {
      const [download] = await Promise.all([page.waitForEvent('download'), start()]);
      return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
    },
    upload: (files) =>
      page
        .locator('input[type=file]')
        .setInputFiles(
          Object.entries(files).map(([name, contents]) => ({ name, mimeType: '', buffer: Buffer.from(contents) })),
        ),
    /** Clicks or points at the middle of the last occurrence of some text in the editor. */
    async at(text, action = 'click') {
      await editor.getByText(text).first().waitFor();
      const { x, y } = await editor.evaluate((content, text) => {
        const line = [...content.children].findLast((line) => line.textContent.includes(text));
        const nodes = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
        let offset = line.textContent.lastIndexOf(text) + (text.length >> 1);
        while (offset >= nodes.nextNode().length) offset -= nodes.currentNode.length;
        const range = new Range();
        range.setStart(nodes.currentNode, offset);
        range.setEnd(nodes.currentNode, offset + 1);
        const { left, top, height } = range.getBoundingClientRect();
        return { x: left + 2, y: top + height / 2 };
      }, text);
      await page.mouse[action](x, y);
    },
  };
}

/** Waits for `read` to give what is expected, and fails with the last thing that it gave. */
export async function eventually(read, expected) {
  const check = (value) =>
    expected instanceof RegExp ? assert.match(value, expected) : assert.deepEqual(value, expected);
  for (const deadline = Date.now() + 10_000; ; await new Promise((resolve) => setTimeout(resolve, 20))) {
    try {
      return check(await read());
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export function paste(field, text) {
  return field.evaluate((field, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', text);
    field.dispatchEvent(new ClipboardEvent('paste', { clipboardData }));
  }, text);
}

/** The text of each thing that a locator finds, with its white space collapsed. */
export async function texts(locator) {
  return (await locator.allTextContents()).map((text) => text.replace(/\s+/g, ' ').trim());
}

/** A program with a linked list, and a use of it after a free. */
export const list = `#include <stdio.h>
#include <stdlib.h>
struct node { int value; struct node *next; };
struct node *push(struct node *rest, int value) {
    struct node *node = malloc(sizeof *node);
    node->value = value;
    node->next = rest;
    return node;
}
int main(void) {
    struct node *head = push(NULL, 10);
    head = push(head, 20);
    printf("first %d\\n", head->value);
    free(head);
    return head->value;
}
`;
