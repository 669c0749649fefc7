/* glibc flushes a line-buffered stdout before it reads stdin, and courses rely on that to show a prompt. */

#include "stdio_impl.h"

static FILE *volatile dummy = 0;
weak_alias(dummy, __stdout_used);

hidden void __show_prompt(FILE *input) {
    FILE *output = __stdout_used;
    if (input->fd == 0 && output && output != input && output->lbf == '\n' && output->wpos != output->wbase) fflush(output);
}
