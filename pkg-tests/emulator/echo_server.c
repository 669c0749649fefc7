/* A forking TCP echo server on the loopback, with three clients that talk in turn, and then UDP and Unix sockets. */
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static void serve(int listener) {
    signal(SIGCHLD, SIG_IGN);
    for (;;) {
        int connection = accept(listener, NULL, NULL);
        if (fork() == 0) {
            char bytes[1000];
            for (ssize_t count; (count = read(connection, bytes, sizeof bytes)) > 0; send(connection, bytes, count, 0))
                for (int i = 0; i < count; i++) bytes[i] = toupper(bytes[i]);
            _exit(0);
        }
        close(connection);
    }
}

static void converse(int domain, struct sockaddr *address, socklen_t size) {
    int listener = socket(domain, SOCK_STREAM, 0), rival = socket(domain, SOCK_STREAM, 0), clients[3];
    printf("bind %d, ", bind(listener, address, size));
    printf("listen %d, ", listen(listener, 8));
    getsockname(listener, address, &size);
    printf("again %s\n", bind(rival, address, size) ? errno == EADDRINUSE ? "in use" : "?" : "allowed");
    pid_t server = fork();
    if (server == 0) serve(listener);
    close(listener);
    for (int i = 0; i < 3; i++) printf("connect %d\n", connect(clients[i] = socket(domain, SOCK_STREAM, 0), address, size));
    for (int i = 5; i >= 0; i--) {
        char reply[16] = "";
        fd_set ready;
        int client = clients[i % 3], length = dprintf(client, "line %d", i);
        FD_ZERO(&ready);
        FD_SET(client, &ready);
        printf("ready %d, ", select(client + 1, &ready, NULL, NULL, NULL));
        printf("%zd %s\n", recv(client, reply, length, MSG_WAITALL), reply);
    }
    for (int i = 0; i < 3; i++) shutdown(clients[i], SHUT_WR), printf("end %zd\n", read(clients[i], &(char){0}, 1));
    kill(server, SIGTERM);
    wait(NULL);
}

int main(void) {
    struct sockaddr_in internet = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)}, sender;
    struct sockaddr_un local = {AF_UNIX, "echo.socket"};
    socklen_t size = sizeof internet;
    converse(AF_INET, (struct sockaddr *)&internet, sizeof internet);
    converse(AF_UNIX, (struct sockaddr *)&local, sizeof local);
    unlink(local.sun_path);

    char bytes[8] = "";
    int receiver = socket(AF_INET, SOCK_DGRAM, 0), other = socket(AF_INET, SOCK_DGRAM, 0);
    internet.sin_port = 0;
    bind(receiver, (struct sockaddr *)&internet, size);
    getsockname(receiver, (struct sockaddr *)&internet, &size);
    sendto(other, "first datagram", 14, 0, (struct sockaddr *)&internet, size);
    sendto(other, "second", 6, 0, (struct sockaddr *)&internet, size);
    for (int i = 0; i < 2; i++) {
        ssize_t count = recvfrom(receiver, bytes, 7, 0, (struct sockaddr *)&sender, &size);
        printf("%zd '%.*s' from %s\n", count, (int)count, bytes, inet_ntoa(sender.sin_addr));
    }
}
