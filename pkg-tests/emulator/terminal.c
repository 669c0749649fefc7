/* Runs a command on a real pseudo-terminal, as a shell would, and relays the terminal to standard input and output. */
#include <poll.h>
#include <pty.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int master;
    if (argc > 1 && forkpty(&master, NULL, NULL, &(struct winsize){.ws_row = 24, .ws_col = 80}) == 0)
        return execvp(argv[1], argv + 1);
    struct pollfd ends[] = {{0, POLLIN, 0}, {master, POLLIN, 0}};
    while (poll(ends, 2, -1) > 0) {
        char bytes[4096];
        int from_terminal = ends[1].revents != 0;
        ssize_t count = read(ends[from_terminal].fd, bytes, sizeof bytes);
        if (count <= 0 || write(from_terminal ? 1 : master, bytes, count) != count)
            break;
    }
}
