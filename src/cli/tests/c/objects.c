// flags: -std=c11 -Wno-trigraphs
#include "check.h"
#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <uchar.h>

struct shape {
    char name[4];
    union { struct { short w, h; }; int both; };
    unsigned filled : 1, : 2, sides : 5;
    const char *note;
};

static struct shape shapes[] = {"box", {{2, 3}}, 1, 4, "first", [2] = {.h = 9, .note = "gone", .name = "four", .note = 0}};
static struct { int count; int items[]; } list = {3, {7, 8, 9}};
static union { int whole; struct { short low, high; } parts; } last = {-1, .parts.high = 2}, both = {.parts.low = 1, .parts.high = 2};
static const int *inside = &list.items[1];
static int *literal = (int[]){4, 5} + 1;

static long sum(int rows, int columns, int matrix[rows][columns]) {
    long total = 0;
    for (int (*row)[columns] = matrix; row < matrix + rows; row++)
        for (size_t column = 0; column < sizeof *row / sizeof **row; column++) total += (*row)[column];
    return total;
}

static double old_style(letter, number) char letter; float number; { return letter + number; }

int main(void) <%
    CHECK(sizeof shapes / sizeof *shapes == 3 && shapes<:0:>.h == 3 && shapes??(0??).sides == 4 && shapes[2].note == NULL);
    CHECK(memcmp(shapes[2].name, "four", 4) == 0 && shapes[2].w == 0 && *inside == 8 && *literal == 5);
    CHECK(last.whole == 0x20000 && both.whole == 0x20001);
    CHECK(offsetof(struct shape, h) == 6 && old_style('a', 0.5) == 97.5);

    for (int size = 1; size < 20000; size++) {
        int matrix[2][size % 500 + 1];
        alignas(64) char aligned[size % 7 + 1];
        memset(matrix, 0, sizeof matrix);
        matrix[1][size % 500] = size;
        if (size % 2) continue;
        CHECK(sum(2, size % 500 + 1, matrix) == size && (uintptr_t)aligned % 64 == 0);
    }
#pragma GCC diagnostic ignored "-Wexcess-initializers"
    int excess[1] = {7, {[2] = 8}};
    CHECK(excess[0] == 7);
    int length = 3;
    typedef char row[length++];
    CHECK(sizeof(row) == 3 && sizeof(row[length]) == 12 && length == 4);

    int größe = 2;
    const char16_t *smile = u"\U0001F600" "é";
    CHECK(gr\u00f6\u00dfe == 2 && smile[0] == 0xd83d && smile[2] == 0xe9 && U'😀' == 0x1f600 && sizeof u8"é" == 3 && L"ab"[1] == 'b');
%>
