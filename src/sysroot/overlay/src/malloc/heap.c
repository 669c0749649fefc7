/* The allocator. musl's own is slow on small blocks, and meets a double free with a bare crash.

   Small and medium blocks are chunks of a heap that grows by brk, as textbooks draw it. A chunk starts with its size,
   and a free one also ends with it, so that neighbours can merge. Small chunks that were just freed wait unmerged on
   quick lists. Each large block is a mapping of its own. */

#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include "dynlink.h"
#include "fork_impl.h"
#include "libc.h"
#include "lock.h"
#include "syscall.h"

enum { IN_USE = 1, AFTER_FREE = 2, MAPPED = 4, QUICK = 8, FLAGS = 15 };
enum { HEADER = sizeof(size_t), GRAIN = 16, SMALLEST = 32, LARGEST_QUICK = 512, BINS = 64 };
enum { GROWTH = 128 << 10, SMALLEST_MAPPING = 256 << 10, LARGEST_THRESHOLD = 32 << 20 };

struct chunk {
    size_t header;
    struct chunk *next, *previous;
};

static struct {
    struct chunk *quick[LARGEST_QUICK / GRAIN + 1];
    struct chunk *bins[BINS];
    uint64_t filled_bins;
    /* The untouched end of the heap. A header of size zero stands at `top`. */
    char *top, *end;
    /* Rises to the size of each mapping that is freed, since a program that does that will do it again. */
    size_t threshold;
    volatile int lock[1];
} heap;

static inline void lock(void) { if (libc.need_locks) LOCK(heap.lock); }
static inline void unlock(void) { if (heap.lock[0] < 0) UNLOCK(heap.lock); }

void __malloc_atfork(int who) {
    if (who < 0) LOCK(heap.lock);
    else if (who > 0) heap.lock[0] = 0;
    else UNLOCK(heap.lock);
}

static _Noreturn void misuse(const char *message) {
    unlock();
    __syscall(SYS_write, 2, message, strlen(message));
    abort();
}

static inline struct chunk *at(void *base, size_t offset) { return (struct chunk *)((char *)base + offset); }
static inline size_t size_of(struct chunk *chunk) { return chunk->header & ~(size_t)FLAGS; }
static inline size_t *word_before(struct chunk *chunk) { return (size_t *)chunk - 1; }
static inline size_t size_for(size_t bytes) { return bytes < SMALLEST - HEADER ? SMALLEST : (bytes + HEADER + GRAIN - 1) & -GRAIN; }

/* One bin for each size below 256 bytes, then four for each doubling. */
static int bin_for(size_t size) {
    int order = 63 - __builtin_clzl(size), bin = order < 8 ? size / GRAIN : 4 * order - 16 + (size >> (order - 2) & 3);
    return bin < BINS ? bin : BINS - 1;
}

static void unlink_chunk(struct chunk *chunk) {
    int bin = bin_for(size_of(chunk));
    struct chunk **link = chunk->previous ? &chunk->previous->next : &heap.bins[bin];
    if (*link != chunk) misuse("malloc(): corrupted heap: memory was written past its end or after it was freed\n");
    *link = chunk->next;
    if (chunk->next) chunk->next->previous = chunk->previous;
    if (!heap.bins[bin]) heap.filled_bins &= ~(1UL << bin);
}

/* Merges a chunk with its free neighbours, and files the result. */
static void release(struct chunk *chunk) {
    size_t size = size_of(chunk);
    struct chunk *after = at(chunk, size);
    chunk->header &= ~(size_t)(IN_USE | QUICK);
    if (chunk->header & AFTER_FREE) {
        size += *word_before(chunk);
        unlink_chunk(chunk = at(chunk, -*word_before(chunk)));
    }
    if ((char *)after == heap.top) {
        heap.top = (char *)chunk;
        chunk->header = 0;
        return;
    }
    if (!(after->header & IN_USE)) {
        unlink_chunk(after);
        size += size_of(after);
        after = at(chunk, size);
    }
    int bin = bin_for(size);
    *chunk = (struct chunk){size, heap.bins[bin], 0};
    *word_before(after) = size;
    after->header |= AFTER_FREE;
    if (chunk->next) chunk->next->previous = chunk;
    heap.bins[bin] = chunk;
    heap.filled_bins |= 1UL << bin;
}

/* Gives back what a chunk in use has beyond `size`. */
static void trim(struct chunk *chunk, size_t size) {
    size_t spare = size_of(chunk) - size;
    if (spare < SMALLEST) return;
    chunk->header -= spare;
    at(chunk, size)->header = spare;
    release(at(chunk, size));
}

static void claim(struct chunk *chunk) {
    unlink_chunk(chunk);
    chunk->header |= IN_USE;
    at(chunk, size_of(chunk))->header &= ~(size_t)AFTER_FREE;
}

static struct chunk *take_from_bins(size_t size) {
    int bin = bin_for(size), patience = 8;
    struct chunk *chunk = heap.bins[bin];
    while (chunk && size_of(chunk) < size) chunk = bin == BINS - 1 || --patience ? chunk->next : 0;
    uint64_t larger = heap.filled_bins & -2UL << bin;
    if (!chunk && !larger) return 0;
    if (!chunk) chunk = heap.bins[__builtin_ctzl(larger)];
    claim(chunk);
    trim(chunk, size);
    return chunk;
}

static void merge_quick_lists(void) {
    for (int list = 0; list <= LARGEST_QUICK / GRAIN; list++) {
        for (struct chunk *chunk; (chunk = heap.quick[list]);) {
            heap.quick[list] = chunk->next;
            release(chunk);
        }
    }
}

static inline int top_holds(size_t size) { return (size_t)(heap.end - heap.top) >= size + HEADER; }

static int grow(size_t size) {
    size = (size + 2 * GRAIN + GROWTH) & -PAGE_SIZE;
    char *start = (char *)__syscall(SYS_brk, 0);
    if (__syscall(SYS_brk, start + size) != (long)(start + size)) {
        start = __mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (start == MAP_FAILED) return 0;
    }
    if (start != heap.end) {
        /* Nothing may merge across the gap. */
        if (heap.top) at(heap.top, 0)->header = IN_USE;
        heap.top = start + ((HEADER - (uintptr_t)start) & (GRAIN - 1));
    }
    heap.end = start + size;
    return 1;
}

static inline void extend_into_top(struct chunk *chunk, size_t size) {
    chunk->header += size;
    heap.top += size;
    at(heap.top, 0)->header = 0;
}

static struct chunk *take_from_heap(size_t size) {
    struct chunk *chunk = heap.filled_bins ? take_from_bins(size) : 0;
    if (!chunk && !top_holds(size)) {
        merge_quick_lists();
        chunk = take_from_bins(size);
        if (!chunk && !top_holds(size) && !grow(size)) return 0;
    }
    if (!chunk) {
        chunk = at(heap.top, 0);
        chunk->header = IN_USE;
        extend_into_top(chunk, size);
    }
    return chunk;
}

/* The word before a mapped chunk is its distance from the start of the mapping, and its size is the mapping's. */
static void *place_in_mapping(char *start, size_t length, size_t distance) {
    if (start == MAP_FAILED) return 0;
    struct chunk *chunk = at(start, distance);
    chunk->header = length | MAPPED | IN_USE;
    *word_before(chunk) = distance;
    return &chunk->next;
}

static __attribute__((noinline)) void *allocate_slowly(size_t bytes) {
    if (bytes > PTRDIFF_MAX / 2) return errno = ENOMEM, (void *)0;
    size_t size = size_for(bytes);
    if (size >= SMALLEST_MAPPING && size > heap.threshold) {
        size = (size + HEADER + PAGE_SIZE - 1) & -PAGE_SIZE;
        return place_in_mapping(__mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size, HEADER);
    }
    lock();
    struct chunk *chunk = size <= LARGEST_QUICK ? heap.quick[size / GRAIN] : 0;
    if (chunk) heap.quick[size / GRAIN] = chunk->next, chunk->header &= ~(size_t)QUICK;
    else chunk = take_from_heap(size);
    unlock();
    return chunk ? &chunk->next : 0;
}

static inline void *allocate(size_t bytes) {
    if (bytes > LARGEST_QUICK - HEADER || libc.need_locks) return allocate_slowly(bytes);
    struct chunk **list = &heap.quick[size_for(bytes) / GRAIN], *chunk = *list;
    if (!chunk) return allocate_slowly(bytes);
    *list = chunk->next;
    chunk->header &= ~(size_t)QUICK;
    return &chunk->next;
}

static struct chunk *chunk_in_use(void *block) {
    struct chunk *chunk = at(block, -HEADER);
    /* Zero is what a freed chunk leaves when it rejoins the top. */
    int is_top = (char *)chunk >= heap.top && (char *)chunk < heap.end;
    if ((uintptr_t)block % GRAIN || (!is_top && (size_of(chunk) < SMALLEST || chunk->header >> 47))) misuse("free(): invalid pointer\n");
    if (is_top || (chunk->header & (IN_USE | QUICK)) != IN_USE) misuse("free(): double free detected\n");
    return chunk;
}

static inline void make_quick(struct chunk *chunk) {
    struct chunk **list = &heap.quick[size_of(chunk) / GRAIN];
    chunk->header |= QUICK;
    chunk->next = *list;
    *list = chunk;
}

static __attribute__((noinline)) void free_slowly(void *block) {
    lock();
    struct chunk *chunk = chunk_in_use(block);
    size_t size = size_of(chunk);
    if (chunk->header & MAPPED) {
        if (size > heap.threshold && size <= LARGEST_THRESHOLD) heap.threshold = size;
        __syscall(SYS_munmap, at(chunk, -*word_before(chunk)), size);
    } else if (size <= LARGEST_QUICK) {
        make_quick(chunk);
    } else {
        release(chunk);
    }
    unlock();
}

static inline void deallocate(void *block) {
    if (!block) return;
    struct chunk *chunk = at(block, -HEADER);
    int is_plain = (chunk->header & (IN_USE | QUICK | MAPPED)) == IN_USE && (uintptr_t)block % GRAIN == 0;
    if (is_plain && chunk->header - SMALLEST < LARGEST_QUICK - GRAIN && !libc.need_locks) make_quick(chunk);
    else free_slowly(block);
}

static size_t usable_size(void *block) {
    struct chunk *chunk = at(block, -HEADER);
    return !block ? 0 : size_of(chunk) - HEADER - (chunk->header & MAPPED ? *word_before(chunk) : 0);
}

static int resize_in_place(struct chunk *chunk, size_t size) {
    struct chunk *after = at(chunk, size_of(chunk));
    if (size > size_of(chunk)) {
        size_t extra = size - size_of(chunk);
        if ((char *)after == heap.top) {
            if (!top_holds(extra)) return 0;
            extend_into_top(chunk, extra);
        } else {
            if (after->header & IN_USE || size_of(after) < extra) return 0;
            claim(after);
            chunk->header += size_of(after);
        }
    }
    trim(chunk, size);
    return 1;
}

static void *reallocate(void *block, size_t bytes) {
    if (!block || bytes > PTRDIFF_MAX / 2) return allocate(bytes);
    lock();
    struct chunk *chunk = chunk_in_use(block);
    int is_mapped = chunk->header & MAPPED, is_done = !is_mapped && resize_in_place(chunk, size_for(bytes));
    unlock();
    if (is_done) return block;
    if (is_mapped && bytes >= SMALLEST_MAPPING) {
        size_t distance = *word_before(chunk), length = (distance + HEADER + bytes + PAGE_SIZE - 1) & -PAGE_SIZE;
        if (length == size_of(chunk)) return block;
        return place_in_mapping(__mremap(at(chunk, -distance), size_of(chunk), length, MREMAP_MAYMOVE), length, distance);
    }
    void *moved = allocate(bytes);
    if (!moved) return 0;
    memcpy(moved, block, bytes < usable_size(block) ? bytes : usable_size(block));
    deallocate(block);
    return moved;
}

static void *allocate_aligned(size_t alignment, size_t bytes) {
    if (alignment & (alignment - 1)) return errno = EINVAL, (void *)0;
    if (bytes > PTRDIFF_MAX / 2 || alignment > PTRDIFF_MAX / 2 || (__malloc_replaced && !__aligned_alloc_replaced)) return errno = ENOMEM, (void *)0;
    if (alignment <= GRAIN) return allocate(bytes);
    char *block = allocate(size_for(bytes) + alignment + SMALLEST);
    if (!block) return 0;
    size_t gap = SMALLEST + (-(uintptr_t)(block + SMALLEST) & (alignment - 1));
    struct chunk *first = at(block, -HEADER), *chunk = at(first, gap);
    if (first->header & MAPPED) return place_in_mapping(block - 2 * HEADER, size_of(first), HEADER + gap);
    lock();
    chunk->header = (size_of(first) - gap) | IN_USE;
    first->header -= size_of(chunk);
    release(first);
    trim(chunk, size_for(bytes));
    unlock();
    return block + gap;
}

/* The public names are weak, so that a program may bring its own allocator. */
static void *public_malloc(size_t bytes) { return allocate(bytes); }
static void public_free(void *block) { deallocate(block); }
weak_alias(public_malloc, malloc);
weak_alias(public_free, free);
weak_alias(reallocate, realloc);
weak_alias(allocate_aligned, aligned_alloc);
weak_alias(usable_size, malloc_usable_size);
weak_alias(public_malloc, __libc_malloc);
weak_alias(public_free, __libc_free);
weak_alias(reallocate, __libc_realloc);

/* The loader offers the gaps in its mappings, which are too small to matter. */
void __malloc_donate(char *start, char *end) {}
