#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int shared, caught;
jmp_buf escape;

static void *work(void *argument) {
    int amount = *(int *)argument;
    shared += amount;
    return NULL;
}

static int threads(void) {
    pthread_t thread;
    int amount = 5;
    pthread_create(&thread, NULL, work, &amount);
    pthread_join(thread, NULL);
    return shared;
}

static int forks(void) {
    int status = 0;
    if (fork() == 0) {
        shared = 2;
        _exit(shared + 1);
    }
    wait(&status);
    return WEXITSTATUS(status);
}

static int reads(void) {
    int age = 0;
    char name[8] = "";
    scanf("%d", &age);
    scanf("%7s", name);
    return age;
}

static int first_of(int *list) {
    return *list;
}

static void handle(int number) {
    caught = number;
}

static int signals(void) {
    signal(SIGUSR1, handle);
    raise(SIGUSR1);
    return caught;
}

static void flee(void) {
    longjmp(escape, 1);
}

static int jumps(void) {
    if (setjmp(escape))
        return 6;
    flee();
    return 0;
}

int main(int argc, char **argv) {
    const char *mode = argv[argc - 1];
    if (!strcmp(mode, "threads")) return threads();
    if (!strcmp(mode, "forks")) return forks();
    if (!strcmp(mode, "reads")) return reads();
    if (!strcmp(mode, "signals")) return signals();
    if (!strcmp(mode, "jumps")) return jumps();
    return first_of(NULL);
}
