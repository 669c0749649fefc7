/* A job-control shell. Its commands are `copy`, `spin` and `keys`, each perhaps with `&`, and `jobs`, `wait N`,
   `fg N`, `bg N` and `kill N`. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

static struct { pid_t pid; int stopped; char name[16]; } jobs[16];
static const int job_signals[] = {SIGINT, SIGTSTP, SIGTTIN, SIGTTOU};

static void set_job_signals(void (*handler)(int)) {
    for (int i = 0; i < 4; i++) signal(job_signals[i], handler);
}

static void keys(void) {
    struct termios cooked, raw;
    struct winsize size;
    char key;
    tcgetattr(0, &cooked);
    ioctl(0, TIOCGWINSZ, &size);
    raw = cooked;
    raw.c_lflag &= ~(ICANON | ECHO | ISIG);
    tcsetattr(0, TCSAFLUSH, &raw);
    printf("raw %dx%d\n", size.ws_col, size.ws_row);
    while (read(0, &key, 1) == 1 && key != 'q') printf("key %d\n", key);
    tcsetattr(0, TCSAFLUSH, &cooked);
}

static void child(const char *name, int background) {
    char line[64];
    setpgid(0, 0);
    if (!background) tcsetpgrp(0, getpid());
    set_job_signals(SIG_DFL);
    if (!background) printf("%s started\n", name);
    if (!strcmp(name, "keys")) keys();
    while (!strcmp(name, "spin")) {}
    for (ssize_t count; !strcmp(name, "copy") && (count = read(0, line, sizeof line)) > 0;) printf("got %.*s", (int)count, line);
    exit(3);
}

static void await(int job) {
    int status;
    waitpid(jobs[job].pid, &status, WUNTRACED);
    tcsetpgrp(0, getpid());
    jobs[job].stopped = WIFSTOPPED(status);
    if (WIFSTOPPED(status)) printf("[%d] stopped by %d\n", job, WSTOPSIG(status));
    if (WIFSIGNALED(status)) printf("[%d] killed by %d\n", job, WTERMSIG(status));
    if (WIFEXITED(status)) printf("[%d] exited with %d\n", job, WEXITSTATUS(status));
    if (!WIFSTOPPED(status)) jobs[job].pid = 0;
}

int main(void) {
    char line[64], name[16];
    int started = 0;
    set_job_signals(SIG_IGN);
    while (printf("$ "), fflush(stdout), fgets(line, sizeof line, stdin)) {
        int job = 0, background = strchr(line, '&') != NULL;
        sscanf(line, "%15s %d", name, &job);
        if (!strcmp(name, "jobs")) {
            for (job = 1; job <= started; job++)
                if (jobs[job].pid) printf("[%d] %s %s\n", job, jobs[job].stopped ? "stopped" : "running", jobs[job].name);
        } else if (job) {
            if (!strcmp(name, "fg")) tcsetpgrp(0, jobs[job].pid), puts("continuing");
            if (strcmp(name, "wait")) kill(-jobs[job].pid, strcmp(name, "kill") ? SIGCONT : SIGKILL);
            jobs[job].stopped = 0;
            if (strcmp(name, "bg")) await(job);
        } else {
            strcpy(jobs[job = ++started].name, name);
            if ((jobs[job].pid = fork()) == 0) child(name, background);
            setpgid(jobs[job].pid, jobs[job].pid);
            if (!background) await(job);
        }
    }
    puts("bye");
}
