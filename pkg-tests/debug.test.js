// The debugger through the package. src/cli/tests/debugger.rs has GNU gdb judge the `gdb` command.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { createToolchain } from 'tabcc';
import { targets } from './support.js';

const toolchain = await createToolchain();
after(() => toolchain.dispose());

async function debug(target, source, { flags = [], ...options } = {}) {
  await toolchain.writeFile('a.c', source);
  const built = await toolchain.exec(['cc', `--target=${target}-linux`, '-g', '-w', ...flags, 'a.c', '-o', 'a']);
  assert.equal(built.stderr, '');
  return toolchain.debug(['./a'], options);
}

const lineOf = (stop) => stop.frames.find((frame) => frame.position)?.position.line;
const back = { reverse: true };

const list = `#include <stdio.h>
#include <stdlib.h>
struct node { int value; struct node *next; };
struct node *head;
static void push(int value) {
    struct node *node = malloc(sizeof *node);
    *node = (struct node){value, head};
    head = node;
}
int main(void) {
    int count;
    printf("Count: ");
    scanf("%d", &count);
    for (int i = 0; i < count; i++)
        push(i);
    int *squares = calloc(5, sizeof *squares), *lost = malloc(3);
    lost = &count;
    struct node *first = head;
    head = head->next;
    free(first);
    return first->value + squares[0];
}
`;

const churn = `#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
unsigned long *cells, mixed, ticks;
static void tick(int number) { ticks++; }
static void *stir(void *unused) {
    for (long i = 0; i < 600000; i++) {
        cells[mixed % 300000] += i;
        mixed = mixed * 31 + cells[i % 300000];
        if (i % 50000 == 0) mixed += clock() + printf(".");
    }
    return 0;
}
int main(void) {
    pthread_t other;
    cells = calloc(300000, sizeof *cells);
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, 0);
    pthread_create(&other, 0, stir, 0);
    stir(0);
    pthread_join(other, 0);
    return 0;
}
`;

for (const target of targets) {
  test(`${target}: a session waits for input, draws memory and goes back`, async () => {
    let output = '';
    const session = await debug(target, list, {
      onOutput: (_, bytes) => (output += Buffer.from(bytes)),
      onWaitingForInput: () => void session.setBreakpoint('a.c:21').then(() => session.write('3\n')),
    });
    assert.equal(session.stop.reason, 'entry');
    const stop = await session.resume('continue');
    assert.deepEqual([stop.reason, lineOf(stop), output], ['breakpoint', 21, 'Count: ']);

    const { frames, globals, heap, isPartial } = await session.picture();
    const locals = frames[0].variables.map(({ name, targetState }) => [name, targetState]);
    assert.deepEqual(locals, [
      ['count', undefined],
      ['squares', 'live'],
      ['lost', 'live'],
      ['first', 'freed'],
    ]);
    assert.deepEqual(
      heap.map((block) => [block.size, block.state, block.isReachable, block.allocated.line, block.value?.type]),
      [
        [16, 'live', true, 6, 'struct node'],
        [16, 'live', true, 6, 'struct node'],
        [16, 'freed', true, 6, undefined],
        [20, 'live', true, 16, 'int [5]'],
        [3, 'live', false, 16, 'unsigned char [3]'],
      ],
    );
    assert.deepEqual([globals[0].target, heap[1].value.children[1].target], [heap[1].address, heap[0].address]);
    assert.deepEqual([heap[2].freed.line, isPartial], [20, false]);

    assert.equal(lineOf(await session.resume('next', back)), 20);
    assert.equal((await session.picture()).heap[2].state, 'live');
    await assert.rejects(session.evaluate('count = 1'), /The past cannot be changed/);
    await assert.rejects(session.setBreakpoint('nowhere'), /Function "nowhere" not defined/);
    const watchpoint = await session.watch('head');
    assert.equal(lineOf(await session.resume('continue', back)), 19);
    assert.equal(lineOf(await session.resume('continue', back)), 8);
    assert.equal((await session.evaluate('i', 1)).text, '2');
    await session.removeBreakpoint(watchpoint.id);
    assert.equal((await session.resume('continue', back)).reason, 'history-start');
    assert.equal((await session.resume('continue')).time, stop.time);
    assert.deepEqual([(await session.resume('continue')).reason, session.stop.frames], ['exited', []]);
    assert.equal(lineOf(await session.resume('next', back)), 22);
    assert.equal(output, 'Count: ');
    session.close();
    await assert.rejects(session.picture(), /closed/);
  });

  test(`${target}: a return of a constant is a line to stop at`, async () => {
    const source = 'char *name(void) {\n  return "a";\n}\nint main(void) {\n  name();\n  return 0;\n}\n';
    const session = await debug(target, source);
    await session.setBreakpoint('main');
    const lines = [lineOf(await session.resume('continue'))];
    while (lines.length < 5) lines.push(lineOf(await session.resume('step')));
    while (lines.length < 9) lines.push(lineOf(await session.resume('step', back)));
    assert.deepEqual(lines, [5, 2, 3, 6, 7, 6, 3, 2, 5]);
    await session.setBreakpoint('a.c:2');
    assert.equal(lineOf(await session.resume('continue')), 2);
    session.close();
  });

  test(`${target}: one action goes from a use after free to the free`, async () => {
    const session = await debug(target, list, { flags: ['-fsanitize=address'], stdin: '2\n' });
    const { reason, report } = await session.resume('continue');
    assert.deepEqual([reason, report.kind, report.position.line], ['report', 'heap-use-after-free', 21]);
    assert.equal(lineOf(await session.reverseToFree()), 20);
    assert.equal((await session.evaluate('first->value')).text, '1');
    assert.equal((await session.resume('continue')).reason, 'report');
    session.close();
  });

  test(`${target}: racing threads, signals and the real clock replay exactly`, async () => {
    const session = await debug(target, churn);
    const state = async () => ({
      threads: await session.threads(),
      registers: (await session.registers()).filter(({ name }) => /^(rip|rsp|rbp|pc|sp|x29)$/.test(name)),
      counters: [(await session.evaluate('mixed')).text, (await session.evaluate('ticks')).text],
      cells: Buffer.from(await session.readMemory((await session.evaluate('cells')).target, 2_400_000)),
    });
    await session.setBreakpoint('printf');
    const seen = [];
    while ((await session.resume('continue')).reason === 'breakpoint') seen.push([session.stop.time, await state()]);
    assert.equal(seen.length, 24);
    for (const [time, expected] of seen.reverse()) {
      assert.equal((await session.resume('continue', back)).time, time);
      assert.deepEqual(await state(), expected);
    }
    session.close();
  });
}

test('pause stops an endless loop, and a crash stops with its report', async () => {
  const session = await debug('x86_64', 'volatile int go = 1, *p;\nint main(void) {\n  while (go);\n  return *p;\n}');
  const running = session.resume('continue');
  setTimeout(session.pause, 30);
  assert.deepEqual([(await running).reason, lineOf(session.stop)], ['paused', 3]);
  await session.evaluate('go = 0');
  const { signal, report } = await session.resume('continue');
  assert.deepEqual([signal, report.kind, report.source], ['SIGSEGV', 'null-dereference', '  return *p;']);
  const { exit } = await session.resume('continue');
  assert.deepEqual([exit.exitCode, exit.reports], [139, [report]]);
  session.close();
  await assert.rejects(toolchain.debug(['./missing']), /No such file/);
});

test('gdb runs in the shell on a terminal, shares it with the program, and takes Ctrl-C', async () => {
  await toolchain.writeFile(
    'b.c',
    '#include <stdio.h>\nint main(void) {\n  int n;\n  printf("N? ");\n  scanf("%d", &n);\n  puts("spinning");\n  for (;;);\n}',
  );
  const dialogue = [
    ['$ ', 'cc -g b.c && gdb -q a.out\r'],
    ['(gdb) ', 'run\r'],
    ['N? ', '41\r'],
    ['spinning\r\n', '\x03'],
    ['(gdb) ', 'up 99\r'],
    ['(gdb) ', 'print n + 1\r'],
    ['(gdb) ', '\x04'],
    ['$ ', 'exit\r'],
  ];
  let [transcript, seen] = ['', 0];
  const shell = toolchain.spawn(['sh'], {
    terminal: true,
    onOutput(_, bytes) {
      transcript += Buffer.from(bytes);
      if (dialogue.length === 0 || !transcript.slice(seen).endsWith(dialogue[0][0])) return;
      seen = transcript.length;
      shell.write(dialogue.shift()[1]);
    },
  });
  await shell.exited;
  assert.match(transcript, /Program received signal SIGINT.*\$1 = 42/s);
});
