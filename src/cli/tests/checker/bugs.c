/* One bug in each case, which the argument names; `all` runs each in a child.
   The line to blame ends in a comment: the kind, words that the report must have, and `valgrind` if that finds it too. */

#include <alloca.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CASE(name) \
    static void name(void); \
    __attribute__((constructor)) static void offer_##name(void) { offer(#name, name); } \
    __attribute__((noinline)) static void name(void)

static struct { const char *name; void (*run)(void); } cases[100];
static int case_count;
static void offer(const char *name, void (*run)(void)) { cases[case_count].name = name, cases[case_count++].run = run; }

/* These keep the optimiser from seeing through a case. */
static volatile long zero, sink;
__attribute__((noinline)) static void *hide(const void *pointer) { return (char *)pointer + zero; }

struct node { long value; struct node *next; };
struct pair { char tag; int count; };

CASE(heap_write) {
    int *squares = hide(malloc(10 * sizeof *squares));
    for (int i = 0; i <= 10 + zero; i++)
        squares[i] = i * i; /* heap-buffer-overflow; write of 4 bytes just past the end of a heap block of 40 bytes; valgrind */
    free(squares);
}

CASE(heap_before) {
    long *values = hide(calloc(4, sizeof *values));
    sink = values[-2]; /* heap-buffer-overflow; starting 16 bytes before a heap block of 32 bytes; valgrind */
    free(values);
}

CASE(heap_straddle) {
    int *value = hide(calloc(2, 1));
    sink = *value; /* heap-buffer-overflow; read of 4 bytes from a heap block of 2 bytes; valgrind */
    free(value);
}

CASE(heap_large) {
    char *bytes = hide(malloc(1000000));
    bytes[1000000] = 1; /* heap-buffer-overflow; a heap block of 1000000 bytes; valgrind */
    free(bytes);
}

CASE(heap_in_a_hot_loop) {
    short *values = hide(calloc(200000, sizeof *values));
    for (int i = 0; i <= 200000; i++)
        sink += values[i]; /* heap-buffer-overflow; just past the end; valgrind */
    free(values);
}

CASE(heap_memset) {
    int *values = hide(malloc(10));
    memset(values, 0, 10 * sizeof *values + zero); /* heap-buffer-overflow; memset writes 40 bytes to a heap block of 10 bytes; valgrind */
    free(values);
}

CASE(heap_sprintf) {
    char *text = hide(malloc(4));
    sprintf(text, "%d", 12345); /* heap-buffer-overflow; sprintf writes; valgrind */
    free(text);
}

CASE(heap_unterminated) {
    char *text = hide(malloc(5));
    memcpy(text, "hello", 5);
    puts(text); /* heap-buffer-overflow; puts reads a string past the end of a heap block of 5 bytes; valgrind */
    free(text);
}

CASE(kernel_writes) {
    char *buffer = hide(malloc(8));
    sink = read(open("/dev/zero", O_RDONLY), buffer, 16); /* heap-buffer-overflow; read writes 16 bytes; valgrind */
    free(buffer);
}

CASE(kernel_reads) {
    char *buffer = hide(calloc(8, 1));
    sink = write(open("/dev/null", O_WRONLY), buffer, 9); /* heap-buffer-overflow; write reads 9 bytes; valgrind */
    free(buffer);
}

CASE(after_free) {
    struct node *node = hide(calloc(1, sizeof *node));
    free(node);
    for (int i = 0; i < 1000; i++) free(hide(malloc(sizeof *node)));
    ((struct node *)hide(node))->value = 1; /* heap-use-after-free; the block was freed here; valgrind */
}

CASE(after_fclose) {
    FILE *file = fopen("/dev/null", "w");
    fclose(file);
    fputc('x', file); /* heap-use-after-free; fclose; valgrind */
}

static void *release(void *block) { return free(block), NULL; }

CASE(freed_by_a_thread) {
    pthread_t thread;
    int *shared = hide(calloc(1, sizeof *shared));
    pthread_create(&thread, NULL, release, shared);
    pthread_join(thread, NULL);
    sink = *shared; /* heap-use-after-free; release; valgrind */
}

CASE(freed_twice) {
    char *text = strdup("twice");
    free(hide(text));
    free(text); /* double-free; free is given a heap block of 6 bytes that has already been freed; valgrind */
}

CASE(reallocated_after_free) {
    char *text = hide(malloc(3));
    free(hide(text));
    sink = (long)realloc(text, 9); /* double-free; realloc is given; valgrind */
}

int table[3];

CASE(freed_global) {
    free(hide(table)); /* bad-free; the address of 'table' (int[3], 12 bytes); valgrind */
}

CASE(freed_literal) {
    free(hide("constant")); /* bad-free; string literal; valgrind */
}

CASE(overlap) {
    char text[16] = "overlapping";
    strcpy(hide(text), text + 2); /* strcpy-param-overlap; share 8 bytes; valgrind */
}

CASE(leaked_list) {
    struct node *list = NULL;
    for (int i = 0; i < 3 + zero; i++) {
        struct node *node = hide(malloc(sizeof *node)); /* memory-leak; 1 block of 16 bytes was allocated here and never freed; valgrind */
        node->next = list, list = node;
    }
}

CASE(leaked_cycle) {
    struct node *node = hide(malloc(sizeof *node)); /* memory-leak; nothing points to it; valgrind */
    node->next = node;
}

CASE(unset_sum) {
    int sum;
    for (int i = 0; i < 20000; i++) sum += i + zero;
    if (sum > 10) puts("large"); /* use-of-uninitialized-value; from 'sum' (int, 4 bytes); valgrind */
}

CASE(unset_printed) {
    struct pair *pair = hide(malloc(sizeof *pair));
    int copy = pair->count;
    printf("%d\n", copy); /* use-of-uninitialized-value; from offset 4 of a heap block of 8 bytes; valgrind */
    free(pair);
}

CASE(unset_double) {
    double *values = hide(malloc(sizeof *values));
    if (*values * 2 > 5) puts("large"); /* use-of-uninitialized-value; a decision depends on; valgrind */
    free(values);
}

CASE(unset_bit) {
    struct { unsigned set : 1, unset : 1; } *bits = hide(malloc(4));
    bits->set = 1;
    if (bits->set) sink++;
    if (bits->unset) puts("unset"); /* use-of-uninitialized-value; never set; valgrind */
    free(bits);
}

CASE(unset_index) {
    int *index = hide(malloc(sizeof *index));
    sink = ((int *)hide(table))[*index & 1]; /* use-of-uninitialized-value; an address is made from; valgrind */
    free(index);
}

CASE(unset_after_realloc) {
    int *values = hide(realloc(calloc(2, sizeof *values), 4 * sizeof *values));
    if (values[1]) sink++;
    if (values[2]) puts("set"); /* use-of-uninitialized-value; offset 8; valgrind */
    free(values);
}

CASE(unset_string) {
    char line[20];
    strcat(hide(line), ""); /* use-of-uninitialized-value; strcat reads a string with a value that was never set, from 'line'; valgrind */
}

CASE(unset_compared) {
    struct pair pairs[2];
    pairs[0].tag = pairs[1].tag = pairs[0].count = pairs[1].count = 1;
    sink = memcmp(hide(pairs), pairs + 1, sizeof *pairs); /* use-of-uninitialized-value; memcmp uses a value that was never set; valgrind */
}

CASE(unterminated_compared) {
    char *word = memcpy(hide(malloc(3)), "cat", 3);
    sink = strcmp(word, "cats"); /* heap-buffer-overflow; heap block of 3 bytes; valgrind */
    free(word);
}

CASE(unset_written) {
    struct pair pair;
    pair.tag = 1, pair.count = 2;
    sink = write(open("/dev/null", O_WRONLY), &pair, sizeof pair); /* use-of-uninitialized-value; the system call write; valgrind */
}

CASE(unset_array_of_variable_length) {
    int values[3 + zero];
    if (((int *)hide(values))[2]) puts("set"); /* use-of-uninitialized-value; offset 8; valgrind */
}

CASE(unset_on_a_later_turn) {
    for (int i = 0; i < 2 + zero; i++) {
        int found;
        if (i == 0) found = 1;
        if (found) puts("found"); /* use-of-uninitialized-value; 'found' */
    }
}

CASE(stack_write) {
    int before = 0, marks[4], after = 0;
    hide(&before), hide(&after);
    ((int *)hide(marks))[4] = 1; /* stack-buffer-overflow; just past the end of 'marks' (int[4], 16 bytes) */
}

CASE(stack_before) {
    char word[8] = "";
    sink = ((char *)hide(word))[-1]; /* stack-buffer-underflow; 1 byte before 'word' */
}

CASE(stack_scanf) {
    int small;
    sscanf("5", hide("%ld"), &small); /* stack-buffer-overflow; sscanf writes 8 bytes to 'small' */
}

CASE(stack_fgets) {
    char line[8];
    fgets(hide(line), 80, fmemopen("a line that is long\n", 20, "r")); /* stack-buffer-overflow; fgets writes */
}

CASE(stack_alloca) {
    char *room = hide(alloca(5 + zero));
    room[5] = 0; /* dynamic-stack-buffer-overflow; a block of 5 bytes from alloca */
}

__attribute__((noinline)) static char *greeting(void) {
    char text[] = "hello";
    return hide(text);
}

CASE(after_return) {
    printf("[%s]\n", greeting()); /* stack-use-after-return; after greeting has returned */
}

CASE(after_break) {
    int *kept;
    for (;;) {
        int inner = 1;
        kept = hide(&inner);
        break;
    }
    *kept = 2; /* stack-use-after-scope; after the block that declares it has ended */
}

CASE(global_constant) {
    static const short primes[] = {2, 3, 5};
    sink = ((short *)hide(primes))[3]; /* global-buffer-overflow; 'primes' */
}

CASE(global_before) {
    ((int *)hide(table))[-1] = 0; /* global-buffer-overflow; before 'table' */
}

CASE(global_literal) {
    sink = ((char *)hide("abc"))[4]; /* global-buffer-overflow; a string literal of 4 bytes */
}

CASE(add) {
    int largest = INT_MAX + zero;
    sink = ++largest; /* signed-integer-overflow; 2147483647 + 1 cannot be represented in type 'int' */
}

CASE(subtract) {
    sink = (LONG_MIN + zero) - 1; /* signed-integer-overflow; -9223372036854775808 - 1 */
}

CASE(multiply) {
    long factorial = 1;
    for (int i = 1; i <= 21 + zero; i++) factorial *= i; /* signed-integer-overflow; 2432902008176640000 * 21 */
    sink = factorial;
}

CASE(negate) {
    sink = -(int)(INT_MIN + zero); /* signed-integer-overflow; the negation of -2147483648 */
}

CASE(quotient) {
    sink = (int)(INT_MIN + zero) / (int)(zero - 1); /* signed-integer-overflow; -2147483648 / -1 */
}

CASE(modulo) {
    sink = 7u % (unsigned)zero; /* integer-divide-by-zero; division by zero */
}

CASE(shift_negative) {
    sink = 8 >> (zero - 1); /* invalid-shift-exponent; -1 is negative */
}

CASE(shift_into_sign) {
    sink = 1 << (31 + zero); /* invalid-shift-base; left shift of 1 by 31 places */
}

CASE(null_member) {
    struct node *node = hide(NULL);
    sink = node->value; /* null-pointer-use; 'node' (struct node *), which is a null pointer */
}

CASE(misaligned) {
    long words[2] = {0};
    sink = *(int *)((char *)hide(words) + 1); /* misaligned-pointer-use; multiple of 4 */
}

CASE(row) {
    int grid[3][3] = {0};
    sink = grid[0][3 + zero]; /* out-of-bounds-index; index 3 is out of bounds */
}

CASE(length) {
    char none[zero]; /* non-positive-vla-index; the length of 'none' is 0 */
    hide(none);
}

CASE(unreachable) {
    if (!zero) __builtin_unreachable(); /* unreachable-call; declared unreachable */
}

int main(int count, char **arguments) {
    const char *wanted = arguments[count - 1];
    for (int i = 0; i < case_count; i++) {
        if (strcmp(wanted, cases[i].name) == 0) cases[i].run();
        if (strcmp(wanted, "all") != 0) continue;
        if (fork() == 0) cases[i].run(), exit(0);
        wait(NULL);
    }
    return 0;
}
