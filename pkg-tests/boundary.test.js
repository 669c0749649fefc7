// The module's own exports, with none of the package's TypeScript in between.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { Launch, State, Workspace, initSync, setPartSource } from '../www/package/generated/core.js';
import { parts } from '../www/package/generated/parts.ts';

const assets = new URL('../dist/assets/', import.meta.url);
function compile(name) {
  const file = readdirSync(assets).find((file) => new RegExp(`^${name}-[0-9a-f]{10}\\.pack$`).test(file));
  return new WebAssembly.Module(gunzipSync(readFileSync(new URL(file, assets))));
}
initSync({ module: compile('code') });
setPartSource((part) => compile(parts[part]));

/** Its one pack comes only when it is asked for a second time. */
function newWorkspace() {
  let asked = 0;
  const load = () => (asked++ ? Buffer.from('#define N 7\n') : undefined);
  return new Workspace(Buffer.from('@headers\n644 12 /usr/lib/tabcc/include/n.h\n'), { load, hasCompiler: () => true });
}

const spawn = (workspace, command) => workspace.spawn(new Launch(command.split(' '), '.', [], undefined));
const output = (process) => process.takeOutput().map(([stream, bytes]) => [stream, Buffer.from(bytes).toString()]);

/** Runs until the process does something other than yield. */
function settle(process) {
  let state = State.Yielded;
  for (let round = 0; round < 100 && state === State.Yielded; round++) state = process.run(1_000_000);
  return state;
}

function buildAndSpawn(assembly) {
  const workspace = newWorkspace();
  workspace.writeFile('a.s', Buffer.from(`.globl _start\n_start: ${assembly}\n`));
  const compiler = spawn(workspace, 'cc -nostdlib a.s');
  assert.deepEqual([settle(compiler), compiler.exitCode], [State.Ended, 0]);
  return spawn(workspace, './a.out');
}

test('files cross unchanged', () => {
  const [workspace, bytes] = [newWorkspace(), Uint8Array.from({ length: 256 }, (_, byte) => byte)];
  workspace.writeFile('a folder/é', bytes);
  assert.deepEqual(workspace.readFile('/home/user/a folder/é'), bytes);
  assert.deepEqual(workspace.listFiles('a folder', false), ['é']);
  workspace.removeFile('a folder/é', false);
  assert.throws(() => workspace.readFile('a folder/é'), { message: 'a folder/é: No such file or directory' });
});

test('a tool waits for its pack', () => {
  const workspace = newWorkspace();
  workspace.writeFile('a.c', Buffer.from('#include <n.h>\nN'));
  const process = spawn(workspace, 'cc -E -P a.c');
  assert.deepEqual([settle(process), output(process)], [State.Loading, []]);
  assert.deepEqual([settle(process), output(process)], [State.Ended, [['stdout', '7\n']]]);
});

test('a read returns to the caller', () => {
  const process = buildAndSpawn(
    'mov $0, %eax; mov $0, %edi; mov %rsp, %rsi; mov $1, %edx; syscall; mov (%rsp), %dil; mov $60, %eax; syscall',
  );
  assert.deepEqual([settle(process), process.wantsInput()], [State.WaitingForInput, true]);
  process.writeInput(Buffer.from('A'));
  assert.deepEqual([settle(process), process.exitCode], [State.Ended, 65]);
});

test('an endless loop yields and can be killed', () => {
  const process = buildAndSpawn('inc %rax; jmp _start');
  assert.deepEqual([process.run(1_000_000), process.run(1_000_000)], [State.Yielded, State.Yielded]);
  process.kill(9);
  assert.deepEqual([settle(process), process.exitCode, process.signal], [State.Ended, 137, 9]);
});

test('a missing program is a result', () => {
  const process = spawn(newWorkspace(), './absent');
  assert.deepEqual([process.run(1), process.exitCode], [State.Ended, 127]);
  assert.equal(output(process)[0][0], 'stderr');
});
