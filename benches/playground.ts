/** How soon the playground answers a key: with new assembly, and with the letter itself while SQLite compiles. */

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, Locator, Page } from 'playwright-core';
import { launch, serve } from './browser.ts';
import { heading, median, row, settings } from './measure.ts';
import { folders, root } from './programs.ts';

const KEYS = 40;
/** A quick typist's milliseconds between keys. */
const PACE = 100;

/**
 * Times the next key or click, from the browser's stamp on it until what it caused has been painted. That is the
 * first change after which `selector` finds something that holds `text`.
 * It is text, so that no build tool adds its own helpers to it.
 */
const TIME_NEXT_EVENT = `(type, selector, text) => {
  window.timing = new Promise((resolve) => {
    addEventListener(type, ({ timeStamp }) => {
      const observer = new MutationObserver(() => {
        if (!document.querySelector(selector)?.textContent.includes(text)) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
      });
      observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
    }, { once: true, capture: true });
  });
}`;

async function timeEvent(page: Page, event: string | Locator, selector: string, text = ''): Promise<number> {
  const isKey = typeof event === 'string';
  await page.evaluate(`(${TIME_NEXT_EVENT})(...${JSON.stringify([isKey ? 'keydown' : 'click', selector, text])})`);
  await (isKey ? page.keyboard.press(event) : event.click());
  const time = await page.evaluate<number>('window.timing');
  await page.waitForTimeout(Math.max(0, PACE - time));
  return time;
}

function report(label: string, times: number[]): void {
  const sorted = times.toSorted((a, b) => a - b);
  row(label, median(times), sorted[Math.floor(times.length * 0.95)] ?? NaN, sorted.at(-1) ?? NaN);
}

async function open(browser: Browser, url: string, files: Record<string, Buffer>): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, serviceWorkers: 'block' });
  page.setDefaultTimeout(120_000);
  await page.goto(`${url}/www/dist/`);
  await page.getByRole('tab', { name: /^Executable.*done/ }).waitFor();
  await page
    .locator('#picker')
    .setInputFiles(Object.entries(files).map(([name, buffer]) => ({ name, buffer, mimeType: '' })));
  await page.getByRole('button', { name: Object.keys(files)[0], exact: true }).waitFor();
  return page;
}

async function assemblyAfterKey(browser: Browser, url: string): Promise<void> {
  heading('Key to new assembly, 150 lines, ms', 'median', '95%', 'worst');
  const source = `${readFileSync(join(root, 'benches/edited.c'), 'utf8')}int probe(void) { return 1230; }`;
  const page = await open(browser, url, { 'edited.c': Buffer.from(source) });
  await page.getByRole('tab', { name: /^Assembly/ }).click();
  for (const target of settings.targets.split(',')) {
    for (const level of settings.levels.split(',')) {
      await page.getByLabel('Target').selectOption(`${target}-linux`);
      await page.getByLabel('Optimisation level').selectOption(level);
      await page.getByLabel('Source of edited.c').press('Control+End');
      await page.waitForTimeout(1000);
      for (let step = 0; step < '; }'.length; step++) await page.keyboard.press('ArrowLeft');
      const times = [];
      for (let key = 1; key <= KEYS; key++) {
        await page.keyboard.press('Shift+ArrowLeft');
        times.push(await timeEvent(page, String(key % 10), '.tabcc-assembly', `123${key % 10}`));
      }
      report(`${target} ${level}`, times);
    }
  }
  await page.close();
}

async function typingBesideSqlite(browser: Browser, url: string): Promise<void> {
  heading('Key to letter while SQLite compiles, ms', 'median', '95%', 'worst');
  const files = {
    'sqlite3.c': join(folders.sqlite, 'sqlite3.c'),
    'sqlite3.h': join(folders.sqlite, 'sqlite3.h'),
    'sqlite.c': join(root, 'benches/workloads/sqlite.c'),
  };
  const page = await open(
    browser,
    url,
    Object.fromEntries(Object.entries(files).map(([name, path]) => [name, readFileSync(path)])),
  );
  for (const name of ['sqlite.c', 'sqlite3.c']) {
    await page.getByRole('button', { name, exact: true }).click();
    await page.getByLabel(`Source of ${name}`).press('Control+Home');
    await page.keyboard.type('\n');
    await page.keyboard.press('ArrowUp');
    await page.keyboard.type('// ');
    const isBuilding = async (): Promise<boolean> => (await page.locator('#status').textContent()) === 'Building…';
    const times = [];
    // One build is over too soon, and at another level none of it is kept.
    for (const level of ['-O1', '-O2']) {
      await page.getByLabel('Optimisation level').selectOption(level);
      await page.getByLabel(`Source of ${name}`).press('Control+Enter');
      while (await isBuilding()) {
        times.push(await timeEvent(page, 'x', '.cm-content', `// ${'x'.repeat(times.length + 1)}`));
      }
    }
    if (times.length < 10) throw new Error('the builds ended before enough keys were typed');
    report(`${times.length} keys in ${name}`, times);
  }
  await page.close();
}

/** Lines of C, in functions of 15 lines that each use a macro, a struct and the library. */
function programOf(lines: number): string {
  const body = (n: number): string => `struct item${n} { char tag; long weight; struct item${n} *next; };

long total${n}(struct item${n} *list, int limit) {
    long sum = ${n};
    for (struct item${n} *item = list; item; item = item->next) {
        if (item->tag == 'a' + ${n % 26})
            sum += SCALE(item->weight, limit);
        else if (sum > limit)
            printf("list ${n} passed %d at %ld\\n", limit, sum);
        else
            sum -= item->weight / 3;
    }
    return sum;
}
`;
  const functions = Array.from({ length: lines / 15 }, (_, n) => body(n));
  return ['#include <stdio.h>\n#define SCALE(a, b) ((a) * (b) + 1)', ...functions, 'int main(void) { return 0; }'].join(
    '\n',
  );
}

async function everyView(browser: Browser, url: string): Promise<void> {
  const [sizes, results] = [[150, 1500], new Map<string, number[]>()];
  const views =
    'Source Preprocessed Macros Phases Tokens Tree IR Assembly Object Disassembly Symbols Relocations Executable Patches Map';
  for (const lines of sizes) {
    const page = await open(browser, url, { 'sized.c': Buffer.from(programOf(lines)) });
    const measure = async (label: string, time: () => Promise<number>): Promise<void> => {
      const times = [];
      while (times.length < 5) times.push(await time());
      results.set(label, [...(results.get(label) ?? []), median(times)]);
    };
    const editor = page.getByLabel('Source of sized.c');
    const drawn = '.panel:not([hidden]) > .holder:not([hidden]) > [aria-busy=false]';
    for (const name of views.split(' ')) {
      await page.getByRole('tab', { name: new RegExp(`^${name}`) }).click();
      await page.locator(drawn).waitFor();
      await editor.press('Control+End');
      await measure(`Key to new ${name}`, async () => {
        await page.locator(drawn).evaluate((view) => view.removeAttribute('aria-busy'));
        return timeEvent(page, ' ', drawn);
      });
    }
    await page.getByRole('tab', { name: /^Run/ }).click();
    await editor.press('Control+End');
    await measure('A key is saved', async () => {
      await page.evaluate("document.getElementById('saved').textContent = ''");
      return timeEvent(page, ' ', '#saved', 'Saved');
    });
    await measure('Share makes its link', async () => {
      const time = await timeEvent(page, page.getByRole('button', { name: 'Share' }), 'dialog');
      await page.keyboard.press('Escape');
      return time;
    });
    await page.close();
  }
  heading('Each view, saving and sharing, ms', ...sizes.map((lines) => `${lines} lines`));
  for (const [label, times] of results) row(label, ...times);
}

async function inChromium(...benchmarks: ((browser: Browser, url: string) => Promise<void>)[]): Promise<void> {
  const [browser, server] = await Promise.all([launch(), serve(root)]);
  try {
    for (const benchmark of benchmarks) await benchmark(browser, server.url);
  } finally {
    await Promise.all([browser.close(), server.close()]);
  }
}

export const playgroundKeys = (): Promise<void> => inChromium(assemblyAfterKey, typingBesideSqlite);
export const playgroundViews = (): Promise<void> => inChromium(everyView);
