/* Prints what a range of system calls do, for comparison with the real kernel. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SHOW(call) (errno = 0, show(#call, (long)(call)))
#define IN_CHILD(...) do { if (fork() == 0) { __VA_ARGS__; _exit(0); } } while (0)

static void show(const char *call, long result) { printf("%s = %ld, errno %d\n", call, result, result < 0 ? errno : 0); }

static int finish(void) {
    int status;
    wait(&status);
    return WIFSIGNALED(status) ? WTERMSIG(status) : status;
}

static void files(void) {
    char bytes[16] = "";
    int file = open("file", O_RDWR | O_CREAT, 0644);
    SHOW(write(file, "0123456789", 10));
    SHOW(open("file/below", O_RDONLY));
    SHOW(open(".", O_WRONLY));
    SHOW(symlink("loop", "loop") + open("loop", O_RDONLY));
    SHOW(mkdir("a", 0777) + mkdir("a/b", 0777) + rename("a", "a/b/c"));
    SHOW(rename("file", "a"));
    SHOW(unlink("a"));
    SHOW(fcntl(file, F_DUPFD, 10));
    SHOW(lockf(file, F_LOCK, 0) + flock(file, LOCK_EX));
    IN_CHILD(SHOW(lockf(file, F_TLOCK, 5)); SHOW(flock(open("file", O_RDONLY), LOCK_SH | LOCK_NB)));
    finish();
    mkfifo("fifo", 0600);
    SHOW(open("fifo", O_WRONLY | O_NONBLOCK));
    IN_CHILD(write(open("fifo", O_WRONLY), "piped", 5));
    SHOW(read(open("fifo", O_RDONLY), bytes, sizeof bytes));
    finish();
    SHOW(read(open("/dev/null", O_RDONLY), bytes, 4) + read(open("/dev/zero", O_RDONLY), bytes, 4));
    SHOW(read(open("/dev/urandom", O_RDONLY), bytes, 16));
    SHOW(close(creat("replaced", 0644)) + rename("fifo", "replaced"));
    IN_CHILD(setrlimit(RLIMIT_FSIZE, &(struct rlimit){12, 12}); SHOW(write(file, "abcd", 4)); write(file, "e", 1));
    SHOW(finish());
    IN_CHILD(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}); SHOW(dup(0)));
    finish();
}

static void pipes(void) {
    static char large[200000];
    int ends[2];
    long total = 0;
    pipe(ends);
    IN_CHILD(_exit(write(ends[1], large, sizeof large) == sizeof large));
    close(ends[1]);
    for (long count; (count = read(ends[0], large, 5000)) > 0;) total += count;
    SHOW(total + finish());
    pipe2(ends, O_NONBLOCK);
    SHOW(read(ends[0], large, 1));
    SHOW(write(ends[1], large, sizeof large));
    SHOW(poll(&(struct pollfd){ends[1], POLLOUT, 0}, 1, 1));
    SHOW(lseek(ends[0], 0, SEEK_SET));
    SHOW(fsync(ends[1]));
    struct stat first, second;
    fstat(ends[0], &first);
    pipe(ends);
    fstat(ends[0], &second);
    SHOW(first.st_ino == second.st_ino);
}

static void processes(char *self) {
    char line[64];
    int ends[2], count = 0;
    FILE *script = fopen("script", "w");
    fprintf(script, "#!%s option\n", self);
    fchmod(fileno(script), 0755);
    fclose(script);
    IN_CHILD(execl("./script", "ignored", "last", NULL));
    SHOW(finish());
    SHOW(posix_spawn(&(pid_t){0}, "./missing", NULL, NULL, (char *[]){"missing", NULL}, NULL));
    if (vfork() == 0) _exit(count = 9);
    SHOW(finish() + count);
    SHOW(system("exit 4"));
    FILE *output = popen("echo one two | tr a-z A-Z", "r");
    fputs(fgets(line, sizeof line, output), stdout);
    SHOW(pclose(output));
    IN_CHILD(SHOW(setsid() == getpid()); SHOW(setpgid(0, 0)));
    finish();
    pipe(ends);
    for (int i = 0; i < 200; i++) IN_CHILD(close(ends[1]); read(ends[0], line, 1); _exit(1));
    close(ends[1]);
    for (count = 0; wait(NULL) > 0;) count++;
    SHOW(count);
    IN_CHILD(setrlimit(RLIMIT_CPU, &(struct rlimit){1, 1}); while (clock() < 5 * CLOCKS_PER_SEC));
    SHOW(finish());
    pipe(ends);
    pid_t sleeper;
    IN_CHILD(flock(open("script", O_RDONLY | O_CLOEXEC), LOCK_EX); write(ends[1], &(pid_t){getpid()}, sizeof sleeper);
             usleep(20000); execlp("sleep", "sleep", "5", NULL));
    read(ends[0], &sleeper, sizeof sleeper);
    SHOW(flock(open("script", O_RDONLY), LOCK_EX) + waitpid(-1, NULL, WNOHANG));
    kill(sleeper, SIGTERM);
    finish();
}

static void memory(void) {
    static int data = 1;
    int local, *heap = sbrk(0);
    struct { sem_t ready; int value; } *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    SHOW((uintptr_t)memory < (uintptr_t)&data && (uintptr_t)&data < (uintptr_t)heap && heap < (int *)shared && (int *)shared < &local);
    sem_init(&shared->ready, 1, 0);
    IN_CHILD(shared->value = 42; data = 2; sem_post(&shared->ready));
    SHOW(sem_wait(&shared->ready) + shared->value + data + finish());
    char *block = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    block[5000] = 7;
    block = mremap(block, 8192, 100 << 20, MREMAP_MAYMOVE);
    for (int i = 8192; i < 100 << 20; i += 4096) block[i] = 1;
    SHOW(block[5000] + block[8192] + block[99 << 20]);
    char *past = mmap(NULL, 8192, PROT_READ, MAP_SHARED, open("file", O_RDONLY), 0);
    SHOW(mprotect(past, 4096, PROT_WRITE));
    IN_CHILD(_exit(past[5000]));
    SHOW(finish());
    int grown = open("grown", O_RDWR | O_CREAT, 0644);
    ftruncate(grown, 100);
    char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, grown, 0);
    page[0] = 1;
    SHOW(ftruncate(grown, 200) + page[0] + page[150]);
    char line[256];
    for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
        if (strstr(line, "[stack]")) printf("%.5s stack\n", strchr(line, ' '));
}

static void describe(int signal, siginfo_t *info, void *context) {
    (void)context;
    printf("signal %d, code %d, value %d\n", signal, info->si_code, signal == SIGCHLD ? info->si_status : info->si_int);
}

static void signals(void) {
    sigset_t all, none;
    struct sigaction action = {.sa_sigaction = describe, .sa_flags = SA_SIGINFO};
    sigfillset(&all);
    action.sa_mask = all;
    sigaction(SIGCHLD, &action, NULL);
    sigaction(40, &action, NULL);
    sigprocmask(SIG_BLOCK, &all, &none);
    IN_CHILD(_exit(5));
    finish();
    for (int i = 1; i <= 2; i++) sigqueue(getpid(), 40, (union sigval){.sival_int = i});
    raise(SIGUSR1);
    SHOW(sigtimedwait(&all, NULL, &(struct timespec){0, 0}));
    sigprocmask(SIG_SETMASK, &none, NULL);
    struct timespec left;
    action.sa_flags |= SA_RESTART;
    sigaction(SIGALRM, &action, NULL);
    ualarm(10000, 0);
    SHOW(nanosleep(&(struct timespec){5, 0}, &left));
    SHOW(left.tv_sec);
    struct timeval patience = {5, 0};
    ualarm(10000, 0);
    SHOW(select(0, NULL, NULL, NULL, &patience));
    SHOW(patience.tv_sec);
}

static void *await_client(void *listener) { return (void *)(long)(accept(*(int *)listener, NULL, NULL) < 0 ? errno : 0); }

static void sockets(void) {
    int ends[2], listener = socket(AF_INET, SOCK_STREAM, 0);
    char bytes[8];
    pthread_t server;
    void *error;
    bind(listener, (void *)&(struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}}, sizeof(struct sockaddr_in));
    listen(listener, 1);
    pthread_create(&server, NULL, await_client, &listener);
    ualarm(20000, 0);
    SHOW(sleep(5) > 0); /* The signal goes to the main thread. */
    SHOW(shutdown(listener, SHUT_RDWR) + pthread_join(server, &error) + (long)error);
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 10000}, sizeof(struct timeval));
    write(ends[1], "abc", 3);
    SHOW(recv(ends[0], bytes, sizeof bytes, MSG_WAITALL));
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc > 1) return printf("%s %s %s\n", argv[1], argv[2], argv[3]);
    files();
    pipes();
    processes(argv[0]);
    memory();
    signals();
    sockets();
}
