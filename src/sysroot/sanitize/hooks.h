/* The emulator knows these by name, and does their work itself (see src/check). hooks.c has what they do on Linux. */

#include <stddef.h>

struct global {
    const void *address;
    size_t size, gap;
    const char *description;
};

/* Gives whether memory is being checked. */
int __sanitize_start(const struct global *first, const struct global *end);
void __sanitize_exit(void);

/* Gives the place for the variables that `layout` describes. The real stack has `room` for them. */
void *__sanitize_enter(const char *layout, void *room, size_t size);
void __sanitize_leave(void *frame);
void __sanitize_scope(void *variable, size_t size, long change);

int __sanitize_are_defined(long first, long second);
void __sanitize_report(int kind, const char *place, const char *message);
