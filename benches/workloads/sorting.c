/* Sorting: the library's qsort, a heap sort and binary searches. */
#include <stdio.h>
#include <stdlib.h>
#include "random.h"

enum { COUNT = 800000 };
static int first[COUNT], second[COUNT];

static int compare(const void *a, const void *b) { return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b); }

static void swap(int *a, int *b) {
    int kept = *a;
    *a = *b, *b = kept;
}

static void sift(int *heap, int parent, int size) {
    for (int child; (child = 2 * parent + 1) < size; parent = child) {
        if (child + 1 < size && heap[child + 1] > heap[child]) child++;
        if (heap[parent] >= heap[child]) return;
        swap(&heap[parent], &heap[child]);
    }
}

int main(void) {
    for (int i = 0; i < COUNT; i++) first[i] = second[i] = next_random() % (4 * COUNT);
    qsort(first, COUNT, sizeof *first, compare);
    for (int i = COUNT / 2; i >= 0; i--) sift(second, i, COUNT);
    for (int end = COUNT - 1; end > 0; end--) swap(&second[0], &second[end]), sift(second, 0, end);
    int same = 0, found = 0;
    for (int i = 0; i < COUNT; i++) {
        int key = next_random() % (4 * COUNT);
        same += first[i] == second[i];
        found += bsearch(&key, first, COUNT, sizeof key, compare) != NULL;
    }
    printf("%d %d\n", same, found);
}
