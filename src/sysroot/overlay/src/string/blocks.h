/* Looks through memory 16 bytes at a time. A block is aligned, so it never reaches into another page. */

#include <stddef.h>
#include <stdint.h>

typedef unsigned char __attribute__((vector_size(16), may_alias)) block;

#ifdef __x86_64__
enum { MARK_BITS = 1 };

static inline block repeated(unsigned char byte) {
    block all;
    __asm__("movd %1, %0\n\tpshufd $0, %0, %0" : "=x"(all) : "r"(byte * 0x01010101u));
    return all;
}

/* Has `MARK_BITS` bits set for each byte that is the same in both, the first byte lowest. */
static inline uint64_t matches(block bytes, block wanted) {
    uint64_t marks;
    __asm__("pcmpeqb %2, %1\n\tpmovmskb %1, %k0" : "=r"(marks), "+x"(bytes) : "x"(wanted));
    return marks;
}
#else
enum { MARK_BITS = 4 };

static inline block repeated(unsigned char byte) {
    block all;
    __asm__("dup %0.16b, %w1" : "=w"(all) : "r"(byte));
    return all;
}

static inline uint64_t matches(block bytes, block wanted) {
    uint64_t marks;
    __asm__("cmeq %1.16b, %1.16b, %2.16b\n\tshrn %1.8b, %1.8h, 4\n\tfmov %0, %d1" : "=r"(marks), "+w"(bytes) : "w"(wanted));
    return marks;
}
#endif

/* How far it is from `start` to the first `byte`, or to a zero before that if `is_text`. It may give up at any
   distance from `limit` on. */
__attribute__((always_inline)) static inline size_t distance_to(const void *start, int byte, int is_text, size_t limit) {
    size_t skipped = (uintptr_t)start % sizeof(block), done = 0;
    const block *next = (const block *)((uintptr_t)start - skipped);
    block wanted = repeated(byte), zeros = {0};
    uint64_t marks = (matches(*next, wanted) | (is_text ? matches(*next, zeros) : 0)) >> skipped * MARK_BITS;
    while (!marks) {
        done = (const char *)++next - (const char *)start;
        if (limit != SIZE_MAX && done >= limit) return done;
        marks = matches(*next, wanted) | (is_text ? matches(*next, zeros) : 0);
    }
    return done + (unsigned)__builtin_ctzl(marks) / MARK_BITS;
}
