/** Grades 200 submissions with 10 checks each, beside a script that calls gcc and runs the programs on the same cores. */

import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { fastest, heading, nodeCommand, row, run, scratch, settings } from './measure.ts';
import { root } from './programs.ts';

const COUNT = 200;

/** The sample's checks. To its advantage it has no valgrind, and it gives an endless loop only a twentieth of a second. */
const script = String.raw`cd "$1"; sample=../..
try() { timeout 0.05 "$@"; }
gcc -g -Wall marks.c -o marks 2> messages || exit 0
test -s messages
[ "$(printf '1\n70\n' | try ./marks)" = "$(printf 'How many marks? Highest: 70\nMean: 70.0')" ]
try ./marks < $sample/class.txt | cmp -s - $sample/class.expected
printf '2\n1 2\n' | try ./marks | grep -q 'Mean: 1\.5'
printf -- '-1\n' | try ./marks 2>&1 | grep -q 'How many.*How many'
try ./marks < /dev/null 2>&1 | grep -qi 'no marks'
printf '2\n10 20\n' | try ./marks mean.txt > output; [ "$(cat mean.txt)" = 15.0 ]
printf '3\n5 6 7\n' | try ./marks > output
try ./marks < $sample/class.txt > output
gcc -Dmain=student_main marks.c $sample/test.c -o test && [ "$(try ./test)" = -2 ]
rm -f marks test messages output mean.txt
`;

export async function grading(): Promise<void> {
  const [sample, folder] = [join(root, 'pkg-tests/grading'), join(scratch, 'grading')];
  rmSync(folder, { recursive: true, force: true });
  cpSync(sample, folder, { recursive: true });
  const names = readdirSync(join(sample, 'submissions'));
  for (let index = 0; index < COUNT; index++) {
    const source = readFileSync(join(sample, 'submissions', names[index % names.length] ?? '', 'marks.c'), 'utf8');
    mkdirSync(join(folder, `class/${index}`), { recursive: true });
    // No two are alike, so that nothing that is cached by its contents helps.
    writeFileSync(join(folder, `class/${index}/marks.c`), `${source}int student = ${index};\n`);
  }
  writeFileSync(join(folder, 'grade.sh'), script);
  const grade = ['grade', 'grading/checks.json', 'grading/class', '-o', 'grading/results.csv'];
  const [gcc = NaN, native = NaN, node = NaN] = await fastest(
    [
      () => run(['sh', '-c', `ls -d grading/class/* | xargs -n 1 -P ${availableParallelism()} sh grading/grade.sh`]),
      () => run([settings.native, ...grade]),
      () => run([...nodeCommand, ...grade]),
    ],
    2,
  );
  assert.equal(readFileSync(join(folder, 'results.csv'), 'utf8').trim().split('\n').length, 1 + COUNT);
  heading(`Grading ${COUNT} submissions`, 'ms', 'gcc script', 'speed-up');
  row('tabcc grade', native, gcc, gcc / native);
  row('npx tabcc grade', node, gcc, gcc / node);
}
