/* toybox leaves standard output unbuffered, which costs a system call for each printf. Its call of setvbuf comes here
   instead. These utilities write only through stdio, so they can keep the library's usual buffering. */
#define _GNU_SOURCE
#undef setvbuf
#include <errno.h>
#include <stdio.h>
#include <string.h>

int choose_buffering(FILE *stream, char *buffer, int mode, size_t size) {
    static const char *const buffered[] = {"comm", "cut", "ls", "nl", "od", "paste", "uniq", "xxd"};
    for (size_t i = 0; i < sizeof buffered / sizeof *buffered; i++)
        if (strcmp(program_invocation_short_name, buffered[i]) == 0)
            return 0;
    return setvbuf(stream, buffer, mode, size);
}
