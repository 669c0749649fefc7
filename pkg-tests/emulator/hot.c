/* Functions that have been translated for one state of affairs, and then meet another. */
#define _GNU_SOURCE
#include <fenv.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline, noclone))
enum { PAGE = 4096, SIZE = 16 * PAGE, WARM_UP = 40 };

static sigjmp_buf recovery;
static char *volatile culprit;
static char data[SIZE];
static const char constants[SIZE] = {1, 2, 3};

static void recover(int signal, siginfo_t *info, void *context) {
    culprit = info->si_addr;
    siglongjmp(recovery, 1);
}

APART static long sum(const volatile char *bytes, long count) {
    long total = 0;
    for (long i = 0; i < count; i++) total += bytes[i];
    return total;
}

APART static long bump(volatile char *bytes, long count) {
    for (long i = 0; i < count; i++) bytes[i]++;
    return count;
}

/* Runs both over `bytes`, and says where each faults. */
static void try(const char *name, const char *bytes, long count) {
    if (sigsetjmp(recovery, 1)) printf("%s: read faults at %ld", name, (long)(culprit - bytes));
    else printf("%s: %ld", name, sum(bytes, count));
    if (sigsetjmp(recovery, 1)) printf(", write faults at %ld\n", (long)(culprit - bytes));
    else printf(", %ld written\n", bump((char *)bytes, count));
}

static void memory(void) {
    char *pages = mmap(0, SIZE + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), local[SIZE] = {5};
    munmap(pages + SIZE, PAGE);
    for (int round = 0; round < WARM_UP; round++) sum(pages, SIZE), bump(pages, SIZE);
    try("past the end", pages + 3, SIZE);
    mprotect(pages + 9 * PAGE, PAGE, PROT_READ);
    try("read-only", pages, SIZE);
    munmap(pages + 5 * PAGE, PAGE);
    try("unmapped", pages, SIZE);
    try("null", 0, 1);
    try("data", data, SIZE);
    try("constants", constants, SIZE);
    try("stack", local, SIZE);
    fflush(stdout);
    if (fork() == 0) bump(pages, PAGE), _exit(0);
    wait(0);
    try("after a child's writes", pages, PAGE);
}

APART static long descend(long depth) {
    volatile long kept[8] = {depth};
    return depth == 0 ? 0 : descend(depth - 1) % 1000 + kept[0];
}

static void *descend_deeply(void *depth) { return (void *)descend((long)depth); }

static void stacks(void) {
    long total = 0;
    void *result;
    pthread_t thread;
    for (int round = 0; round < 20000; round++) total += descend(10);
    pthread_create(&thread, 0, descend_deeply, (void *)500);
    pthread_join(thread, &result);
    printf("stacks: %ld %ld %ld\n", total, (long)result, descend(30000));
}

static void floats(void) {
    volatile double total = 0;
    feclearexcept(FE_ALL_EXCEPT);
    for (int i = 0; i < 200000; i++) total = total + 0.5 * i;
    int before = !!fetestexcept(FE_INEXACT);
    total = total / 7;
    printf("inexact: %d, then %d\n", before, !!fetestexcept(FE_INEXACT));
}

/* Compares a number with 1, and jumps to a way of returning: one that ignores the outcome, or one that gives it. */
int compare_and_jump(long number, void *way);
extern char ignore_flags[], read_flags[];
__asm__(".globl compare_and_jump, ignore_flags, read_flags");
#ifdef __x86_64__
__asm__(".text\ncompare_and_jump: cmp $1, %rdi; jmp *%rsi\nignore_flags: xor %eax, %eax; ret\n"
        "read_flags: mov $0, %eax; sete %al; ret");
#define RETURN(number) "\xb8" number "\0\0\0\xc3"
#else
__asm__(".text\ncompare_and_jump: cmp x0, 1; br x1\nignore_flags: cmp x0, x0; mov w0, 0; ret\n"
        "read_flags: cset w0, eq; ret");
#define RETURN(number) "\0" number "\x80\x52\xc0\x03\x5f\xd6"
#endif

static void flags(void) {
    int total = 0;
    for (long i = 300000; i > 0; i--) total += compare_and_jump(i, i > 1 ? ignore_flags : read_flags);
    printf("flags: %d\n", total);
}

static void rewritten_code(void) {
    int file = memfd_create("code", 0), results[2] = {0};
    ftruncate(file, PAGE);
    char *writable = mmap(0, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    char *code = mmap(0, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
    for (int version = 0; version < 2; version++) {
        memcpy(writable, version ? RETURN("\2") "\0" : RETURN("\1") "\0", 8);
        __builtin___clear_cache(code, code + 8);
        for (int i = 0; i < 20000; i++) results[version] += ((int (*)(void))code)();
    }
    printf("rewritten code: %d times as much\n", results[1] / results[0]);
}

/* `choose` gives 10, 20 or 30 through a table, and checks no bounds. It is just so long that fuel can run out at the
   load. `skip` returns past the instruction after its call, and `drop` leaves the stack pointer higher, each only if its
   argument is not zero. */
long choose(long index), call_skip(long does), call_drop(long does);
extern int choices[];
/* Adds the low float of `step` to that of `start`, so many times. */
unsigned long add_floats(unsigned long start, unsigned long step, long count);
__asm__(".globl choose, choices, call_skip, call_drop, add_floats\n.section .rodata\n.balign 4\n"
        "choices: .long 1f - choices, 2f - choices, 3f - choices\n.text\n"
#ifdef __x86_64__
        "choose: .rept 10; nop; .endr; jmp 6f\n6: .rept 242; nop; .endr\n"
        "mov %rdi, %rax; lea choices(%rip), %rdx; movslq (%rdx,%rax,4), %rax; add %rdx, %rax; jmp *%rax\n"
        "1: mov $10, %eax; ret\n2: mov $20, %eax; ret\n3: mov $30, %eax; ret\n"
        "skip: .rept 200; nop; .endr; test %rdi, %rdi; jz 4f; addq $2, (%rsp)\n4: ret\n"
        "call_skip: mov $1, %eax; call skip; xor %eax, %eax; ret\n"
        "drop: .rept 200; nop; .endr; test %rdi, %rdi; jz 4b; ret $16\n"
        "call_drop: mov %rsp, %rdx; sub $32, %rsp; call drop; mov %rdx, %rax; sub %rsp, %rax; mov %rdx, %rsp; ret\n"
        "add_floats: movq %rdi, %xmm0; movq %rsi, %xmm1\n"
        "5: movaps %xmm0, %xmm2; addss %xmm1, %xmm2; subss %xmm1, %xmm2; addss %xmm1, %xmm2; movaps %xmm2, %xmm0\n"
        "dec %rdx; jnz 5b; movq %xmm0, %rax; ret"
#else
        "choose: .rept 10; nop; .endr; b 6f\n6: .rept 241; nop; .endr\n"
        "mov x2, x0; adrp x1, choices; add x1, x1, :lo12:choices; ldrsw x2, [x1, x2, lsl 2]; add x1, x1, x2; br x1\n"
        "1: mov x0, 10; ret\n2: mov x0, 20; ret\n3: mov x0, 30; ret\n"
        "skip: .rept 200; nop; .endr; cbz x1, 4f; add x30, x30, 4\n4: ret\n"
        "call_skip: mov x2, x30; mov x1, x0; mov x0, 1; bl skip; mov x0, 0; ret x2\n"
        "drop: .rept 200; nop; .endr; cbz x0, 4b; add sp, sp, 16; ret\n"
        "call_drop: mov x2, x30; mov x3, sp; sub sp, sp, 32; bl drop; mov x0, sp; sub x0, x3, x0; mov sp, x3; ret x2\n"
        "add_floats: fmov s0, w0; fmov s1, w1\n"
        "5: fadd s2, s0, s1; fsub s2, s2, s1; fadd s0, s2, s1; subs x2, x2, 1; b.ne 5b\n"
        "fmov w1, s0; bfxil x0, x1, 0, 32; ret"
#endif
);

APART static long choose_often(void) {
    long total = 0;
    for (long i = 0; i < 60000; i++) total += choose(i % 3);
    return total;
}

static void rewritten_table(void) {
    char *page = (char *)((long)choices & -PAGE);
    printf("table: %ld", choose_often());
    if (sigsetjmp(recovery, 1)) printf(", a wild index faults at %lx", (long)(culprit - (char *)choices));
    else printf(", %ld", choose(1L << 32));
    mprotect(page, 2 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
    choices[0] = choices[2];
    printf(", %ld", choose_often());
    choices[1] = choices[2];
    printf(", %ld\n", choose_often());
}

APART static long twice(long number) { return 2 * number; }
APART static long square(long number) { return number * number; }

static void odd_calls(void) {
    long skipped = 0, dropped = 0, total = 0, (*volatile function)(long) = twice;
    for (long i = 20000; i > 0; i--) skipped += call_skip(i < 4), dropped += 32 - call_drop(i < 4);
    for (long i = 100000; i > 0; i--) total += function(i), function = i < 9 ? square : twice;
    printf("calls: %ld %ld %ld\n", skipped, dropped, total);
}

static void half_registers(void) {
    printf("halves: %lx", add_floats(0x1234567800000000, 0x777777773f800000, 100000));
    printf(" %lx\n", add_floats(0x8765432100000000, 0x777777777fc00123, 1000));
}

int main(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = recover, .sa_flags = SA_SIGINFO}, 0);
    stacks(), floats(), flags(), memory(), odd_calls(), half_registers(), rewritten_table(), rewritten_code();
}
