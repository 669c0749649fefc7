// The emulated Linux: beside the real kernel, when programs go wrong, and as a sandbox.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { launch, serve } from '../benches/browser.ts';
import { root } from '../benches/programs.ts';
import { createToolchain } from '../dist/node/index.js';
import { build, emulate, hosts, scratch, source } from './emulator/support.js';
import { hello, runForReal, scratchFolder, targets } from './support.js';

/** Each step is what to wait for, and the keys to press then. */
const dialogue = [
  ['$ ', 'copy\r'],
  ['copy started\r\n', 'helo\x7flo wrong\x17world\r'],
  ['got hello world\r\n', '\x1a'],
  ['$ ', 'spin &\r'],
  ['$ ', 'jobs\r'],
  ['$ ', 'bg 1\r'],
  ['$ ', 'wait 1\r'],
  ['$ ', 'fg 1\r'],
  ['continuing\r\n', 'junk\x15again\r'],
  ['got again\r\n', '\x04'],
  ['$ ', 'spin\r'],
  ['spin started\r\n', '\x03'],
  ['$ ', 'fg 2\r'],
  ['continuing\r\n', '\x03'],
  ['$ ', 'copy &\r'],
  ['$ ', 'wait 4\r'],
  ['$ ', 'kill 4\r'],
  ['$ ', 'keys\r'],
  ['raw 80x24\r\n', '\x03'],
  ['key 3\r\n', 'q'],
  ['$ ', '\x04'],
];

/** `start` takes a function to give output to, and returns one that takes keys and a promise of the end. */
async function converse(start) {
  let [transcript, seen, step] = ['', 0, 0];
  const { press, ended } = start((bytes) => {
    transcript += Buffer.from(bytes);
    if (step === dialogue.length || !transcript.slice(seen).endsWith(dialogue[step][0])) return;
    seen = transcript.length;
    press(dialogue[step++][1]);
  });
  await ended;
  // The real kernel may echo a key after the program that it stopped has been reported.
  return { echoes: transcript.match(/\^[CZ]/g), text: transcript.replaceAll(/\^[CZ]/g, '') };
}

const onRealTerminal = (command) => (show) => {
  const child = spawn(build('terminal', 'x86_64', { gcc: true }), command, { cwd: scratch });
  child.stdout.on('data', show);
  return { press: (keys) => child.stdin.write(keys), ended: once(child, 'close') };
};

const onRealKernel = (name) => runForReal('x86_64', build(name, 'x86_64', { gcc: true }), [], { cwd: scratchFolder() });

for (const target of targets) {
  test(`${target}: a job-control shell gives the real kernel's transcript`, { timeout: 60_000 }, async () => {
    const expected = await converse(onRealTerminal([build('job_shell', 'x86_64', { gcc: true })]));
    for (const host of Object.values(hosts)) {
      assert.deepEqual(await converse(onRealTerminal([...host, 'run', build('job_shell', target)])), expected);
    }
    const toolchain = await createToolchain();
    await toolchain.writeFile('shell', readFileSync(build('job_shell', target)));
    const actual = await converse((show) => {
      const shell = toolchain.spawn(['./shell'], { terminal: true, onOutput: (_, bytes) => show(bytes) });
      return { press: (keys) => shell.write(keys), ended: shell.exited };
    });
    toolchain.dispose();
    assert.match(expected.text, /\[1\] stopped by 20[^]*\[1\] stopped by 21[^]*\[2\] killed by 2[^]*bye/);
    assert.deepEqual(actual, expected);
  });

  for (const name of ['echo_server', 'kernel']) {
    test(`${target}: ${name}.c prints what it does on the real kernel`, () => {
      const stdout = onRealKernel(name);
      for (const host of Object.keys(hosts)) {
        const program = build(name, target, { gcc: host === 'node' || name === 'kernel' });
        const { stderr, ...outcome } = emulate(host, [program], scratchFolder());
        assert.deepEqual(outcome, { status: 0, stdout });
        // One child of kernel.c is meant to crash, and the emulator explains that.
        assert.match(stderr, name === 'kernel' ? /^Bus error: .*\n( {4}#.*\n)+note: .*\n$/ : /^$/);
      }
    });
  }

  test(`${target}: hot code notices a change of protection, stack, destination or its own bytes`, () => {
    const outcome = emulate('node', [build('hot', target, { gcc: true })]);
    assert.deepEqual(outcome, { status: 0, stdout: onRealKernel('hot'), stderr: '' });
  });

  test(`${target}: hot code agrees with the interpreter on aliased frames, NaNs and signals`, () => {
    for (const options of [{ flags: ['-O0'] }, { flags: ['-O2'] }, { gcc: true, flags: ['-O0'] }]) {
      const args = ['--seed', '1', '--count', build('frames', target, options)];
      const expected = emulate('native', args);
      assert.equal(expected.status, 0);
      assert.deepEqual(emulate('node', args), expected);
      if (target === 'x86_64') assert.equal(expected.stdout, execFileSync(args.at(-1), { encoding: 'utf8' }));
    }
  });

  const trouble = build('trouble', target);

  test(`${target}: a seed fixes the schedule, clock, random bytes and instruction count`, () => {
    const race = (host, seed, when) => emulate(host, ['--seed', seed, '--count', '--translate', when, trouble, 'race']);
    const first = race('native', '1', 'never');
    assert.match(first.stderr, /^\d{7,} instructions\n$/);
    assert.ok(parseInt(first.stdout) < 600000, 'an unlocked counter loses updates');
    for (const when of ['never', 'hot', 'always']) assert.deepEqual(race('node', '1', when), first);
    assert.notEqual(parseInt(race('native', '2', 'never').stdout), parseInt(first.stdout));
  });

  test(`${target}: a contended lock makes few system calls`, () => {
    const { stdout, stderr } = emulate('node', ['--seed', '1', '--strace', trouble, 'contend']);
    assert.match(stdout, /^600000\n/);
    assert.ok(stderr.match(/futex\(/g).length < 2000);
  });

  test(`${target}: a deadlock says who waits for whom`, () => {
    for (const program of [trouble, build('trouble', target, { gcc: true })]) {
      const { stderr } = emulate('native', ['--seed', '1', program, 'deadlock']);
      assert.match(stderr, /the main thread 1000 waits to join thread 1001/);
      assert.match(stderr, /thread 1001 waits for the mutex at 0x\w+, which thread 1002 holds/);
      assert.match(stderr, /thread 1002 waits for the mutex at 0x\w+, which thread 1001 holds/);
    }
    assert.match(emulate('native', [trouble, 'pipe']).stderr, /read the pipe on descriptor 3, .* open in process 1000/);
  });

  test(`${target}: faults, limits and what is unsupported are named`, () => {
    const cases = [
      [[trouble, 'recurse'], 139, /Segmentation fault: stack overflow from runaway recursion/],
      [[trouble, 'instruction'], 132, /Illegal instruction: unknown instruction/],
      [[trouble, 'unknown'], 0, /unsupported system call io_uring_setup[^]*unknown system call \(number 9999\)/],
      [['--max-instructions', '1000000', '--count', trouble, 'spin'], 137, /^1000000 instr[^]*limit of 1000000/],
      [['--max-output', '1M', trouble, 'output'], 137, /output limit of 1 MB/],
      [['--max-memory', '32M', trouble, 'touch'], 137, /memory limit of 32 MB/],
      [['--max-file-size', '1M', trouble, 'fill'], 153, /File size limit exceeded/],
      [['--max-storage', '1M', '--strace', trouble, 'fill'], 0, /write\(3, "\\0\\0.*"\.\.\., 65536\) = -1 ENOSPC/],
      ...(target === 'aarch64' ? [[[trouble, 'misaligned'], 135, /Bus error: the stack pointer/]] : []),
    ];
    for (const [args, status, message] of cases) {
      const result = emulate('node', args);
      assert.match(result.stderr, message);
      assert.equal(result.status, status);
    }
  });

  test(`${target}: a dynamic glibc program runs when its libraries are granted, and names its loader if not`, () => {
    writeFileSync(join(scratch, 'hello.c'), hello);
    execFileSync(`${target}-linux-gnu-gcc`, ['hello.c', '-o', 'dynamic'], { cwd: scratch });
    const folders = target === 'x86_64' ? ['/lib', '/lib64'] : ['/usr/aarch64-linux-gnu/lib=/lib'];
    const grants = folders.flatMap((folder) => ['--read', folder]);
    assert.deepEqual(emulate('node', [...grants, 'dynamic']), { status: 0, stdout: 'Hello\n', stderr: '' });
    assert.match(emulate('node', ['dynamic']).stderr, /dynamic loader \/lib.*ld-linux.*: No such file/);
  });

  test(`${target}: a guest reaches no memory but its own`, () => {
    for (const host of Object.keys(hosts)) {
      assert.equal(emulate(host, ['--seed', '1', trouble, 'stray']).stdout, 'faults 40, theirs 11, then 0, ours 0\n');
    }
  });
}

test('a 32-bit file is named', () => {
  writeFileSync(join(scratch, 'narrow'), `\x7fELF\x01\x01\x01${'\0'.repeat(100)}`, { mode: 0o755 });
  assert.match(emulate('native', ['narrow']).stderr, /32-bit/);
});

for (const host of Object.keys(hosts)) {
  test(`${host}: a guest reaches no file outside what was granted`, () => {
    const [outside, trouble] = [scratchFolder(), build('trouble', 'x86_64')];
    const [secret, inside] = [join(outside, 'secret'), join(outside, 'inside')];
    for (const name of ['inside', 'lent']) mkdirSync(join(outside, name));
    for (const name of ['secret', 'inside/own', 'lent/file']) writeFileSync(join(outside, name), 'kept');
    const links = { absolute: secret, relative: '../secret', up: '..', near: 'own' };
    for (const [name, text] of Object.entries(links)) symlinkSync(text, join(inside, name));
    const refused = [secret, '../secret', '../lent/../secret', 'absolute', 'relative', 'up/secret'];
    const paths = [...refused, 'own', 'near', '../lent/file'];
    const expected = [...refused.map((path) => `${path} --`), 'own rw', 'near rw', '../lent/file r-', ''];
    assert.deepEqual(
      emulate(host, ['--read', '../lent', trouble, 'open', ...paths], inside).stdout.split('\n'),
      expected,
    );
    assert.equal(emulate(host, [trouble, 'link', secret], inside).stdout, '0 -1\n');
    assert.equal(readFileSync(secret, 'utf8'), 'kept');
  });
}

test('in Chromium, runaway programs end cleanly and harm neither the toolchain nor the files', async (context) => {
  const [browser, server] = await Promise.all([launch(), serve(root)]);
  context.after(() => Promise.all([browser.close(), server.close()]));
  const page = await browser.newPage();
  await page.goto(`${server.url}/benches/blank.html`);
  const text = readFileSync(source('trouble'), 'utf8');
  for (const target of targets) {
    const { results, kept } = await page.evaluate(
      async ({ text, hello, target }) => {
        const toolchain = await (await import('/dist/index.js')).createToolchain();
        const compile = (name) => toolchain.exec(['cc', `--target=${target}-linux`, `${name}.c`, '-o', name]);
        await toolchain.writeFile('trouble.c', text);
        await toolchain.writeFile('hello.c', hello);
        await compile('trouble');
        const results = {};
        for (const mode of ['fork', 'allocate', 'touch', 'output', 'recurse', 'noise']) {
          const { exitCode, stdout, report } = await toolchain.exec(['./trouble', mode], { seed: 1 });
          await compile('hello');
          const greeting = (await toolchain.exec(['./hello'])).stdout;
          results[mode] = [exitCode, report?.replace(/\d+ calls deep.*/s, 'N calls deep') ?? stdout, greeting];
        }
        const kept = new TextDecoder().decode(await toolchain.readFile('trouble.c'));
        toolchain.dispose();
        return { results, kept };
      },
      { text, hello, target },
    );
    assert.deepEqual(results, {
      fork: [137, 'stopped for forking again and again at the limit of 256 processes', 'Hello\n'],
      allocate: [1, '', 'Hello\n'],
      touch: [137, 'stopped at the memory limit of 512 MB', 'Hello\n'],
      output: [137, 'stopped at the output limit of 64 MB', 'Hello\n'],
      recurse: [139, "Segmentation fault: stack overflow from runaway recursion in 'recurse', N calls deep", 'Hello\n'],
      noise: [0, 'most crashed 1\n', 'Hello\n'],
    });
    assert.equal(kept, text);
  }
});
