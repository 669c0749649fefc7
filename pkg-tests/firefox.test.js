// The main job in Firefox. Playwright cannot drive Debian's build, so a page does, and reports to this test's server.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import sirv from 'sirv';
import { root } from '../benches/programs.ts';
import { runForReal, scratchFolder, targets } from './support.js';

const files = sirv(root, { dev: true });

/** Runs in the browser, with the playground in a frame. */
async function drive(targets) {
  const frame = document.querySelector('iframe');
  const find = (selector) => frame.contentDocument.querySelector(selector);
  async function until(selector, text = '') {
    for (const deadline = Date.now() + 60_000; !find(selector)?.textContent.includes(text);) {
      if (Date.now() > deadline) throw new Error(`${selector} never showed ${text}: ${find('body').innerText}`);
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }
  const tab = (name) =>
    [...frame.contentDocument.querySelectorAll('[role=tab]')].find((tab) => tab.textContent.startsWith(name));
  const programs = {};
  await until('body:not(.starting) .cm-content', 'Hello');
  const transfer = new DataTransfer();
  const source =
    '#include <stdio.h>\nint main(void) { int n; printf("Age: "); scanf("%d", &n); printf("Next %d\\n", n + 1); }';
  transfer.items.add(new File([source], 'age.c'));
  find('#picker').files = transfer.files;
  find('#picker').dispatchEvent(new Event('change'));
  await until('.cm-content', 'Age');
  for (const target of targets) {
    find('#target').value = `${target}-linux`;
    find('#target').dispatchEvent(new Event('change'));
    find('#run').click();
    await until('#status', 'Waiting for input');
    find('#output input').value = '41';
    find('#output form').requestSubmit();
    await until('[role=log]', 'Age: 41\nNext 42');
    await until('#status', 'Exited with status 0');
    tab('Assembly').click();
    await until('.tabcc-assembly', target === 'x86_64' ? 'pushq' : 'stp');

    const saved = new Promise((resolve) => (frame.contentWindow.URL.createObjectURL = resolve));
    frame.contentWindow.HTMLAnchorElement.prototype.click = () => {};
    find('#download').click();
    programs[target] = [...new Uint8Array(await (await saved).arrayBuffer())];
  }
  tab('Terminal').click();
  await until('.xterm-rows', '$');
  await until('#offline', 'Ready offline');
  find('body').remove();
  frame.contentWindow.location.reload();
  await until('.cm-content', 'Age');
  return programs;
}

test('in Firefox, a program is edited, run with input, shown and downloaded for both targets, and kept', async () => {
  const scratch = scratchFolder();
  const server = createServer(async (request, response) => {
    if (!request.url.startsWith('/')) return response.writeHead(404).end();
    if (request.method === 'POST') server.emit('report', await json(request));
    else if (request.url !== '/') return files(request, response);
    const report = "(body) => fetch('/', { method: 'POST', body: JSON.stringify(body) })";
    const script = `(${drive})(${JSON.stringify(targets)}).catch((error) => ({ error: String(error) })).then(${report})`;
    response.setHeader('Content-Type', 'text/html');
    response.end(`<iframe src="/www/dist/" width="1300" height="700"></iframe><script>${script}</script>`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  // Firefox's own background requests go to a proxy, which is this server, so that none leaves the machine.
  const proxy = { type: 1, http: '127.0.0.1', http_port: port, ssl: '127.0.0.1', ssl_port: port };
  const preferences = Object.entries(proxy).map(
    ([name, value]) => `user_pref("network.proxy.${name}", ${JSON.stringify(value)});`,
  );
  writeFileSync(join(scratch, 'user.js'), preferences.join('\n'));
  const args = ['--headless', '--no-remote', '--profile', scratch, `http://127.0.0.1:${port}/`];
  const firefox = spawn(process.env.FIREFOX ?? 'firefox-esr', args, {
    stdio: 'ignore',
    env: { ...process.env, HOME: scratch },
  });
  const exited = once(firefox, 'exit');
  try {
    const reported = once(server, 'report', { signal: AbortSignal.timeout(180_000) });
    const [programs] = await Promise.race([reported, exited.then(() => assert.fail('Firefox ended early'))]);
    assert.equal(programs.error, undefined);
    for (const target of targets) {
      writeFileSync(join(scratch, target), Uint8Array.from(programs[target]), { mode: 0o755 });
      assert.equal(runForReal(target, join(scratch, target), [], { input: '6\n' }), 'Age: Next 7\n');
    }
  } finally {
    firefox.kill();
    server.closeAllConnections();
    server.close();
    await exited;
  }
});
