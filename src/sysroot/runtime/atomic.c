/* libatomic's interface, for objects that the processor cannot read or write at once. One lock guards them all. */

#include <stddef.h>

static char lock;

static void acquire(void) {
    while (__atomic_test_and_set(&lock, __ATOMIC_ACQUIRE)) {}
}

static void release(void) { __atomic_clear(&lock, __ATOMIC_RELEASE); }

void load(size_t size, void *object, void *result) __asm__("__atomic_load");
void store(size_t size, void *object, void *value) __asm__("__atomic_store");
_Bool compare_exchange(size_t size, void *object, void *expected, void *value) __asm__("__atomic_compare_exchange");

void load(size_t size, void *object, void *result) {
    acquire();
    __builtin_memcpy(result, object, size);
    release();
}

void store(size_t size, void *object, void *value) { load(size, value, object); }

_Bool compare_exchange(size_t size, void *object, void *expected, void *value) {
    acquire();
    _Bool is_equal = __builtin_memcmp(object, expected, size) == 0;
    __builtin_memcpy(is_equal ? object : expected, is_equal ? value : object, size);
    release();
    return is_equal;
}
