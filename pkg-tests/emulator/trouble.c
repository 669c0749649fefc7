/* Programs that go wrong, chosen by the first argument. */
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

long syscall(long, ...);

static volatile long counter;
static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

static void *count(void *unused) {
    for (int i = 0; i < 300000; i++) counter = counter + 1;
    return unused;
}

static void *count_with_lock(void *unused) {
    for (int i = 0; i < 300000; i++) {
        pthread_mutex_lock(locks);
        counter = counter + 1;
        pthread_mutex_unlock(locks);
    }
    return unused;
}

static void *lock_both(void *first) {
    pthread_mutex_lock(&locks[first != NULL]);
    usleep(1000);
    pthread_mutex_lock(&locks[first == NULL]);
    return NULL;
}

static void in_two_threads(void *(*work)(void *)) {
    pthread_t threads[2];
    for (intptr_t i = 0; i < 2; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}

static int recurse(volatile char *above) {
    volatile char frame[100] = {*above};
    return counter ? 0 : recurse(frame) + frame[0];
}

/* Each child runs a page of random bytes, for a moment at most. */
static void run_noise(void) {
    int crashed = 0, status;
    for (int i = 0; i < 300; i++) {
        char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        getrandom(code, 4096, 0);
        if (fork() == 0) ualarm(1000, 0), ((void (*)(void))code)(), _exit(0);
        crashed += wait(&status) > 0 && WIFSIGNALED(status);
    }
    printf("most crashed %d\n", crashed > 250);
}

static long sum(const volatile long *words, long count) {
    long total = 0;
    while (count--) total += *words++;
    return total;
}

/* Reads through a hot loop, in children, at addresses that differ from a valid one by a single high bit, and in a
   page that only another process has. */
static void stray(void) {
    static long valid[64];
    int faults = 0, status, ends[2];
    long *theirs;
    for (int i = 0; i < 10000; i++) sum(valid, 64);
    for (int bit = 24; bit < 64; bit++) {
        if (fork() == 0) sum(valid, 64), _exit(sum((long *)((uintptr_t)valid ^ 1ul << bit), 1));
        faults += wait(&status) > 0 && WIFSIGNALED(status);
    }
    pipe(ends);
    if (fork() == 0) {
        theirs = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        *theirs = valid[0] = 99;
        write(ends[1], &theirs, sizeof theirs);
        _exit(usleep(100000));
    }
    read(ends[0], &theirs, sizeof theirs);
    if (fork() == 0) _exit(sum(theirs, 1));
    wait(&status);
    mmap(theirs, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    printf("faults %d, theirs %d, then %ld, ours %ld\n", faults, WTERMSIG(status), sum(theirs, 1), valid[0]);
}

int main(int argc, char **argv) {
    static char block[1 << 16];
    const char *mode = argv[1];
    if (!strcmp(mode, "race")) {
        unsigned random;
        in_two_threads(count);
        sleep(3600);
        getrandom(&random, sizeof random, 0);
        printf("%ld %ld %u %ld\n", counter, (long)time(NULL), random, (long)clock());
    }
    if (!strcmp(mode, "contend")) in_two_threads(count_with_lock), printf("%ld\n", counter);
    if (!strcmp(mode, "deadlock")) in_two_threads(lock_both);
    if (!strcmp(mode, "pipe")) pipe((int *)block), read(*(int *)block, block, 1);
    if (!strcmp(mode, "fork")) for (;;) fork();
    if (!strcmp(mode, "allocate")) for (char *bytes; (bytes = malloc(1 << 20));) memset(bytes, 1, 1 << 20), counter += *bytes;
    if (!strcmp(mode, "touch"))
        for (;;) memset(mmap(NULL, 1 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0), 1, 1 << 20);
    if (!strcmp(mode, "output")) for (;;) write(1, memset(block, 'y', sizeof block), sizeof block);
    if (!strcmp(mode, "fill")) for (int file = creat("/tmp/large", 0600); write(file, block, sizeof block) > 0;) {}
    if (!strcmp(mode, "recurse")) recurse(block);
    if (!strcmp(mode, "spin")) while (!counter) {}
    if (!strcmp(mode, "noise")) run_noise();
    if (!strcmp(mode, "stray")) stray();
    if (!strcmp(mode, "unknown")) printf("%ld\n", syscall(425) + syscall(9999));
#ifdef __x86_64__
    if (!strcmp(mode, "instruction")) __asm__ volatile(".byte 0xc5, 0xf8, 0x77");
#else
    if (!strcmp(mode, "instruction")) __asm__ volatile(".inst 0x04a0e3e0");
    if (!strcmp(mode, "misaligned")) __asm__ volatile("sub sp, sp, 8\nstr x0, [sp]");
#endif
    for (int i = 2; !strcmp(mode, "open") && i < argc; i++) {
        int readable = open(argv[i], O_RDONLY) >= 0;
        printf("%s %c%c\n", argv[i], readable ? 'r' : '-', open(argv[i], O_WRONLY) >= 0 ? 'w' : '-');
    }
    if (!strcmp(mode, "link")) printf("%d %d\n", symlink(argv[2], "made"), open("made", O_WRONLY | O_TRUNC));
    return !strcmp(mode, "allocate") ? counter > 100 : 0;
}
