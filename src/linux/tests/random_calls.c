/* Children make system calls at random, with arguments that are sometimes sensible. The parent survives them all. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static long buffer[4096];

static long argument(void) {
    static const long edges[] = {-1, -100, 4096, 1 << 20, 0x7fffffff, 0x80000000, 1L << 46, -1UL >> 1, -(-1UL >> 1) - 1};
    static const char *const paths[] = {"a", "b", "a/b", "..", ".", "/", "", "/dev/zero", "/proc/self/maps", "a/../b/"};
    switch (random() % 8) {
    case 0: return edges[random() % 9];
    case 1: return (long)paths[random() % 10];
    case 2: case 3: return (long)(buffer + random() % 64);
    case 4: return random() % 2 ? 1L << random() % 23 | random() % 4 : (long)(buffer + 1024) & -4096;
    default: return random() % 8;
    }
}

static void wake(int signal) { (void)signal; }

int main(void) {
    int survived = 0;
    for (int round = 0; round < 400; round++) {
        pid_t child = fork();
        if (child == 0) {
            srandom(round);
            setsid();
            close(0), close(1), close(2);
            pipe((int[2]){0});
            syscall(SYS_socketpair, 1, 1 + round % 2, 0, buffer), syscall(SYS_socket, 2, 1 + round % 2, 0);
            syscall(SYS_openat, -100, "b", 0102, 0700), syscall(SYS_openat, -100, ".", 0);
            sigaction(SIGALRM, &(struct sigaction){.sa_handler = wake}, NULL);
            setitimer(ITIMER_REAL, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
            for (int call = 0; call < 300; call++) {
                long number = random() % 330;
                for (int i = 0; i < 16; i++) buffer[random() % 70] = argument();
                if (number != SYS_kill && number != SYS_tkill && number != SYS_tgkill && number != SYS_rt_sigqueueinfo)
                    syscall(number, argument(), argument(), argument(), argument(), argument(), argument());
            }
            _exit(0);
        }
        usleep(200000);
        kill(-child, SIGKILL);
        survived += waitpid(child, NULL, 0) == child;
    }
    printf("survived %d\n", survived);
}
