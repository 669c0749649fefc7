/* Recursion: many short calls. */
#include <stdio.h>

static int queens(int size, int row, int *columns) {
    if (row == size) return 1;
    int count = 0;
    for (int column = 0; column < size; column++) {
        int safe = 1;
        for (int above = 0; above < row && safe; above++) {
            int apart = columns[above] - column;
            safe = apart != 0 && apart != row - above && apart != above - row;
        }
        columns[row] = column;
        if (safe) count += queens(size, row + 1, columns);
    }
    return count;
}

static int takeuchi(int x, int y, int z) {
    return y < x ? takeuchi(takeuchi(x - 1, y, z), takeuchi(y - 1, z, x), takeuchi(z - 1, x, y)) : z;
}

static long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int main(int argc, char **argv) {
    int columns[16];
    printf("%ld %d %d\n", fibonacci(37 + argc), takeuchi(31 + argc, 20, 10), queens(9 + argc, 0, columns));
}
