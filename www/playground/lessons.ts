/** The lessons. Tests run every command, in order, on both targets. */

import type { StageName } from './pipeline.ts';

export interface Step {
  /** Backticks mark code. */
  text: string;
  command?: string;
  /** Whether the command is meant to fail. */
  fails?: true;
  /** A stage, and one of its views. */
  view?: [stage: StageName, name?: string];
  /** For that view: a line of the first file to select, and a flag to compare the assembly with. */
  line?: number;
  compare?: string;
}

export interface Lesson {
  id: string;
  title: string;
  summary: string;
  /** The first is opened. */
  files: Record<string, string>;
  build?: string;
  steps: Step[];
}

/** Source text, without the newline that follows the opening backtick. */
function code(text: TemplateStringsArray): string {
  return String.raw(text).slice(1);
}

export const LESSONS: Lesson[] = [
  {
    id: 'stages',
    title: 'The four stages',
    summary: 'Preprocess, compile, assemble and link, one at a time.',
    files: {
      'hello.c': code`
#include <stdio.h>

#define WHO "world"

int main(void) {
    printf("Hello, %s!\n", WHO);
    return 0;
}
`,
    },
    steps: [
      {
        text: 'One `cc` command hides four programs. The preprocessor goes first: it pastes in headers and replaces macros. See what became of `WHO`.',
        command: 'cc -E hello.c -o hello.i && tail -n 5 hello.i',
      },
      {
        text: 'The compiler turns that C into assembly, which is still text.',
        command: 'cc -S hello.i -o hello.s && grep -v cfi hello.s',
      },
      {
        text: 'The assembler encodes it as bytes, in an object file. `T` marks code that is here. `U` marks a name that is used, but undefined.',
        command: 'as hello.s -o hello.o && nm hello.o',
      },
      {
        text: 'The linker finds `printf` in the C library, and joins everything into a program.',
        command: 'cc hello.o -o hello && ./hello',
      },
      {
        text: 'The strip at the top shows the same stages as you type. Follow the call through all of them.',
        view: ['Source'],
        line: 6,
      },
    ],
  },
  {
    id: 'macros',
    title: 'Macros',
    summary: 'They replace text, and know nothing of arithmetic.',
    files: {
      'macros.c': code`
#include <stdio.h>

#ifndef SIDE
#define SIDE 2
#endif
#define SQUARE(x) x * x
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define SHOW(e) printf("%s = %d\n", #e, e)

int main(void) {
    int n = 5;
    SHOW(SQUARE(SIDE + 1));
    SHOW(MAX(n++, 3));
    SHOW(n);
    return 0;
}
`,
    },
    steps: [
      {
        text: 'The square of 3 is not 5, and `n` was meant to rise only once.',
        command: 'cc macros.c -o macros && ./macros',
      },
      {
        text: 'A macro pastes in its argument as it stands, so the multiplication takes the nearest numbers. Watch it happen, and then put parentheses around each `x` and around the whole.',
        view: ['Preprocessed', 'Macros'],
        line: 12,
      },
      {
        text: 'Parentheses cannot save `MAX`: it names `a` twice, so `n++` happens twice. A function would evaluate it once.',
        view: ['Preprocessed', 'Macros'],
        line: 13,
      },
      {
        text: '`-D` defines a macro from the command line, and the `#ifndef` gives way to it.',
        command: 'cc -DSIDE=10 macros.c -o macros && ./macros',
      },
    ],
  },
  {
    id: 'optimisation',
    title: 'Optimisation levels',
    summary: 'The same meaning, in fewer and faster instructions.',
    files: {
      'levels.c': code`
#include <stdio.h>

static int square(int x) {
    return x * x;
}

int answer(void) {
    return square(6) + 6;
}

unsigned tenth(unsigned n) {
    return n / 10;
}

int main(void) {
    printf("%d %u\n", answer(), tenth(420));
    return 0;
}
`,
    },
    steps: [
      {
        text: 'At `-O0` each variable lives in memory, and each line is translated alone. At `-O2`, `square` is copied into its caller and the sum is done while compiling.',
        view: ['Assembly'],
        compare: '-O2',
        line: 8,
      },
      {
        text: 'Division is slow, so the optimiser multiplies by a large constant and shifts instead.',
        view: ['Assembly'],
        compare: '-O2',
        line: 12,
      },
      {
        text: 'Nothing calls `square` any more, and it is `static`, so no other file can. It is gone.',
        command: 'cc -O0 -c levels.c -o slow.o && cc -O2 -c levels.c -o fast.o && nm slow.o fast.o',
      },
      {
        text: 'The output may not change. That is the only promise an optimiser makes.',
        command: 'cc slow.o -o slow && cc fast.o -o fast && ./slow && ./fast',
      },
      {
        text: 'Choose `-O2` at the top, and then step through the passes that did this.',
        view: ['Preprocessed', 'IR'],
      },
    ],
  },
  {
    id: 'architectures',
    title: 'Two architectures',
    summary: 'One C file, as x86-64 and as AArch64.',
    files: {
      'count.c': code`
#include <limits.h>
#include <stdio.h>

long total;

void add(long n) {
    total += n;
}

int main(void) {
    add(42);
    printf("total %ld, char from %d\n", total, CHAR_MIN);
    return 0;
}
`,
    },
    steps: [
      {
        text: 'An x86-64 instruction can name a variable in memory directly. AArch64 first builds the address in a register, and only its loads and stores touch memory.',
        view: ['Assembly'],
        compare: 'other target',
        line: 7,
      },
      {
        text: 'x86-64 instructions take from 1 to 15 bytes.',
        command: 'cc --target=x86_64-linux -O2 count.c -o x86 && objdump --disassemble=add x86',
      },
      {
        text: 'Every AArch64 instruction takes 4, which is too few to hold a whole address.',
        command: 'cc --target=aarch64-linux -O2 count.c -o arm && objdump --disassemble=add arm',
      },
      {
        text: 'Both run here, in the emulator. They even disagree: a plain `char` is signed on one and unsigned on the other, and C allows both.',
        command: 'file x86 arm && ./x86 && ./arm',
      },
    ],
  },
  {
    id: 'calls',
    title: 'Calling conventions',
    summary: 'Where arguments and results travel.',
    files: {
      'calls.c': code`
#include <stdio.h>

long sum(long a, long b, long c, long d, long e,
         long f, long g, long h, long i) {
    return a + b + c + d + e + f + g + h + i;
}

double scale(int times, double x) {
    return times * x;
}

int main(void) {
    long total = sum(1, 2, 3, 4, 5, 6, 7, 8, 9);
    double scaled = scale(3, 0.5);
    printf("%ld %g\n", total, scaled);
    return 0;
}
`,
    },
    steps: [
      {
        text: 'Files that are compiled apart must agree on where arguments go. On x86-64 the first six integers go in `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`. AArch64 has eight, `x0` to `x7`. The rest go on the stack.',
        view: ['Assembly'],
        compare: 'other target',
        line: 13,
      },
      {
        text: 'Floating-point numbers have registers of their own, from `xmm0` or `d0`, and are counted separately.',
        view: ['Assembly'],
        compare: 'other target',
        line: 14,
      },
      {
        text: 'The function looks for them in the same places, and leaves its result in `rax` or `x0`. Find where it reads the stack.',
        command: 'cc -O2 -c calls.c && objdump --disassemble=sum calls.o',
      },
      {
        text: 'Run it. Then press Debug, step into `sum`, and open Registers to see them arrive.',
        command: 'cc calls.c -o calls && ./calls',
      },
    ],
  },
  {
    id: 'padding',
    title: 'Padding',
    summary: 'Why a struct is larger than its members.',
    files: {
      'padding.c': code`
#include <stddef.h>
#include <stdio.h>

struct loose {
    char grade;
    double score;
    short year;
};

struct tight {
    double score;
    short year;
    char grade;
};

double score_of(struct loose *student) {
    return student->score;
}

int main(void) {
    printf("loose: %zu bytes\n", sizeof(struct loose));
    printf("score: at %zu\n", offsetof(struct loose, score));
    printf("tight: %zu bytes\n", sizeof(struct tight));
    return 0;
}
`,
    },
    steps: [
      {
        text: 'Each struct holds 11 bytes of data, and neither is 11 bytes long.',
        command: 'cc padding.c -o padding && ./padding',
      },
      {
        text: 'A `double` must start at a multiple of 8, so the compiler leaves a gap before it. It pads the end too, so that the next struct in an array lines up. Point at the name `loose` in the editor, or press Ctrl+I on it, and then at `tight`.',
      },
      { text: 'No member names reach the machine. `->score` is only an offset of 8.', view: ['Assembly'], line: 17 },
      {
        text: 'C never reorders members, so the order is up to you. Largest first wastes least. Move `score` to the top of `loose`, and run it again.',
        command: 'cc padding.c -o padding && ./padding',
      },
    ],
  },
  {
    id: 'symbols',
    title: 'Symbols and relocations',
    summary: 'The gaps in an object file, and how they are filled.',
    files: {
      'main.c': code`
#include <stdio.h>

extern int ticks;
void tick(void);

int main(void) {
    tick();
    tick();
    printf("%d ticks\n", ticks);
    return 0;
}
`,
      'clock.c': code`
int ticks;
static int step = 1;

void tick(void) {
    ticks += step;
}
`,
    },
    steps: [
      {
        text: 'Each file is compiled alone. Its symbol table lists what it offers and what it needs. A small letter means `static`: other files cannot see `step`.',
        command: 'cc -c main.c clock.c && nm main.o clock.o',
      },
      {
        text: 'The assembler cannot know where `tick` will be. It leaves zeros in the call, and a note called a relocation.',
        view: ['Object', 'Disassembly'],
        line: 7,
      },
      { text: 'The linker matches each need with a definition.', view: ['Executable', 'Linking'], line: 7 },
      {
        text: 'Then it gives everything an address, and patches the gaps. The two calls get different bytes, since each holds a distance from itself.',
        view: ['Executable', 'Patches'],
        line: 7,
      },
      {
        text: 'In the program, no gap is left.',
        command: 'cc main.o clock.o -o main && objdump --disassemble=main main && ./main',
      },
    ],
  },
  {
    id: 'link-errors',
    title: 'Link errors and library order',
    summary: 'What “undefined reference” means, and its three usual causes.',
    files: {
      'main.c': code`
#include <stdio.h>
#include "shapes.h"

int main(void) {
    printf("area %d\n", area(6, 7));
    return 0;
}
`,
      'shapes.h': 'int area(int width, int height);\nint volume(int side);\n',
      'area.c': '#include "shapes.h"\n\nint area(int width, int height) {\n    return width * height;\n}\n',
      'volume.c': '#include "shapes.h"\n\nint volume(int side) {\n    return side * side * side;\n}\n',
    },
    steps: [
      {
        text: 'A header only promises that a function exists. That satisfies the compiler, but the linker needs the function itself. The first cause is a file left off the command.',
        command: 'cc main.c -o main',
        fails: true,
      },
      {
        text: 'A static library is an archive of objects, with an index of their symbols.',
        command: 'cc -c area.c volume.c && ar rcs libshapes.a area.o volume.o && nm libshapes.a',
      },
      {
        text: 'The linker reads from left to right, and takes from a library only what is missing so far. The second cause is a library that comes too early.',
        command: 'cc -L. -lshapes main.c -o main',
        fails: true,
      },
      {
        text: 'After `main.c`, it works. Nothing needed `volume`, so that member stayed out.',
        command: 'cc main.c -L. -lshapes -o main && ./main && nm main | grep -w -e area -e volume',
      },
      {
        text: 'The third cause is a definition that is misspelt or `static`. Open the drawing, and then change a letter of the name in `area.c`.',
        view: ['Executable', 'Linking'],
        line: 5,
      },
    ],
  },
  {
    id: 'shared',
    title: 'Shared libraries',
    summary: 'Linking that is finished each time the program starts.',
    files: {
      'main.c': code`
#include <stdio.h>

const char *greeting(void);

int main(void) {
    puts(greeting());
    return 0;
}
`,
      'greet.c': code`
#ifndef TEXT
#define TEXT "Hello from the library"
#endif

const char *greeting(void) {
    return TEXT;
}
`,
    },
    steps: [
      {
        text: 'A shared library is not copied into the program. `-fPIC` makes code that works at whatever address it is loaded.',
        command: 'cc -shared -fPIC greet.c -o libgreet.so && cc main.c -L. -lgreet -o main',
      },
      {
        text: 'The program records only the name of the library, and a relocation for the loader to fill in.',
        command: 'readelf -d main | grep NEEDED && readelf -r main',
      },
      {
        text: 'The loader does not look in the current folder, so the program cannot start.',
        command: './main',
        fails: true,
      },
      { text: 'Tell it where to look.', command: 'LD_LIBRARY_PATH=. ./main' },
      {
        text: 'Now change the library alone. The same program does something new, which is how one update mends every program that uses a library.',
        command: `cc -shared -fPIC -DTEXT='"A new version"' greet.c -o libgreet.so && LD_LIBRARY_PATH=. ./main`,
      },
    ],
  },
  {
    id: 'undefined',
    title: 'Undefined behaviour',
    summary: 'When C makes no promise, a program may only seem to work.',
    files: {
      'overflow.c': code`
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int *squares = malloc(4 * sizeof(int));
    for (int i = 0; i <= 4; i++)
        squares[i] = i * i;
    printf("last square: %d\n", squares[4]);
    free(squares);
    return 0;
}
`,
      'shift.c': code`
#include <stdio.h>

static int shifted(int bits) {
    return 1 << bits;
}

int main(void) {
    printf("1 << 40 = %d\n", shifted(40));
    return 0;
}
`,
    },
    steps: [
      {
        text: 'This program writes one element past the end of its array. Nothing stops it, and it even prints what was hoped for.',
        command: 'cc -g overflow.c -o overflow && ./overflow',
      },
      {
        text: 'C calls this undefined behaviour: anything may happen, now or much later. A checker turns it into an error, at the line that caused it.',
        command: 'cc -g -fsanitize=address overflow.c -o overflow && ./overflow',
        fails: true,
      },
      {
        text: 'In `shift.c`, an `int` is shifted by more bits than it has. The processor uses only the low bits of the count, so this prints 256. Another compiler, or another level, may print anything.',
        command: 'cc shift.c -o shift && ./shift',
      },
      {
        text: 'A second checker catches arithmetic that has no meaning. A run that looks right proves nothing, so test with both.',
        command: 'cc -g -fsanitize=undefined shift.c -o shift && ./shift',
      },
    ],
  },
  {
    id: 'make',
    title: 'make',
    summary: 'Rebuild only what a change has touched.',
    files: {
      Makefile: [
        'CFLAGS = -g -Wall',
        '',
        'dice: main.o roll.o',
        '\t$(CC) $^ -o $@',
        '',
        'main.o: main.c roll.h',
        'roll.o: roll.c roll.h',
        '',
        'clean:',
        '\trm -f dice *.o',
        '',
        '.PHONY: clean',
        '',
      ].join('\n'),
      'main.c': code`
#include <stdio.h>
#include "roll.h"

int main(void) {
    printf("You rolled %d\n", roll());
    return 0;
}
`,
      'roll.c': '#include <stdlib.h>\n#include "roll.h"\n\nint roll(void) {\n    return rand() % SIDES + 1;\n}\n',
      'roll.h': '#define SIDES 6\n\nint roll(void);\n',
    },
    steps: [
      {
        text: 'A rule names a file, what it is made from, and a command that starts with a tab. make already knows how to get a `.o` from a `.c`.',
        command: 'make && ./dice',
      },
      {
        text: 'make compares the times of the files. Nothing has changed, so there is nothing to do.',
        command: 'make',
      },
      {
        text: 'After a change to one source file, only that is compiled again, and then the program is linked.',
        command: 'touch roll.c && make',
      },
      {
        text: 'Both objects list the header, so a change there rebuilds both. Leave it out of a rule, and that object would silently go stale.',
        command: 'touch roll.h && make',
      },
      { text: 'A phony target is a name for a command, and not a file.', command: 'make clean && ls' },
    ],
  },
];
