#include "hooks.h"
#include <stdio.h>

int __sanitize_start(const struct global *first, const struct global *end) { return 0; }
void __sanitize_exit(void) {}

void *__sanitize_enter(const char *layout, void *room, size_t size) { return room; }
void __sanitize_leave(void *frame) {}
void __sanitize_scope(void *variable, size_t size, long change) {}

int __sanitize_are_defined(long first, long second) { return 1; }

void __sanitize_report(int kind, const char *place, const char *message) {
    dprintf(2, "%s: runtime error: %s\n", place, message);
}
