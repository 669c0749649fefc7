/* Runs each case from src/cpu/examples/instruction-cases on random and edge operands, and prints a hash of the
   registers, defined flags and memory that it leaves. `instructions ROUNDS CASE` prints those in full for one case. */
#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNED = 1, MODERATE = 2, APPROXIMATE = 4, SETS_X87_CONDITIONS = 8, SAVES_ENVIRONMENT = 16 };

extern const struct instruction {
    void (*run)(void);
    const char *text;
    int64_t displacement;
    uint32_t pointers, small, undefined_flags, options;
} cases[];

struct {
    uint64_t floats[64]; /* The fxsave area, or the vector registers. */
    uint64_t general[32], flags, control, status;
    uint8_t conditions[16];
    uint64_t signal, memory[64];
} state __attribute__((aligned(64)));
void *host_stack;

enum { WORDS = sizeof state / 8 };

static uint64_t seed;

static uint64_t next(void) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (seed ^ seed >> 29) * 0xbf58476d1ce4e5b9u >> 32 | seed >> 32 << 32;
}

#define PICK(list) list[next() % (sizeof list / sizeof *list)]

static uint32_t single(void) {
    static const uint32_t edges[] = {0,          1,          0x007fffff, 0x00800000, 0x3f000000, 0x3f800000, 0x3fc00000,
                                     0x40200000, 0x4f000000, 0x4f800000, 0x5f000000, 0x7f7fffff, 0x7f800000, 0x7f800001,
                                     0x7fc00000, 0x7fc12345, 0x477fe000, 0x33000000, 0x00200000, 0x7e800000};
    return (next() & 1 ? PICK(edges) : (uint32_t)(0x3d000000 + next() % 0x08000000)) ^ (next() & 0x80000000);
}

static uint64_t operand(void) {
    static const uint64_t integers[] = {0, 1, 2, 7, 8, 31, 32, 63, 64, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 0xffff,
                                        0x7fffffff, 0x80000000, 0xffffffff, INT64_MAX, 1ull << 63};
    static const uint64_t doubles[] = {0, 1, 0x000fffffffffffff, 0x0010000000000000, 0x3fe0000000000000,
                                       0x3ff0000000000000, 0x4004000000000000, 0x41dfffffffc00000, 0x41e0000000000000,
                                       0x43e0000000000000, 0x43f0000000000000, 0x7fefffffffffffff, 0x7ff0000000000000,
                                       0x7ff0000000000001, 0x7ff8000000000000, 0x7ff8000012345678, 0x380fffffffffffff};
    static const uint8_t bytes[] = {0, 0, 1, 3, 0x7f, 0x80, 0x80, 0xfd, 0xff, 0xff};
    static uint64_t last;
    switch (next() % 10) {
    case 0: return last;
    case 1: return last = PICK(integers);
    case 2: return last = -PICK(integers);
    case 3: return last = PICK(doubles) ^ next() << 63;
    case 4: case 5: return last = (0x3fa0000000000000 + next() % 0x0100000000000000) ^ next() << 63;
    case 6: case 7: last = single(); return last |= (uint64_t)single() << 32;
    case 8: for (int i = 0; i < 8; i++) last = last << 8 | PICK(bytes); return last;
    default: return last = next();
    }
}

#ifdef __x86_64__
static void prepare(const struct instruction *instruction, int ordinary) {
    static const uint16_t exponents[] = {0, 0, 1, 0x3f80, 0x3fff, 0x4000, 0x400e, 0x401e, 0x403e, 0x43fe, 0x7ffe, 0x7fff};
    uint64_t precision = ordinary || instruction->options & MODERATE ? 3 : next() % 4;
    /* Seven registers are in use, so that any instruction has room to push. */
    state.floats[0] = 0x7f | (precision == 1 ? 3 : precision) << 8 | next() % 4 << 10 | 1 << 27 | 0xfeull << 32;
    state.floats[1] = state.floats[2] = 0;
    state.floats[3] = ordinary ? 0x1fa0 : 0x1f80 | next() % 4 << 13 | (next() % 4 ? 0 : 0x8040);
    for (int i = 0; i < 8; i++) {
        uint64_t exponent = instruction->options & MODERATE ? 0x3ff8 + next() % 5 : next() & 1 ? PICK(exponents) : 0x3ff0 + next() % 64;
        state.floats[4 + 2 * i] = exponent ? operand() | 1ull << 63 : operand() >> 1;
        state.floats[5 + 2 * i] = exponent | (next() & 0x8000);
    }
    state.flags = (next() & 0xcd5) | 0x202;
    state.general[4] = (uintptr_t)&state.memory[48];
}

static void hide_undefined(const struct instruction *instruction) {
    static const uint32_t flags_read[8] = {0x800, 1, 0x40, 0x41, 0x80, 4, 0x880, 0x8c0};
    state.flags &= 0xcd5 & ~instruction->undefined_flags;
    for (int i = 0; i < 16; i++)
        if (flags_read[i / 2] & instruction->undefined_flags) state.conditions[i] = 0;
    /* The emulator keeps no last instruction, no denormal-operand flag and no direction of rounding. */
    uint64_t status = instruction->options & SETS_X87_CONDITIONS ? 0x7f7d : 0x387d;
    state.floats[0] &= 0xff0000ffff | status << 16;
    state.floats[1] = state.floats[2] = 0;
    state.floats[3] &= 0xfffd;
    for (int i = 0; i < 8; i++) {
        int top = state.floats[0] >> 27 & 7, used = state.floats[0] >> (32 + (top + i) % 8) & 1;
        state.floats[4 + 2 * i] = used ? state.floats[4 + 2 * i] : 0;
        state.floats[5 + 2 * i] &= used ? 0xffff : 0;
    }
    memset(&state.floats[52], 0, 96);
    if (instruction->options & SAVES_ENVIRONMENT) memset((char *)&state.memory[24] + 12, 0, 16);
    if (instruction->options & APPROXIMATE) {
        for (int i = 0; i < 8; i++) state.floats[4 + 2 * i] = (state.floats[4 + 2 * i] + (1 << 19)) >> 24;
        /* An approximate reciprocal is good to 11 bits, so only its sign and rough size are compared. */
        for (int i = 20; i < 52; i++) state.floats[i] = (state.floats[i] + 0x0012345600123456) & 0xfe000000fe000000;
    }
}
#else
static void prepare(const struct instruction *instruction, int ordinary) {
    (void)instruction;
    state.flags = next() & 0xf0000000;
    state.control = ordinary ? 0 : next() % 4 << 22 | (next() % 4 ? 0 : 1 << 24) | (next() % 4 ? 0 : 1 << 25);
    state.status = ordinary ? 0x10 : 0;
}

static void hide_undefined(const struct instruction *instruction) { (void)instruction; }
#endif

static sigjmp_buf recovery;

static void recover(int signal) { siglongjmp(recovery, signal); }

static void print_state(const char *label) {
    for (int i = 0; i < WORDS; i++) printf("%s %d %016llx\n", label, i, (unsigned long long)((uint64_t *)&state)[i]);
}

static void run(const struct instruction *instruction, int round, int verbose) {
    static uint64_t pool[4096];
    static int filled;
    for (; filled < 4096; filled++) pool[filled] = operand();
    seed = (instruction - cases) * 1000003 + round;
    memcpy(&state, pool + next() % (4096 - WORDS), sizeof state);
    memset(state.conditions, 0, sizeof state.conditions);
    prepare(instruction, round % 2);
    for (int i = 0; i < 32; i++) {
        int offset = instruction->options & (ALIGNED | SAVES_ENVIRONMENT) || round % 4 ? 0 : next() % 16;
        if (instruction->pointers >> i & 1) state.general[i] = (uintptr_t)&state.memory[24] + offset - instruction->displacement;
        if (instruction->small >> i & 1) state.general[i] = instruction->options & SAVES_ENVIRONMENT ? 0 : next() % 9;
    }
    if (verbose) print_state("before");
    int signal = sigsetjmp(recovery, 0);
    if (signal == 0) instruction->run();
    if (signal != 0) memset(&state, 0, sizeof state);
    state.signal = signal;
    hide_undefined(instruction);
    if (verbose) print_state("after");
}

int main(int argc, char **argv) {
    static char spare[1 << 16];
    struct sigaction action = {.sa_handler = recover, .sa_flags = SA_ONSTACK | SA_NODEFER};
    sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
    for (int signal = SIGILL; signal <= SIGSEGV; signal++) sigaction(signal, &action, NULL);
    feclearexcept(FE_ALL_EXCEPT);
    int rounds = atoi(argv[1]);
    for (int number = 0; cases[number].run; number++) {
        if (argc > 2 && number != atoi(argv[2])) continue;
        uint64_t hash = 0;
        for (int round = 0; round < rounds; round++) {
            run(&cases[number], round, argc > 2);
            for (int i = 0; i < WORDS; i++) hash = (hash << 23 | hash >> 41) * 0x9e3779b97f4a7c15u + ((uint64_t *)&state)[i];
        }
        printf("%d %s %016llx\n", number, cases[number].text, (unsigned long long)hash);
    }
}
